"""The steps that every agent's module builds its load from."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.load import Cause, Item, ItemKind, Load, LoadProblem, Omission
from tokenloupe_server.agents.repository import EntryKind, Repository, UnreadableError
from tokenloupe_server.span import Span


class Framing(NamedTuple):
    """About how many tokens of o200k_base an agent wraps around each text."""

    first_file: int = 0
    further_file: int = 0
    imported_file: int = 0
    listing: int = 0


@dataclass(frozen=True)
class Agent:
    """A coding agent, and the functions that add its files to a loader."""

    name: str
    title: str
    tokenizer: str
    framing: Framing
    add_instructions: Callable[["Loader"], None]
    add_listings: Callable[["Loader"], None] | None = None
    """Add skills, commands and subagents."""


class Loader:
    """Adds one agent's items and problems to a load. `model` is the name of the model, where one is known."""

    def __init__(self, agent: Agent, repository: Repository, load: Load, looks_below: bool, model: str = "") -> None:
        folder = load.folder
        self.agent = agent
        self.model = model
        self.repository = repository
        self.folder = folder
        self.load = load
        depth = len(folder.parts) - len(repository.root.parts)
        self.chain = [*reversed(folder.parents[:depth]), folder]
        """Every folder from the root to the working folder."""
        self.homes = [repository.home] if repository.home else []
        """The home folder, if it may be read."""
        self._looks_below = looks_below
        self._has_framed_a_file = False

    def folders_below(self, names: Collection[str]) -> list[Path]:
        """Return the folders below the working folder that hold one of these names."""
        if not self._looks_below:
            return []
        return [folder for folder in self.repository.folders_holding(names) if self.folder in folder.parents]

    def read(self, path: Path) -> AgentFile | None:
        """Return a file, or None if there is none. One that is there but gives no text is reported."""
        checkpoint()
        if self.repository.entries(path.parent).get(path.name) in (None, EntryKind.FOLDER):
            return None
        try:
            return self.repository.read(path)
        except UnreadableError as error:
            self._report_unreadable(path, str(error))
            return None

    def read_each(self, folder: Path, names: Collection[str]) -> list[AgentFile]:
        """Return the files of these names in a folder. Two names for one file give it once."""
        files: dict[Path, AgentFile] = {}
        for name in names:
            if file := self.read(folder / name):
                files.setdefault(file.real_path, file)
        return list(files.values())

    def read_folder(self, folder: Path, suffix: str, nested: bool = True) -> Iterator[AgentFile]:
        """Yield the files in a folder whose names end with a suffix, in order of path."""
        for each in self.walk(folder) if nested else [folder]:
            names = sorted(name for name in self.repository.entries(each) if name.endswith(suffix))
            yield from self.read_each(each, names)

    def walk(self, folder: Path) -> Iterator[Path]:
        """Yield a folder and all below it. Links are followed, but to each folder only once."""
        visited: set[Path] = set()
        pending = [folder] if self._is_folder(folder) else []
        while pending:
            current = pending.pop()
            real_path, _ = self.repository.locate(current)
            if real_path not in visited:
                visited.add(real_path)
                yield current
                pending += reversed(self.subfolders(current))

    def subfolders(self, folder: Path) -> list[Path]:
        """Return the folders directly in a folder, and the links to folders, in order of name."""
        if not self._is_folder(folder):
            return []
        entries = self.repository.entries(folder)
        paths = (folder / name for name in sorted(entries) if entries[name] is not EntryKind.FILE)
        return [path for path in paths if self._is_folder(path)]

    def read_settings(self, path: Path, parse: Callable[[str], object]) -> Mapping[str, object]:
        """Return the settings in a file. Broken ones are reported, and count as none."""
        file = self.read(path)
        if file is None:
            return {}
        try:
            settings = parse(file.content.text)
        except (ValueError, RecursionError) as error:
            self._report_unreadable(path, f"it cannot be parsed ({error})")
            return {}
        if not isinstance(settings, dict):
            self._report_unreadable(path, "it holds no settings by name")
            return {}
        return settings

    def file_framing(self, at_start: bool = True) -> int:
        """Return the framing of the next file that is sent."""
        if not at_start:
            return 0
        if self._has_framed_a_file:
            return self.agent.framing.further_file
        self._has_framed_a_file = True
        return self.agent.framing.first_file

    def add(self, item: Item) -> None:
        """Add an item after those that are there."""
        self.load.items.append(item)

    def add_text(self, file: AgentFile, kind: ItemKind, text: str, at_start: bool) -> None:
        """Add a text that is sent as it is, unless it is blank."""
        if text.strip():
            self.add(Item(file, kind, text, at_start, framing=self.file_framing(at_start)))

    def drop(self, file: AgentFile, kind: ItemKind, reason: str, at_start: bool = True) -> None:
        """Add a file that is lost whole to a limit."""
        everything = Omission(Span(0, len(file.content.text)), reason)
        self.add(Item(file, kind, "", at_start, cut=file.content.size, omissions=(everything,)))

    def report(self, file: AgentFile, span: Span, cause: Cause, reason: str) -> None:
        """Record a problem. The reason continues a sentence that starts with the agent's title."""
        self.load.problems.append(LoadProblem(file, span, cause, f"{self.agent.title} {reason}."))

    def _is_folder(self, path: Path) -> bool:
        checkpoint()
        if path.name not in self.repository.entries(path.parent):
            return False
        try:
            _, kind = self.repository.locate(path)
        except UnreadableError as error:
            self._report_unreadable(path, str(error))
            return False
        return kind is EntryKind.FOLDER

    def _report_unreadable(self, path: Path, reason: str) -> None:
        self.load.unreadable[path] = reason


def setting_at(settings: Mapping[str, object], *keys: str) -> object:
    """Return the value that a path of keys leads to, or None."""
    value: object = settings
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
