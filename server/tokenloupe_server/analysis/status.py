"""The figures of an editor's status bar: the total, the selection, the change and the budget."""

from dataclasses import dataclass, field
from pathlib import Path

from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.parallel import count_in_parallel
from tokenloupe_server.analysis.budgets import BudgetUse, budget_use
from tokenloupe_server.analysis.changes import ChangeCounter
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.tokenizers import TokenizerFacts
from tokenloupe_server.files.reading import read_file
from tokenloupe_server.span import Span
from tokenloupe_server.syntax.languages import Language, language_of

_SLOW_TO_OPEN_BYTES = 1_000_000


@dataclass(frozen=True)
class Status:
    """A document at a glance. If it cannot be counted, `reason` says why, and there are no figures."""

    tokenizer: TokenizerFacts
    origin: str
    """Who chose the tokenizer."""
    reason: str | None = None
    tokens: int | None = None
    selection: int | None = None
    change: int | None = None
    """Since git's HEAD."""
    budget: list[BudgetUse] = field(default_factory=list)
    budget_tokenizer: str | None = None


def status_of(document: Document, selection: Span | None, changes: ChangeCounter | None) -> Status:
    """Return a document's status. `changes` is None for a document that is not a file of its own."""
    origin = document.settings.tokenizer.origin
    try:
        return Status(
            document.tokenizer,
            origin,
            tokens=document.text.count(),
            selection=document.selected(selection).count() if selection else None,
            change=_change_since_head(document, changes) if changes else None,
            budget=_budget(document),
            budget_tokenizer=document.budget_file.text.engine.name,
        )
    except NotCountedError as error:
        return Status(document.tokenizer, origin, reason=str(error))


def is_slow_to_open(path: Path) -> bool:
    """Return whether a file is one that we count, and so large that an editor takes a while to send its text."""
    try:
        return language_of(path) is not Language.OTHER and path.stat().st_size >= _SLOW_TO_OPEN_BYTES
    except OSError:
        return False


def saved_status(empty: Document, path: Path) -> Status:
    """Return the total alone of a file on disk. `empty` is a document with the file's settings and no text."""
    saved = read_file(path, empty.settings.max_file_size)
    origin = empty.settings.tokenizer.origin
    try:
        return Status(empty.tokenizer, origin, tokens=count_in_parallel(saved.text, empty.text.engine))
    except NotCountedError as error:
        return Status(empty.tokenizer, origin, reason=str(error))


def _change_since_head(document: Document, changes: ChangeCounter) -> int | None:
    try:
        return changes.since(document, "HEAD")
    except TokenloupeError:
        return None  # there is no commit yet, or the file was not text then


def _budget(document: Document) -> list[BudgetUse]:
    try:
        return budget_use(document)
    except TokenloupeError:
        return []  # a finding says why
