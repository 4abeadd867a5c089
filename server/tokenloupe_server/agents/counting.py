"""Chooses the tokenizer for each agent, and counts its texts."""

from dataclasses import dataclass
from pathlib import Path

from tokenloupe.catalog import context_window
from tokenloupe.catalog.names import DEFAULT, resolve, resolve_name
from tokenloupe.engines.base import Engine
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.load import Item, Load, LoadPart
from tokenloupe_server.agents.loads import model_of
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.rules.judge import refuse_stand_in


@dataclass(frozen=True)
class Counter:
    """Counts with one tokenizer, and each text only once."""

    engine: Engine
    model: str = ""
    """The tokenizer's name as the user spelled it, which may be a model's."""
    stands_in_for: str | None = None
    """The tokenizer that was wanted, if it is not at hand."""

    @property
    def estimate(self) -> bool:
        return self.engine.estimate or self.stands_in_for is not None

    @property
    def window(self) -> int | None:
        """The model's context window, if it is known."""
        return context_window(self.model, self.engine)

    def text(self, file: AgentFile, text: str) -> int:
        """Return the tokens of a text that comes from a file."""
        known, key = file.content.counts, (self._key, text)
        if key not in known:
            try:
                known[key] = IndexedText(text, self.engine).count()
            except NotCountedError as error:
                raise TokenloupeError(f"{file.path}: not counted: {error}") from error
        return known[key]

    def item(self, item: Item) -> int:
        """Return the tokens of an item's own text."""
        return self.text(item.file, item.text)

    def framed(self, item: Item) -> int:
        return self.item(item) + item.framing

    def start(self, load: Load) -> int:
        """Return the tokens that the project adds to an agent's start."""
        return sum(map(self._part, load.parts))

    @property
    def _key(self) -> object:
        """Stands for the tokenizer, without keeping it in memory."""
        return self.engine.name, id(self.engine)

    def _part(self, part: LoadPart) -> int:
        if self._key not in part.totals:
            part.totals[self._key] = sum(map(self.framed, part.start_items))
        return part.totals[self._key]


def exact_counter(repository: Repository, agent: str, folder: Path) -> Counter:
    """Return the counter for an agent that starts in a folder. Limits are judged by it, so that all machines agree."""
    counter = _chosen_counter(repository, agent, folder)
    refuse_stand_in(counter.engine)
    return counter


def counter_at_hand(repository: Repository, agent: str, folder: Path) -> Counter:
    """Return the same counter, or a stand-in if its tokenizer has not been downloaded or installed."""
    try:
        return _chosen_counter(repository, agent, folder)
    except TokenloupeError:
        model = model_of(repository, agent, folder)
        source = resolve_name(model)
        if source is None or source.kind != "claude":
            raise
    engine = repository.workspace.named_engine(DEFAULT, repository.settings_in(folder).reads_special_tokens)
    return Counter(engine, model, stands_in_for=model)


def _chosen_counter(repository: Repository, agent: str, folder: Path) -> Counter:
    workspace, settings = repository.workspace, repository.settings_in(folder)
    choice = workspace.flags.tokenizer or settings.context_tokenizer
    model = model_of(repository, agent, folder)
    source = choice.source if choice else resolve(model)
    engine = workspace.tokenizers.load(source, settings.reads_special_tokens, workspace.flags.merges)
    return Counter(engine, model, stands_in_for=model if engine.stand_in_note else None)
