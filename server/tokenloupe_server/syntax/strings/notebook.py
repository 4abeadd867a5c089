"""The strings in the code cells of a saved Python notebook. An editor sends each cell as a document of its own."""

import json
import re
from collections.abc import Iterator

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import python
from tokenloupe_server.syntax.strings.json import pieces_in
from tokenloupe_server.syntax.strings.literal import Literal
from tokenloupe_server.syntax.strings.pieces import Piece, placeholder

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SOURCE = re.compile(rf'"source"\s*:\s*({_STRING}|\[(?:[\s,]++|{_STRING})*+\])')


def literals(source: str, language: Language, only_words: bool) -> Iterator[Literal]:
    """Yield the strings of a notebook's code cells, with their places in the notebook's own text."""
    code_cells = _code_cells(source)
    for found in _SOURCE.finditer(source):
        cell = Literal(*found.span(1), pieces_in(source, *found.span(1)))
        if cell.text in code_cells:
            for literal in python.literals(cell.text, language, only_words):
                yield _in_file(literal, cell)


def _code_cells(source: str) -> set[str]:
    try:
        return {"".join(cell["source"]) for cell in json.loads(source)["cells"] if cell["cell_type"] == "code"}
    except (ValueError, KeyError, TypeError, RecursionError):
        return set()


def _in_file(literal: Literal, cell: Literal) -> Literal:
    """Return a cell's string, with the cell's offsets turned into the file's."""
    pieces = []
    placeholders = list(reversed(literal.placeholders))
    for offset, character in enumerate(literal.text):
        checkpoint()
        start, end = cell.source_span(*literal.source_span(offset, offset + 1))
        while placeholders and placeholders[-1] == offset:
            placeholders.pop()
            pieces.append(placeholder(start, start))
        pieces.append(Piece(character, start, end))
    start, end = cell.source_span(literal.start, literal.end)
    pieces += [placeholder(end, end) for _ in placeholders]
    return Literal(start, end, pieces, literal.usages)
