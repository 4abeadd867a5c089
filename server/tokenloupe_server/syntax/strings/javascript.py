"""The strings and template literals of JavaScript and TypeScript."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import syntax
from tokenloupe_server.syntax.strings.expressions import ExpressionReader
from tokenloupe_server.syntax.strings.literal import (
    SURROGATE_PAIR,
    Literal,
    Piece,
    around_placeholders,
    dedented,
    from_code_points,
    stripped,
    unescape,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_GRAMMARS = {
    Language.JAVASCRIPT: ("javascript", "language"),
    Language.TYPESCRIPT: ("typescript", "language_typescript"),
    Language.TSX: ("typescript", "language_tsx"),
}
_EXPRESSIONS = frozenset({"string", "template_string", "binary_expression", "call_expression"})
_LINE_END = re.compile(r"\r\n?")
_ESCAPE = re.compile(
    rf"\r\n?|{SURROGATE_PAIR}"
    r"|\\(?:u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]+\}|x[0-9a-fA-F]{2}|[0-3][0-7]{0,2}|[4-7][0-7]?|\r\n|.)",
    re.DOTALL,
)
_SIMPLE = dict(zip("bfnrtv", "\b\f\n\r\t\v", strict=True)) | dict.fromkeys("\r\n\u2028\u2029", "")
_TRIMS = {"trim": (True, True), "trimStart": (True, False), "trimEnd": (False, True)}


def literals(source: str, kind: Language, shortest: int) -> Iterator[Literal]:
    nodes = syntax.find_nodes(syntax.parse(source, *_GRAMMARS[kind]), _EXPRESSIONS, shortest)
    return _Reader(source).literals(nodes)


class _Reader(ExpressionReader):
    def value(self, node: "Node") -> list[Piece] | None:
        match node.type:
            case "string" | "template_string" if node.is_named:  # TypeScript's keyword `string` has that type too
                return self._string(node, _ESCAPE)
            case "parenthesized_expression":
                return self._concatenation(node)
            case "binary_expression":
                return self._addition(node)
            case "call_expression":
                return self._call(node)
        return None

    def _string(self, node: "Node", escapes: re.Pattern[str]) -> list[Piece]:
        holes = [child.byte_range for child in node.children if child.type == "template_substitution"]
        return around_placeholders(
            node.start_byte + 1,
            node.children[-1].start_byte,
            holes,
            lambda start, end: unescape(self._source, start, end, escapes, _decode),
        )

    def _call(self, node: "Node") -> list[Piece] | None:
        function, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function is None or arguments is None:
            return None
        if arguments.type == "template_string":
            tag = self._text(function)
            if tag == "dedent":
                return stripped(dedented(self._string(arguments, _ESCAPE)))
            return self._string(arguments, _LINE_END) if tag == "String.raw" else None
        subject, method = function.child_by_field_name("object"), function.child_by_field_name("property")
        if subject is None or method is None or self._text(method) not in _TRIMS:
            return None
        pieces = self.value(subject)
        return pieces and stripped(pieces, *_TRIMS[self._text(method)])


def _decode(escape: str) -> str:
    if escape[0] == "\r":
        return "\n"
    if escape[1] in "ux" and len(escape) > 2:
        return from_code_points(re.findall("[0-9a-fA-F]+", escape))
    return chr(int(escape[1:], 8)) if escape[1] in "01234567" else _SIMPLE.get(escape[1], escape[1])
