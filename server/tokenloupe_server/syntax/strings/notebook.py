"""The strings in the code cells of a saved Python notebook. An editor sends each cell as a document of its own."""

import json
import re
from collections.abc import Iterator

from tokenloupe_server.syntax.strings import python
from tokenloupe_server.syntax.strings.json import literals as json_literals
from tokenloupe_server.syntax.strings.literal import Literal, Piece, placeholder

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SOURCE = re.compile(rf'"source"\s*:\s*({_STRING}|\[(?:[\s,]++|{_STRING})*+\])')


def literals(source: str, shortest: int) -> Iterator[Literal]:
    try:
        code = {"".join(cell["source"]) for cell in json.loads(source)["cells"] if cell["cell_type"] == "code"}
    except (ValueError, KeyError, TypeError, RecursionError):
        return
    for found in _SOURCE.finditer(source):
        lines = json_literals(source, 0, *found.span(1))
        cell = Literal(*found.span(1), (piece for line in lines for piece in line.pieces))
        if cell.text in code:
            yield from (_in_file(literal, cell) for literal in python.literals(cell.text, shortest))


def _in_file(literal: Literal, cell: Literal) -> Literal:
    """With the cell's offsets turned into the file's."""
    pieces = []
    holes = list(reversed(literal.placeholders))
    for offset, character in enumerate(literal.text):
        span = cell.source_span(*literal.source_span(offset, offset + 1))
        while holes and holes[-1] == offset:
            holes.pop()
            pieces.append(placeholder(span[0], span[0]))
        pieces.append(Piece(character, *span))
    start, end = cell.source_span(literal.start, literal.end)
    return Literal(start, end, pieces + [placeholder(end, end)] * len(holes))
