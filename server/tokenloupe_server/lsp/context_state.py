"""What the server remembers about the files that coding agents load."""

import asyncio
from dataclasses import dataclass, field

from tokenloupe_server.analysis.context.import_hints import ImportHints
from tokenloupe_server.analysis.context.in_editor import AgentShare, ContextMarks


@dataclass
class ShownContext:
    """What the editor was last told about one open document. None stands for what it has not asked."""

    marks: ContextMarks = field(default_factory=ContextMarks)
    shares: list[AgentShare] | None = None
    imported_tokens: list[int] | None = None
    import_hints: ImportHints | None = None
    """It is dropped when another document changes."""
    hinted_version: int | None = None


@dataclass
class ContextUpdates:
    """The state of the task that keeps all the documents up to date."""

    task: "asyncio.Task[None] | None" = None
    last_changed_uri: str | None = None
    shown_generation: int | None = None
    """Which view of the files the Context view was last told of, if it has ever asked."""
