"""How much a file has grown since a git revision, section by section, and whether that is allowed."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.revisions import required_revision
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.settings import Percentage, TokenLimit
from tokenloupe_server.formatting import amount
from tokenloupe_server.rules import over_growth
from tokenloupe_server.rules.base import Finding
from tokenloupe_server.rules.over_growth import Growth


class GrownSection(NamedTuple):
    """A section whose own text, without its subsections, has more tokens than it had."""

    title: str
    change: int
    start: int


@dataclass(frozen=True)
class FileGrowth:
    """How a file's count has moved. The sections that grew come largest first."""

    growth: Growth
    is_new: bool
    sections: list[GrownSection]


def file_growth(workspace: Workspace, document: Document, since: str) -> FileGrowth:
    """Return how a document has changed since a revision. A file that git ignores has not changed."""
    if document.path is None:
        raise TokenloupeError("--since needs a file")
    revision = required_revision(workspace, document.path.parent, since)
    old_text = revision.text_of(document.path, document.settings.max_file_size, workspace.flags.encoding)
    count = document.text.count()
    if old_text == str(document.text) or (old_text is None and revision.is_ignored(document.path)):
        return FileGrowth(Growth(count, count, document.is_estimate), False, [])
    old = document.with_text(old_text or "")
    growth = Growth(old.text.count(), count, document.is_estimate)
    return FileGrowth(growth, old_text is None, _grown_sections(old, document))


def growth_findings(workspace: Workspace, document: Document, since: str | None) -> list[Finding]:
    """Return a finding if a document has grown more since a revision than its [[files]] entry allows."""
    limit, severity = document.settings.growth, over_growth.RULE.severity_in(document.settings.rules)
    if since is None or limit is None or severity == "off":
        return []
    grown = file_growth(workspace, document, since)
    if not is_too_much(grown.growth, limit, grown.is_new):
        return []
    parts = [(section.title, section.change) for section in grown.sections]
    message = over_growth.message("This file", grown.growth, since, limit_in_words(limit), parts)
    start = grown.sections[0].start if grown.sections else 0
    index = document.text.index
    return [Finding(over_growth.RULE.name, severity, start, index.line_end(index.line_of(start)), message)]


def is_too_much(growth: Growth, limit: TokenLimit, is_new: bool) -> bool:
    """Return whether growth is past a limit. What is new is exempt from a percentage."""
    if isinstance(limit, Percentage):
        return not is_new and growth.change > limit.of(growth.before)
    return growth.change > limit


def limit_in_words(limit: TokenLimit) -> str:
    """Return a limit on growth as a message gives it."""
    return str(limit) if isinstance(limit, Percentage) else amount(limit)


def _grown_sections(old: Document, new: Document) -> list[GrownSection]:
    """Return the sections that grew. They are matched by title, and those of one title count as one."""
    starts = {section.title: section.start for section in reversed(new.file.sections())}
    changes = _tokens_by_title(new) - _tokens_by_title(old)
    return [GrownSection(title, change, starts[title]) for title, change in changes.most_common()]


def _tokens_by_title(document: Document) -> Counter[str]:
    """Return the tokens of each section, less those of the sections inside it."""
    tokens: Counter[str] = Counter()
    enclosing: list[str] = []
    for section in document.file.sections():
        count = section.tokens(document.text)
        del enclosing[section.depth :]
        if enclosing:
            tokens[enclosing[-1]] -= count
        tokens[section.title] += count
        enclosing.append(section.title)
    return tokens
