"""The settings model: what a project file or an editor may say. A test holds the JSON schema equal to it."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NewType

Severity = Literal["off", "hint", "information", "warning", "error"]
SpecialTokens = Literal["text", "special"]
AgentName = Literal["claude-code", "codex", "gemini-cli", "copilot-cli", "cursor"]
RuleSeverities = dict[str, Severity]
WholeNumber = NewType("WholeNumber", int)
Patterns = tuple[str, ...]
"""Path patterns, written as in .gitignore."""


@dataclass(frozen=True)
class Percentage:
    """A limit written as "50%": of the context window in a budget, and of the old size in a limit on growth."""

    percent: Fraction

    def of(self, whole: int) -> int:
        """Return this share of `whole`, rounded down."""
        return int(whole * self.percent / 100)

    def __str__(self) -> str:
        return f"{float(self.percent):g}%"


TokenLimit = WholeNumber | Percentage


@dataclass(frozen=True)
class Budget:
    """The most that a file may hold, in each unit that has a limit."""

    tokens: TokenLimit | None = None
    lines: WholeNumber | None = None
    bytes: WholeNumber | None = None
    characters: WholeNumber | None = None
    request: TokenLimit | None = None
    """The most tokens that each saved request in the file may be billed for."""


@dataclass(frozen=True)
class FileSettings:
    """One [[files]] entry."""

    match: Patterns
    tokenizer: str | None = None
    budget: Budget | None = None
    growth: TokenLimit | None = None
    prompt: bool | None = None
    rules: RuleSeverities = field(default_factory=dict)

    @property
    def takes_files(self) -> bool:
        """Whether a match asks for the file to be checked. An entry that only quietens a file does not."""
        if self.tokenizer is not None or self.budget is not None or self.growth is not None:
            return True
        if self.prompt is not None:
            return self.prompt
        return not self.rules


@dataclass(frozen=True)
class ContextSettings:
    """The [context] table: limits on what coding agents load at the start."""

    agents: tuple[AgentName, ...] = ()
    tokenizer: str | None = None
    budget: TokenLimit | None = None
    growth: TokenLimit | None = None


@dataclass(frozen=True)
class Settings:
    """The settings of one project file or editor. None leaves a value to the next layer."""

    tokenizer: str | None = None
    special_tokens: SpecialTokens | None = None
    max_file_size: WholeNumber | None = None
    budget: Budget | None = None
    exclude: Patterns = ()
    rules: RuleSeverities = field(default_factory=dict)
    files: tuple[FileSettings, ...] = ()
    context: ContextSettings | None = None
