"""Reports on whole texts: their tokens, the algorithm's steps, comparisons, languages, and training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tokenloupe.engines.base import Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe.reports.comparison import Comparison, compare
from tokenloupe.reports.languages import SENTENCE, LanguageCost, Sample, language_costs
from tokenloupe.reports.tracing import TextTrace, trace
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.tokenizer import Token
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.inputs import Input
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.files.writing import refuse_to_overwrite, write_file

LONGEST_LISTED = 10_000_000
"""In characters. The tokens of a longer text are not listed."""
_PIECES_COMPARED = 60


@dataclass(frozen=True)
class ComparedTexts:
    """Some texts under several tokenizers."""

    rows: list[Comparison]
    first_tokens: dict[str, list[Token]]
    """The start of the first text, by each tokenizer whose pieces are public."""
    cut_short: frozenset[str]
    """The tokenizers for which that text has more tokens."""


@dataclass(frozen=True)
class LanguageTable:
    """A row of costs for each sample, and in it one for each tokenizer."""

    samples: Sequence[Sample]
    tokenizers: list[str]
    costs: list[list[LanguageCost]]
    is_built_in: bool


def listed_tokens(document: Document) -> Iterator[Token]:
    """Return every token of a document. A failure is raised before the first one is given."""
    text = document.text
    if len(text) > LONGEST_LISTED:
        raise TokenloupeError(
            f"tokens are listed for at most {LONGEST_LISTED:,} characters, and this is {len(text):,}; "
            "`tokenloupe count` has no such limit"
        )
    next(text.tokens(), None)
    text.count()
    return text.tokens()


def dropped_characters(document: Document) -> int:
    """Return how many characters of a document get no token at all, as with a BPE that has no unknown token."""
    return (document.statistics().unknown or 0) if document.text.engine.can_drop_text else 0


def trace_document(document: Document) -> TextTrace:
    """Return each step that the algorithm takes for a document."""
    return trace(document.text.engine, str(document.text))


def compare_texts(workspace: Workspace, texts: Sequence[str], tokenizers: Sequence[str]) -> ComparedTexts:
    """Count the same texts with each of the named tokenizers."""
    versions = [[IndexedText(text, engine) for text in texts] for engine in _engines(workspace, tokenizers)]
    rows = compare(versions)
    firsts = [first for first, *_ in versions if not first.engine.estimate]
    first_tokens = {first.engine.name: list(islice(first.tokens(), _PIECES_COMPARED)) for first in firsts}
    cut_short = frozenset(first.engine.name for first in firsts if first.count() > _PIECES_COMPARED)
    return ComparedTexts(rows, first_tokens, cut_short)


def language_table(
    workspace: Workspace, translations: Sequence[tuple[Input, str]] | None, tokenizers: Sequence[str]
) -> LanguageTable:
    """Return what the same content costs in each language: in the user's own texts, or else in one sentence."""
    engines = _engines(workspace, tokenizers) or [workspace.default_engine()]
    samples = SENTENCE
    if translations is not None:
        samples = [
            Sample(input.path.stem if input.path else input.name, input.name, text) for input, text in translations
        ]
    names = [engine.name for engine in engines]
    return LanguageTable(samples, names, language_costs(samples, engines), is_built_in=translations is None)


def check_output(output: Path, inputs: Sequence[Input]) -> None:
    """Raise if writing to `output` would destroy one of the inputs."""
    refuse_to_overwrite(output, [input.path for input in inputs])


def write_output(output: Path, text: str) -> None:
    """Write a page or a tokenizer, so that a failure leaves any earlier file whole."""
    write_file(output, text.encode())


def _engines(workspace: Workspace, names: Sequence[str]) -> list[Engine]:
    reads_special_tokens = workspace.settings.settings_for(None).reads_special_tokens
    return [workspace.named_engine(name, reads_special_tokens) for name in names]
