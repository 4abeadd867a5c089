"""Chooses the tokenizer for each agent, and counts its texts."""

from collections.abc import Iterable
from pathlib import Path

from tokenloupe.catalog import context_window
from tokenloupe.catalog.names import DEFAULT
from tokenloupe.engines.base import Engine
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.load import Item, Load
from tokenloupe_server.agents.project import AGENTS
from tokenloupe_server.analysis.context.projects import file_in
from tokenloupe_server.analysis.tokenizers import choose_tokenizer
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.layers import TokenizerChoice
from tokenloupe_server.config.resolved import ResolvedSettings


class Counter:
    """Counts with one tokenizer, and each text only once."""

    def __init__(self, workspace: Workspace, engine: Engine, model: str, stands_in_for: str | None = None) -> None:
        self.engine = engine
        self.model = model
        """The tokenizer's name as the user spelled it, which may be a model's."""
        self.stands_in_for = stands_in_for
        """The tokenizer that was wanted, if it is not at hand."""
        self._counts = workspace.agents.counts

    @property
    def estimate(self) -> bool:
        """Whether the counts are estimates."""
        return self.engine.estimate or self.stands_in_for is not None

    @property
    def window(self) -> int | None:
        """The model's context window, if it is known."""
        return context_window(self.model, self.engine)

    def text(self, file: AgentFile, text: str) -> int:
        """Return the tokens of a text that comes from a file."""
        known = self._counts.setdefault(file.content, {})
        key = (self.engine.name, id(self.engine), text)
        if key not in known:
            try:
                known[key] = IndexedText(text, self.engine).count()
            except NotCountedError as error:
                raise TokenloupeError(f"{file.path}: not counted: {error}") from error
        return known[key]

    def item(self, item: Item) -> int:
        """Return the tokens of an item's own text."""
        return self.text(item.file, item.text)

    def framed(self, items: Iterable[Item]) -> int:
        """Return the tokens of some items, with their framing."""
        return sum(self.item(item) + item.framing for item in items)

    def start(self, load: Load) -> int:
        """Return the tokens that an agent loads at the start."""
        return self.framed(load.start_items())


class Counters:
    """Chooses the counter for an agent that starts in a folder."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def of_engine(self, engine: Engine) -> Counter:
        """Return a counter for a tokenizer that is loaded already."""
        return Counter(self._workspace, engine, engine.name)

    def model(self, agent: str, folder: Path) -> str:
        """Return the name of the tokenizer that is wanted for an agent, without loading it."""
        choice = self._chosen(context_settings(self._workspace, folder))
        return choice.name if choice else AGENTS[agent].tokenizer

    def for_report(self, agent: str, folder: Path) -> Counter:
        """Return the counter of -t, else of [context], else the agent's own. One that is not at hand has a stand-in."""
        settings = context_settings(self._workspace, folder)
        choice = self._chosen(settings) or choose_tokenizer(AGENTS[agent].tokenizer, "the agent")
        try:
            return self._load(choice, settings)
        except TokenloupeError:
            if choice.source.kind not in ("hub", "claude"):
                raise
        engine = self._workspace.named_engine(DEFAULT, settings.reads_special_tokens)
        return Counter(self._workspace, engine, choice.name, stands_in_for=choice.name)

    def for_verdict(self, folder: Path) -> Counter:
        """Return the counter that judges the limits of [context]. It has no stand-in, so that all machines agree."""
        settings = context_settings(self._workspace, folder)
        choice = self._chosen(settings)
        if choice is None:
            raise TokenloupeError("[context] needs a tokenizer to judge its budget or growth")
        return self._load(choice, settings)

    def _chosen(self, settings: ResolvedSettings) -> TokenizerChoice | None:
        return self._workspace.flags.tokenizer or settings.context_tokenizer

    def _load(self, choice: TokenizerChoice, settings: ResolvedSettings) -> Counter:
        workspace = self._workspace
        engine = workspace.tokenizers.load(choice.source, settings.reads_special_tokens, workspace.flags.merges)
        return Counter(workspace, engine, choice.name)


def context_settings(workspace: Workspace, folder: Path) -> ResolvedSettings:
    """Return the settings for agents that start in a folder. They are the project's, so the editor and CI agree."""
    return workspace.settings.check_settings_for(file_in(folder))
