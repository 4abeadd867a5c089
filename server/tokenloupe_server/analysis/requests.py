"""What the saved requests in a document cost, as their provider bills them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tokenloupe.catalog.cache import TokenizerCache
from tokenloupe.catalog.names import TokenizerSource
from tokenloupe.engines.base import Engine
from tokenloupe.errors import TokenloupeError
from tokenloupe.requests.billing.bill import Part
from tokenloupe.requests.counter import CountingOptions
from tokenloupe.requests.recognition import OPENING_CHARACTERS, may_hold_requests
from tokenloupe.requests.request_file import CountedRequest, LineError, counted_requests
from tokenloupe.requests.totals import RequestCost, Totals, total_cost
from tokenloupe_server.analysis.document import LARGEST_WITH_STRINGS, Document
from tokenloupe_server.project.settings.resolved import ResolvedSettings
from tokenloupe_server.project.workspace import Workspace
from tokenloupe_server.syntax.languages import Language

_LARGEST_HINTED = 200_000
"""In characters. The hints of a longer document come only from the requests that stand whole in the view."""


class LineCost(NamedTuple):
    """What the tools and messages that start on one line cost."""

    parts: tuple[Part, ...]
    estimate: bool


def totals_of(workspace: Workspace, path: Path | None, text: str, model: str | None, first_line: int) -> Totals:
    """Return the sums of the requests in a file, or in a piece of one. `model` overrides their own."""
    options = counting_options(workspace.tokenizers, workspace.settings.settings_for(path), workspace.flags.merges)
    with closing(counted_requests(text, replace(options, model=model), first_line)) as results:
        return Totals(results)


def open_request_cost(document: Document) -> RequestCost | None:
    """Return the cost for an editor, in which any other JSON, or a half-typed request, simply has none."""
    if not is_request_in_editor(document):
        return None
    document.text.count()  # raises if the text is refused
    options = replace(counting_options(document.tokenizers, document.settings), takes_only_evident=True)
    with closing(counted_requests(str(document.text), options)) as results:
        unreadable: list[LineError] = []
        for result in results:
            if isinstance(result, CountedRequest) or result.was_read:
                return total_cost(chain(unreadable, [result], results))
            unreadable.append(result)
    return None


def is_request_in_editor(document: Document) -> bool:
    """Return whether an editor should look for requests in a document. This is quick enough for every keystroke."""
    is_json = document.file.language is Language.JSON
    if not is_json or document.size > LARGEST_WITH_STRINGS:
        return False
    return may_hold_requests(document.text.index.slice(0, OPENING_CHARACTERS))


def line_costs(document: Document, first: int, stop: int) -> dict[int, LineCost]:
    """Return the costs beside the lines from `first` up to `stop`, which count from 0."""
    index = document.text.index
    view_start, view_end = index.line_start(first), index.line_start(stop)
    base, end = (0, len(document.text)) if len(document.text) <= _LARGEST_HINTED else (view_start, view_end)
    if end - base > _LARGEST_HINTED:
        return {}
    parts_by_line: dict[int, list[Part]] = defaultdict(list)
    estimates: dict[int, bool] = {}
    for offset, part, estimate in _placed_parts(document, index.slice(base, end), view_end - base):
        if view_start <= base + offset < view_end:
            line = index.line_of(base + offset)
            parts_by_line[line].append(part)
            estimates[line] = estimates.get(line, False) or estimate
    return {line: LineCost(tuple(parts), estimates[line]) for line, parts in parts_by_line.items()}


def counting_options(
    tokenizers: TokenizerCache, settings: ResolvedSettings, merges: int | None = None
) -> CountingOptions:
    choice = settings.tokenizer

    def load_engine(source: TokenizerSource, reads_markers: bool) -> Engine:
        reads_special_tokens = reads_markers or settings.reads_special_tokens
        return tokenizers.load(source, reads_special_tokens, merges if source == choice.source else None)

    return CountingOptions(choice.name, choice.source, not choice.is_default, load_engine)


def _placed_parts(document: Document, text: str, stop: int) -> Iterator[tuple[int, Part, bool]]:
    """Yield each part of the requests that start before `stop`, with its offset and whether it is an estimate."""
    # The hints of every line wait for these, so they must not wait for a chat template.
    options = replace(
        counting_options(document.tokenizers, document.settings), takes_only_evident=True, runs_template=False
    )
    try:
        with closing(counted_requests(text, options)) as results:
            for result in results:
                if isinstance(result, LineError):
                    continue
                if result.start >= stop:
                    return
                starts = result.part_starts(text)
                for part in result.bill.parts:
                    if part.path is not None:
                        yield starts[part.path], part, result.is_part_estimate(part)
    except TokenloupeError:
        return  # the lens says why
