"""The figures that an editor shows above lines: the total, each section, and a saved request."""

from bisect import bisect_left
from dataclasses import dataclass, field

from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.findings import LARGEST_CHECKED_WHOLE
from tokenloupe_server.analysis.includes import included_tokens
from tokenloupe_server.analysis.requests import RequestCost, open_request_cost
from tokenloupe_server.analysis.structure import SectionCount, front_matter_tokens, section_counts
from tokenloupe_server.analysis.tokenizers import TokenizerFacts
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.config.roles import Role
from tokenloupe_server.syntax.languages import Language

_NEAREST_SECTIONS = 200
"""In a long document, only this many sections around the view are counted."""


@dataclass(frozen=True)
class Lenses:
    """What a document's lenses say. A document of prose has a total, and a saved request has a cost or an error."""

    tokenizer: TokenizerFacts
    total: int | None = None
    included: int | None = None
    """In a template, the tokens of what its literal includes bring in."""
    includes_left_out: list[str] = field(default_factory=list)
    """A clause for each include that is not counted, which says why."""
    front_matter: int = 0
    sections: list[SectionCount] = field(default_factory=list)
    request: RequestCost | None = None
    request_error: str | None = None


def lenses_of(workspace: Workspace, document: Document, viewed_line: int) -> Lenses:
    """Return the figures for a document's lenses."""
    none = Lenses(document.tokenizer)
    if document.role in (Role.PROJECT_DATA, Role.PROJECT_DOCUMENT) or len(document.text) == 0:
        return none
    try:
        if document.file.language is Language.PROSE:
            return _prose_lenses(workspace, document, viewed_line)
        return Lenses(document.tokenizer, request=open_request_cost(document))
    except NotCountedError:
        return none  # a finding says why
    except TokenloupeError as error:
        return Lenses(document.tokenizer, request_error=str(error))


def _prose_lenses(workspace: Workspace, document: Document, viewed_line: int) -> Lenses:
    text = document.text
    total = text.count()
    sections = document.file.sections()
    if len(text) > LARGEST_CHECKED_WHOLE:
        viewed = bisect_left(sections, text.index.line_start(viewed_line), key=lambda section: section.start)
        first = max(0, viewed - _NEAREST_SECTIONS // 2)
        sections = sections[first : first + _NEAREST_SECTIONS]
    left_out: list[str] = []
    included = _included(workspace, document, left_out)
    return Lenses(
        document.tokenizer,
        total,
        included=included,
        includes_left_out=list(dict.fromkeys(left_out)),
        front_matter=front_matter_tokens(document),
        sections=section_counts(document, sections),
    )


def _included(workspace: Workspace, document: Document, left_out: list[str]) -> int | None:
    if len(document.text) > LARGEST_CHECKED_WHOLE:
        return None
    try:
        return included_tokens(workspace, document, left_out)
    except NotCountedError as error:
        left_out.insert(0, str(error))
        return None  # the other lenses are still right
