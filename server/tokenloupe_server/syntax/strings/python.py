"""Python's string literals."""

import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tokenloupe_server.syntax.strings import syntax
from tokenloupe_server.syntax.strings.expressions import ExpressionReader, operands
from tokenloupe_server.syntax.strings.literal import (
    Literal,
    Piece,
    around_placeholders,
    dedented,
    from_code_points,
    joined,
    stripped,
    unescape,
    without,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_EXPRESSIONS = frozenset({"string", "concatenated_string", "binary_operator", "call"})
_ESCAPE = r"\\(?:\r\n?|[\n\\'\"abfnrtv]|[0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^}]+\})"
_SIMPLE = dict(zip("\\'\"abfnrtv\r\n", [*"\\'\"\a\b\f\n\r\t\v", "", ""], strict=True))
_FORMAT_FIELD = re.compile(r"\{\{|\}\}|(\{[^{}]*+(?:\{[^{}]*+\}[^{}]*+)*+\})")
_STRIPS = {"strip": (True, True), "lstrip": (True, False), "rstrip": (False, True)}


def literals(source: str, shortest: int) -> Iterator[Literal]:
    syntax.refuse_deep_nesting(source, r"[ \t]*+", most=300)
    nodes = syntax.find_nodes(syntax.parse(source, "python"), _EXPRESSIONS, shortest)
    return _Reader(source).literals(nodes)


class _Reader(ExpressionReader):
    def value(self, node: "Node") -> list[Piece] | None:
        match node.type:
            case "string":
                return self._string(node)
            case "concatenated_string" | "parenthesized_expression":
                return self._concatenation(node)
            case "binary_operator":
                return self._addition(node)
            case "call":
                return self._call(node)
        return None

    def _string(self, node: "Node") -> list[Piece] | None:
        opening, closing = node.children[0], node.children[-1]
        prefix = self._text(opening).lower()
        if "b" in prefix:
            return None
        is_template = "f" in prefix or "t" in prefix
        escapes = re.compile("|".join([r"\r\n?", *[_ESCAPE] * ("r" not in prefix), *[r"\{\{|\}\}"] * is_template]))
        holes = [child.byte_range for child in node.children if child.type == "interpolation"]
        # In a raw string, the grammar's closing token may take in backslashes before the quote.
        end = closing.end_byte - (0 if closing.is_missing else len(prefix.lstrip("rbuft")))
        return around_placeholders(
            opening.end_byte, end, holes, lambda start, stop: unescape(self._source, start, stop, escapes, _decode)
        )

    def _call(self, node: "Node") -> list[Piece] | None:
        function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function is None or listed is None:
            return None
        arguments, name = operands(listed), self._text(function.child_by_field_name("attribute") or function)
        if name in ("dedent", "cleandoc") and len(arguments) == 1:
            pieces = self.value(arguments[0])
            return pieces and (dedented(pieces) if name == "dedent" else _cleaned(pieces))
        subject = function.child_by_field_name("object")
        if subject is None or not (name == "format" or (name in _STRIPS and not arguments)):
            return None
        pieces = self.value(subject)
        return pieces and (_formatted(pieces) if name == "format" else stripped(pieces, *_STRIPS[name]))


def _decode(escape: str) -> str:
    if escape[0] != "\\":
        return "\n" if escape[0] == "\r" else escape[0]
    if escape[1] in _SIMPLE:
        return _SIMPLE[escape[1]]
    if escape[1] == "N":
        try:
            return unicodedata.lookup(escape[3:-1])
        except KeyError:
            return escape
    return chr(int(escape[1:], 8)) if escape[1].isdigit() else from_code_points([escape[2:]])


def _cleaned(pieces: list[Piece]) -> list[Piece] | None:
    """As by inspect.cleandoc. It would also turn tabs into spaces, so text with tabs is left to count as written."""
    text = joined(pieces)
    if "\t" in text:
        return None
    first, *indents = re.finditer(r"(?m)^ *(?=(.)?)", text)
    margin = min((len(indent[0]) for indent in indents if indent[1]), default=0)
    pieces = without(
        pieces, [first.span(), *((each.start(), min(each.end(), each.start() + margin)) for each in indents)]
    )
    return stripped(pieces, characters="\n")


def _formatted(pieces: list[Piece]) -> list[Piece]:
    fields = list(_FORMAT_FIELD.finditer(joined(pieces)))
    spans = [field.span() if field[1] else (field.start(), field.start() + 1) for field in fields]
    return without(pieces, spans, holes=(field.start() for field in fields if field[1]))
