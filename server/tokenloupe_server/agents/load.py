"""What one agent loads when it starts in one folder."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.mentions import Mention
from tokenloupe_server.span import Span


class ItemKind(StrEnum):
    """What a file is to an agent."""

    INSTRUCTIONS = "instructions"
    IMPORT = "import"
    RULE = "rule"
    SKILL = "skill"
    COMMAND = "command"
    SUBAGENT = "subagent"


class Omission(NamedTuple):
    """A part of a file that the model never gets. The reason continues a sentence that starts with the agent."""

    span: Span
    reason: str


@dataclass(frozen=True)
class Item:
    """One text that the model gets from a file."""

    file: AgentFile
    kind: ItemKind
    text: str
    at_start: bool
    is_listing: bool = False
    """The text only tells the model that the file exists."""
    framing: int = 0
    """About how many tokens the agent wraps around the text."""
    cut: int = 0
    """How many bytes are lost to a limit."""
    omissions: tuple[Omission, ...] = ()
    imports: tuple["Item", ...] = ()
    via: AgentFile | None = None
    mention: Mention | None = None
    """Where `via` imports this file."""

    @property
    def is_blank(self) -> bool:
        """Whether the file gives nothing and loses nothing, as one that holds only a comment does."""
        return not self.text and not self.cut

    def with_imports(self) -> Iterator["Item"]:
        """Yield this item and all that it brings, in the order in which they are sent."""
        yield self
        for imported in self.imports:
            yield from imported.with_imports()


class Cause(Enum):
    """Which limit a file is past. Problems of one file with one cause are one problem, whichever agents have it."""

    FILE_SIZE = auto()
    LONG_DESCRIPTION = auto()
    LONG_LISTING = auto()
    FRONT_MATTER = auto()
    SKILL_NAME = auto()
    LONG_BODY = auto()
    TOO_MANY_IMPORTS = auto()
    """This is Tokenloupe's limit, so the agent loads more than is counted."""


class LoadProblem(NamedTuple):
    """A place where a file is past a limit. The message is a whole sentence."""

    file: AgentFile
    span: Span
    cause: Cause
    message: str


class ImportOutcome(Enum):
    """What an agent does with an `@path`."""

    LOADED = auto()
    CYCLE = auto()
    FAILED = auto()
    IGNORED = auto()
    """It stands in a comment or in code, where this agent does not look."""
    UNSUPPORTED = auto()
    """This agent imports nothing from such a file."""


class ImportAttempt(NamedTuple):
    """One `@path` as one agent treats it."""

    file: AgentFile
    mention: Mention
    instructed_folder: Path
    """The folder whose instructions lead to `file`."""
    outcome: ImportOutcome
    target: Path | None = None
    """The real path of the file that it names, if there is one."""
    reason: str = ""
    """A clause that says why it is not loaded."""


@dataclass
class Load:
    """All that an agent loads from one working folder. Imported files hang below the items that import them."""

    agent: str
    title: str
    folder: Path
    items: list[Item] = field(default_factory=list)
    problems: list[LoadProblem] = field(default_factory=list)
    attempts: list[ImportAttempt] = field(default_factory=list)
    unreadable: dict[Path, str] = field(default_factory=dict)
    """Files and settings that are left out, each with a clause that says why."""
    configured_names: list[str] = field(default_factory=list)
    """Further names of instruction files, which the agent's settings give for the folders below too."""

    def copy(self) -> "Load":
        """Return a load that more can be added to, without changing this one."""
        return replace(self, items=self.items.copy(), problems=self.problems.copy(), unreadable=self.unreadable.copy())

    def all_items(self) -> Iterator[Item]:
        """Yield every item, imports included, in the order in which they are sent."""
        for item in self.items:
            yield from item.with_imports()

    def start_items(self) -> list[Item]:
        """Return the items that are sent before the first message, in order."""
        return [item for item in self.all_items() if item.at_start]
