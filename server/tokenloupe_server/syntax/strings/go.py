"""Go's strings."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings.expressions import ExpressionReader
from tokenloupe_server.syntax.strings.literal import Literal
from tokenloupe_server.syntax.strings.pieces import Piece, decode_escape, stripped, substituted, unescape
from tokenloupe_server.syntax.strings.tree_usage import Binding, NodeTypes, UsageReader
from tokenloupe_server.syntax.strings.trees import operands
from tokenloupe_server.syntax.strings.usage import UsageKind

if TYPE_CHECKING:
    from tree_sitter import Node

_NODE_TYPES = NodeTypes(
    bindings={
        "const_spec": Binding(UsageKind.VARIABLE, "name", "value"),
        "var_spec": Binding(UsageKind.VARIABLE, "name", "value"),
        "short_var_declaration": Binding(UsageKind.VARIABLE, "left", "right"),
        "assignment_statement": Binding(UsageKind.VARIABLE, "left", "right"),
        "keyed_element": Binding(UsageKind.KEY, "key", "value"),
    },
    objects={"literal_value"},
    calls={"call_expression": "function"},
    functions={"function_declaration", "method_declaration", "func_literal"},
    not_sent={"index_expression"},
)
# Octal and \x escapes are bytes, so a run of them is decoded together.
_BYTE = r"\\(?:x[0-9a-fA-F]{2}|[0-3][0-7]{2})"
_ESCAPE = re.compile(rf"""(?:{_BYTE})++|\\(?:u[0-9a-fA-F]{{4}}|U[0-9a-fA-F]{{8}}|[abfnrtv\\"])""")
_CARRIAGE_RETURN = re.compile(r"\r")
_VERB = re.compile(r"%[-+# 0]?[\d.*\[\]]{0,8}[a-zA-Z%]")


def literals(source: str, language: Language, only_words: bool) -> Iterator[Literal]:
    """Yield the strings of Go source."""
    return _Reader(source, UsageReader(source, _NODE_TYPES)).literals(language, only_words)


class _Reader(ExpressionReader):
    EXPRESSIONS = frozenset(
        {"interpreted_string_literal", "raw_string_literal", "binary_expression", "call_expression"}
    )
    NOT_VALUES = frozenset({"import_spec", "field_declaration"})
    SURROUNDINGS = ("var x = (", ")\n")

    def _decode(self, node: "Node") -> list[Piece] | None:
        start, end = node.start_byte + 1, node.end_byte - 1
        match node.type:
            case "interpreted_string_literal":
                return unescape(self._source, start, end, _ESCAPE, _decode_escape)
            case "raw_string_literal":
                return unescape(self._source, start, end, _CARRIAGE_RETURN, lambda _: "")
            case "parenthesized_expression" | "literal_element":
                return self._concatenation(node)
            case "binary_expression":
                return self._sum(node)
            case "call_expression":
                return self._call(node)
        return None

    def _call(self, node: "Node") -> list[Piece] | None:
        argument_list = node.child_by_field_name("arguments")
        arguments = operands(argument_list) if argument_list else []
        match self._name(node.child_by_field_name("function")), arguments:
            case "strings.TrimSpace", [text]:
                pieces = self._value(text)
                return pieces and stripped(pieces)
            case "fmt.Sprintf", [template, *_]:
                pieces = self._value(template)
                return pieces and substituted(pieces, _VERB, {"%%": "%"}.get)
            case "strings.Join", [items, separator] if items.type == "composite_literal":
                body = items.child_by_field_name("body")
                return self._joined(operands(body), separator) if body else None
        return None


def _decode_escape(escape: str) -> str:
    if escape[1] not in "x0123":
        return decode_escape(escape)
    data = escape.encode().decode("unicode_escape").encode("latin-1")  # Python writes bytes in the same two ways
    return data.decode(errors="replace")
