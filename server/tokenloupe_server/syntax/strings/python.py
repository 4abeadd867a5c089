"""Python's string literals, and the docstrings of tools."""

import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import trees
from tokenloupe_server.syntax.strings.expressions import ExpressionReader
from tokenloupe_server.syntax.strings.literal import Literal
from tokenloupe_server.syntax.strings.names import is_tool
from tokenloupe_server.syntax.strings.pieces import (
    Piece,
    decode_escape,
    dedented,
    formatted,
    margins_after_first_line,
    stripped,
    text_of,
    unescape,
    without,
)
from tokenloupe_server.syntax.strings.tree_usage import Binding, NodeTypes, UsageReader
from tokenloupe_server.syntax.strings.trees import Place, operands
from tokenloupe_server.syntax.strings.usage import UsageKind, Use

if TYPE_CHECKING:
    from tree_sitter import Node

_NODE_TYPES = NodeTypes(
    bindings={
        "assignment": Binding(UsageKind.VARIABLE, "left", "right"),
        "augmented_assignment": Binding(UsageKind.VARIABLE, "left", "right"),
        "default_parameter": Binding(UsageKind.VARIABLE, "name", "value"),
        "typed_default_parameter": Binding(UsageKind.VARIABLE, "name", "value"),
        "keyword_argument": Binding(UsageKind.KEY, "name", "value"),
        "pair": Binding(UsageKind.KEY, "key", "value"),
    },
    objects={"dictionary"},
    calls={"call": "function"},
    functions={"function_definition"},
    classes={"class_definition"},
    not_sent={"raise_statement", "assert_statement", "comparison_operator", "subscript", "case_pattern"},
)
_LINE_END = r"\r\n?"
_ESCAPE = r"\\(?:\r\n?|[\n\\'\"abfnrtv]|[0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^}]{1,100}\})"
_DOUBLED_BRACE = r"\{\{|\}\}"
_STRIPS = {"strip": (True, True), "lstrip": (True, False), "rstrip": (False, True)}
_DOCSTRING_SURROUNDINGS = ("@tool\ndef f():\n ", "")


def literals(source: str, language: Language, only_words: bool) -> Iterator[Literal]:
    """Yield the strings of Python source."""
    trees.refuse_deep_nesting(source, r"[ \t]*+", most=300)
    return _Reader(source, _UsageReader(source, _NODE_TYPES)).literals(language, only_words)


class _UsageReader(UsageReader):
    def uses(self, outer: Place, inner: "Node") -> Iterator[Use]:
        node = outer.node
        if node.type == "decorated_definition":
            for name in _decorator_names(node, self):
                yield Use(UsageKind.DECORATOR, name)
        elif node.type == "type":  # as in Annotated[str, "The city's name."]
            yield Use(UsageKind.KEY, "description")
        elif node.type == "parameters":
            definition = outer.parent and outer.parent.parent
            if definition and any(map(is_tool, _decorator_names(definition.node, self))):
                yield Use(UsageKind.OBJECT, "Tool")
        elif node.type == "tuple" and node.named_child_count == 2:
            role, content = node.named_children
            if role.type == "string" and inner == content:  # a message, as in ("system", "Be brief.")
                yield Use(UsageKind.OBJECT, fields={"role": self.short_text(role)})
        else:
            yield from super().uses(outer, inner)


class _Reader(ExpressionReader):
    EXPRESSIONS = frozenset({"string", "concatenated_string", "binary_operator", "call"})

    def _decode(self, node: "Node") -> list[Piece] | None:
        match node.type:
            case "string":
                return self._string(node)
            case "concatenated_string" | "parenthesized_expression":
                return self._concatenation(node)
            case "binary_operator":
                return self._sum(node)
            case "call":
                return self._call(node)
        return None

    def _literal(self, place: Place, pieces: list[Piece]) -> Literal | None:
        tool = self._tool_documented_by(place)
        if tool is None:
            return super()._literal(place, pieces)
        literal = Literal(*place.node.byte_range, _cleaned(pieces) or pieces, _DOCSTRING_SURROUNDINGS)
        literal.usages = [(Use(UsageKind.DOCSTRING, tool), *self._usage(place))]
        return literal

    def _tool_documented_by(self, place: Place) -> str | None:
        """Return the name of the function whose docstring this is, if a decorator makes that function a tool."""
        around = []
        expected_types = ("expression_statement", "block", "function_definition", "decorated_definition")
        for outer, expected in zip(place.ancestors(), expected_types, strict=False):
            if outer.node.type != expected:
                return None
            around.append(outer.node)
        if len(around) < len(expected_types):
            return None
        statement, body, function, decorated = around
        if body.named_child(0) != statement:
            return None
        if not any(map(is_tool, _decorator_names(decorated, self._usage_reader))):
            return None
        return self._name(function.child_by_field_name("name"))

    def _string(self, node: "Node") -> list[Piece] | None:
        opening, *parts, closing = node.children
        prefix = self._text(opening).lower()
        if "b" in prefix:
            return None
        patterns = [_LINE_END]
        if "r" not in prefix:
            patterns.append(_ESCAPE)
        if "f" in prefix or "t" in prefix:
            patterns.append(_DOUBLED_BRACE)
        escapes = re.compile("|".join(patterns))
        placeholders = [part.byte_range for part in parts if part.type == "interpolation"]
        # In a raw string, the grammar's closing token may take in backslashes before the quote.
        quotes = 0 if closing.is_missing else len(prefix.lstrip("rbuft"))
        return unescape(
            self._source, opening.end_byte, closing.end_byte - quotes, escapes, _decode_escape, placeholders
        )

    def _call(self, node: "Node") -> list[Piece] | None:
        function, argument_list = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function is None or argument_list is None:
            return None
        name = self._name(function.child_by_field_name("attribute") or function)
        arguments = operands(argument_list)
        if name in ("dedent", "cleandoc") and len(arguments) == 1:
            pieces = self._value(arguments[0])
            return pieces and (dedented(pieces) if name == "dedent" else _cleaned(pieces))
        subject = function.child_by_field_name("object")
        if subject is None:
            return None
        if name == "join" and len(arguments) == 1 and arguments[0].type in ("list", "tuple"):
            return self._joined(operands(arguments[0]), subject)
        if name == "format":
            pieces = self._value(subject)
            return pieces and formatted(pieces)
        if name in _STRIPS and not arguments:
            pieces = self._value(subject)
            return pieces and stripped(pieces, *_STRIPS[name])
        return None


def _decorator_names(decorated: "Node", reader: UsageReader) -> Iterator[str]:
    children = decorated.named_children if decorated.type == "decorated_definition" else []
    for decorator in children:
        if decorator.type == "decorator" and decorator.named_child_count and (expression := decorator.named_child(0)):
            yield reader.called_name(expression.child_by_field_name("function") or expression)


def _decode_escape(escape: str) -> str:
    if escape in ("{{", "}}"):
        return escape[0]
    if not escape.startswith("\\N"):
        return decode_escape(escape)
    try:
        return unicodedata.lookup(escape[3:-1])
    except KeyError:
        return escape


def _cleaned(pieces: list[Piece]) -> list[Piece] | None:
    """Return the pieces as `inspect.cleandoc` leaves them, or None if they hold a tab, which it would expand."""
    text = text_of(pieces)
    if "\t" in text:
        return None
    first_indent = (0, len(text) - len(text.lstrip(" ")))
    return stripped(without(pieces, [first_indent, *margins_after_first_line(text)]), characters="\n")
