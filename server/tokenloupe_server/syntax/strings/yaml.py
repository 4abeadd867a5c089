"""YAML's scalars, in all five styles."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import NotCountedError
from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.syntax.strings import syntax
from tokenloupe_server.syntax.strings.literal import SURROGATE_PAIR, Literal, Piece, from_code_points, unescape

if TYPE_CHECKING:
    from tree_sitter import Node

_BREAKS = r"(?:(?:\r\n?|\n)[ \t]*+)++"
# Spaces are taken with the line end after them; the second branch only steps over the others, in linear time.
_FOLD = rf"[ \t]*+{_BREAKS}|[ \t]{{2,}}+"
_FLOW_ESCAPES = {
    "plain_scalar": re.compile(_FOLD),
    "single_quote_scalar": re.compile(rf"''|{_FOLD}"),
    "double_quote_scalar": re.compile(
        rf"{SURROGATE_PAIR}|\\(?:x[0-9a-fA-F]{{2}}|u[0-9a-fA-F]{{4}}|U[0-9a-fA-F]{{8}}|{_BREAKS}|.)|{_FOLD}"
    ),
}
_SIMPLE = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029", strict=True))
_SCALARS = frozenset({*_FLOW_ESCAPES, "block_scalar"})
_MOST_LINES, _MOST_PARTS = 30_000, 1000
_HEADER = re.compile(r"([|>])([-+1-9]{0,2})[^\r\n]*(?:\r\n?|\n)?")
_LINE = re.compile(r"( *)([^\r\n]*)(\r\n?|\n|)")


def literals(source: str, shortest: int) -> Iterator[Literal]:
    """The grammar gives up at some mistakes, and at line 32,768; so parse in parts, and go on where it stopped."""
    syntax.refuse_deep_nesting(source, r"[ \t]*+(?:[-?:][ \t]++)*+", most=120)
    base = 0
    for _ in range(_MOST_PARTS):
        part = source[base : _end_of_part(source, base)]
        root = syntax.parse(part, "yaml")
        if part[root.end_byte :].strip():
            part = part[: _line_to_resume_at(part, root.children[-1].end_byte if root.children else 0)]
            root = syntax.parse(part, "yaml")
        yield from (literal.moved(base) for literal in _scalars(root, part, shortest))
        base += len(part)
        if base == len(source):
            return
    raise NotCountedError(f"strings are not looked for in YAML with more than {_MOST_PARTS:,} syntax errors")


def _line_to_resume_at(source: str, stop: int) -> int:
    """The line on which the grammar stopped, if some of it is unread and it is not the first; else the next."""
    line_start, line_end = source.rfind("\n", 0, stop) + 1, source.find("\n", stop) + 1 or len(source)
    return line_start if line_start and source[stop:line_end].strip() else line_end


def _end_of_part(source: str, base: int) -> int:
    """Before the least indented line near the limit, which is the least likely to be inside a scalar."""
    if source.count("\n", base) < _MOST_LINES:
        return len(source)
    near_limit = islice(_LINE.finditer(source, base), _MOST_LINES // 2, _MOST_LINES)
    return min(near_limit, key=lambda line: (not line[2], len(line[1]))).start()


def _scalars(root: "Node", source: str, shortest: int) -> Iterator[Literal]:
    for node in syntax.find_nodes(root, _SCALARS, shortest):
        pair = node.parent and node.parent.parent
        if pair is not None and pair.child_by_field_name("key") == node.parent:
            continue
        indent = _indent_of_holder(node, source)
        key = " " * indent + "k: " if indent >= 0 else ""
        if node.type == "block_scalar":
            pieces, end = _block(source, node.start_byte, indent)
            frame = key, "---" * (end < len(source))  # without its last line end, a block runs on into what follows
        else:
            quotes, end = int(node.type != "plain_scalar"), node.end_byte
            pieces = list(unescape(source, node.start_byte + quotes, end - quotes, _FLOW_ESCAPES[node.type], _decode))
            frame = (f"{key}[", "]") if pair is not None and pair.type.startswith("flow_") else (key, "")
        yield Literal(node.start_byte, end, pieces, frame)


def _indent_of_holder(node: "Node", source: str) -> int:
    """The column of the key or dash that the scalar belongs to; -1 if it is a document by itself."""
    holder = node.parent
    while holder is not None and holder.type not in ("block_mapping_pair", "block_sequence_item", "ERROR"):
        holder = holder.parent
    if holder is None:
        return -1
    if holder.type != "ERROR":
        return holder.start_point.column
    line = source[node.start_byte - node.start_point.column : node.start_byte]
    return len(line) - len(line.lstrip(" -")) if ":" in line else line.rfind("-")


def _decode(escape: str) -> str:
    if breaks := len(LINE_END.findall(escape)):
        return "\n" * (breaks - 1) or ("" if escape[0] == "\\" else " ")
    if escape[0] != "\\":
        return "'" if escape == "''" else escape
    if len(escape) > 2:
        return from_code_points(re.findall("[0-9a-fA-F]+", escape))
    return _SIMPLE.get(escape[1], escape[1])


class _Line(NamedTuple):
    text: Piece
    line_end: Piece


def _block(source: str, start: int, holder_indent: int) -> tuple[list[Piece], int]:
    """A block scalar's pieces, and where it ends."""
    header = _HEADER.match(source, start)
    assert header
    stated = header[2].strip("+-")
    lines = list(_block_lines(source, header.end(), holder_indent, int(stated) if stated else None))

    pieces: list[Piece] = []
    breaks: list[Piece] = []
    previous = None
    for text, line_end in lines:
        if text.text:
            if header[1] == ">" and previous is not None and previous not in " \t" and text.text[0] not in " \t":
                breaks = breaks[1:] or [breaks[0]._replace(text=" ")]
            pieces += [*breaks, text]
            breaks, previous = [], text.text[0]
        breaks.append(line_end)
    kept = len(breaks) if "+" in header[2] else 0 if "-" in header[2] or previous is None else 1
    return pieces + breaks[:kept], lines[-1].line_end.end if lines else header.end()


def _block_lines(source: str, start: int, holder_indent: int, stated: int | None) -> Iterator[_Line]:
    indent = None if stated is None else max(holder_indent, 0) + stated
    for line in _LINE.finditer(source, start):
        checkpoint()
        spaces = len(line[1])
        if line[2] and indent is None:
            indent = max(spaces, holder_indent + 1)
        is_outdented = line[2] and indent is not None and spaces < indent
        if not line[0] or is_outdented or (not spaces and line[2][:4].rstrip() in ("---", "...")):
            return
        first = line.start() + (spaces if indent is None else min(spaces, indent))
        yield _Line(Piece(source[first : line.end(2)], first, line.end(2)), Piece("\n" * bool(line[3]), *line.span(3)))
