"""The strings and template literals of JavaScript and TypeScript, and the text of JSX prompt components."""

import html
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tokenloupe.text.unicode import LINE_END
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings.content import SHORTEST
from tokenloupe_server.syntax.strings.expressions import ExpressionReader
from tokenloupe_server.syntax.strings.literal import Literal
from tokenloupe_server.syntax.strings.pieces import (
    SURROGATE_PAIR,
    Piece,
    decode_escape,
    placeholder,
    stripped,
    substituted,
    text_of,
    unescape,
    without,
)
from tokenloupe_server.syntax.strings.tree_usage import Binding, NodeTypes, UsageReader
from tokenloupe_server.syntax.strings.trees import Place, operands
from tokenloupe_server.syntax.strings.usage import Usage, UsageKind, Use

if TYPE_CHECKING:
    from tree_sitter import Node

_NODE_TYPES = NodeTypes(
    bindings={
        "variable_declarator": Binding(UsageKind.VARIABLE, "name", "value"),
        "assignment_expression": Binding(UsageKind.VARIABLE, "left", "right"),
        "augmented_assignment_expression": Binding(UsageKind.VARIABLE, "left", "right"),
        "assignment_pattern": Binding(UsageKind.VARIABLE, "left", "right"),
        "object_assignment_pattern": Binding(UsageKind.VARIABLE, "left", "right"),
        "required_parameter": Binding(UsageKind.VARIABLE, "pattern", "value"),
        "field_definition": Binding(UsageKind.VARIABLE, "property", "value"),
        "public_field_definition": Binding(UsageKind.VARIABLE, "name", "value"),
        "enum_assignment": Binding(UsageKind.KEY, "name", "value"),
        "pair": Binding(UsageKind.KEY, "key", "value"),
    },
    objects={"object"},
    calls={"call_expression": "function", "new_expression": "constructor"},
    functions={"function_declaration", "function_expression", "arrow_function", "method_definition"},
    classes={"class_declaration", "abstract_class_declaration"},
    not_sent={"throw_statement", "import_statement", "subscript_expression", "literal_type", "jsx_attribute"},
)
_RAW_ESCAPE = re.compile(r"\r\n?")
_ESCAPE = re.compile(
    rf"\r\n?|{SURROGATE_PAIR}"
    r"|\\(?:u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]+\}|x[0-9a-fA-F]{2}|[0-3][0-7]{0,2}|[4-7][0-7]?|\r\n|.)",
    re.DOTALL,
)
_ESCAPES_UNLIKE_C = {"\\a": "a", "\\\u2028": "", "\\\u2029": ""}
_TRIMS = {"trim": (True, True), "trimStart": (True, False), "trimEnd": (False, True)}

# npm's dedent reads a template's raw text. It decodes some escapes before it removes indentation, and others after.
_ESCAPE_BEFORE_DEDENT = re.compile(r"\\(?:\n[ \t]*|[`${])")
_ESCAPE_AFTER_DEDENT = re.compile(
    rf"{SURROGATE_PAIR}|\\(?:[ntrvbf0]|x[0-9a-fA-F]{{2}}|u\{{[0-9a-fA-F]{{1,6}}\}}|u[0-9a-fA-F]{{4}})"
)
_INDENT_OF_FILLED_LINE = re.compile(r"(?m)^[^\S\n]++(?=\S)")
_INDENTED_LINE = re.compile(r"(?m)^[ \t].*")

_PROMPT_COMPONENT = re.compile(r"(?:System|User|Assistant|Developer|Instruction|Tool)(?:Message|Prompt)|TextChunk")
_PROMPT_LIBRARY = re.compile(r"""from ["'](?:@vscode/prompt-tsx|@anysphere/priompt)""")
_JSX_ESCAPE = re.compile(r"[ \t]*+[\r\n][ \t\r\n]*+|[ \t]{2,}+|&#?\w+;")
_JSX_SURROUNDINGS = ("x = <UserMessage>", "</UserMessage>")
_AS_MESSAGE = Use(UsageKind.CALL, "UserMessage")


def literals(source: str, language: Language, only_words: bool) -> Iterator[Literal]:
    """Yield the strings of JavaScript or TypeScript source."""
    return _Reader(source).literals(language, only_words)


class _UsageReader(UsageReader):
    """Takes what stands in a JSX element as passed to a message, or else as shown to a person."""

    def __init__(self, source: str) -> None:
        super().__init__(source, _NODE_TYPES)
        self._is_all_jsx_prompts = _PROMPT_LIBRARY.search(source) is not None

    def uses(self, outer: Place, inner: "Node") -> Iterator[Use]:
        node = outer.node
        if node.type == "jsx_element":
            yield _AS_MESSAGE if self.is_in_prompt_component(outer) else Use(UsageKind.NOT_SENT)
        elif node.type == "array" and node.named_child_count == 2:
            role, content = node.named_children
            if role.type == "string" and inner == content:  # a message, as in ["system", "Be brief."]
                yield Use(UsageKind.OBJECT, fields={"role": self.short_text(role)})
        else:
            yield from super().uses(outer, inner)

    def is_in_prompt_component(self, element: Place) -> bool:
        if self._is_all_jsx_prompts:
            return True
        places = (element, *element.ancestors())
        return any(_PROMPT_COMPONENT.fullmatch(self.element_name(place.node)) for place in places)

    def element_name(self, node: "Node") -> str:
        opening = node.child_by_field_name("open_tag")
        return self.name_in(opening, "name") if opening else ""


class _Reader(ExpressionReader):
    EXPRESSIONS = frozenset({"string", "template_string", "binary_expression", "call_expression", "jsx_element"})
    NOT_VALUES = frozenset({"expression_statement", "jsx_attribute"})
    _usage_reader: _UsageReader

    def __init__(self, source: str) -> None:
        super().__init__(source, _UsageReader(source))

    def _decode(self, node: "Node") -> list[Piece] | None:
        match node.type:
            case "string" | "template_string":
                return self._string(node, _ESCAPE)
            case "parenthesized_expression":
                return self._concatenation(node)
            case "binary_expression":
                return self._sum(node)
            case "call_expression":
                return self._call(node)
        return None

    def _value_at(self, place: Place) -> list[Piece] | None:
        if place.node.type != "jsx_element":
            return self._value(place.node)
        return self._element(place.node) if self._usage_reader.is_in_prompt_component(place) else None

    def _literal(self, place: Place, pieces: list[Piece]) -> Literal | None:
        if place.node.type != "jsx_element":
            return super()._literal(place, pieces)
        literal = Literal(*place.node.byte_range, pieces, _JSX_SURROUNDINGS)
        name = Use(UsageKind.KEY, self._usage_reader.element_name(place.node))
        usage: Usage = (_AS_MESSAGE, name, *self._usage(place))
        literal.usages = [usage]
        return literal

    def _string(self, node: "Node", escapes: re.Pattern[str]) -> list[Piece]:
        children = node.children
        placeholders = [child.byte_range for child in children if child.type == "template_substitution"]
        start, end = node.start_byte + 1, children[-1].start_byte
        return unescape(self._source, start, end, escapes, _decode_escape, placeholders)

    def _call(self, node: "Node") -> list[Piece] | None:
        function, argument_list = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if function is None or argument_list is None:
            return None
        name = self._name(function)
        if argument_list.type == "template_string":
            if name == "dedent":
                return _dedented_template(self._string(argument_list, _RAW_ESCAPE))
            return self._string(argument_list, _RAW_ESCAPE) if name == "String.raw" else None
        arguments = operands(argument_list)
        if name == "dedent" and len(arguments) == 1:
            pieces = self._value(arguments[0])
            return pieces and _dedented(pieces)
        subject, method = function.child_by_field_name("object"), self._name(function.child_by_field_name("property"))
        if subject is None:
            return None
        if method == "join" and subject.type == "array" and len(arguments) == 1:
            return self._joined(operands(subject), arguments[0])
        if method in _TRIMS:
            pieces = self._value(subject)
            return pieces and stripped(pieces, *_TRIMS[method])
        return None

    def _element(self, node: "Node") -> list[Piece] | None:
        """Return the text of a JSX element, in which other elements are placeholders, or None if it has no text."""
        opening, *children, closing = node.children
        if not any(child.type == "jsx_text" for child in children):
            return None
        pieces: list[Piece] = []
        start = opening.end_byte
        for child in children:
            if child.type not in ("jsx_text", "html_character_reference"):
                pieces += self._jsx_text(start, child.start_byte)
                pieces += self._jsx_child(child)
                start = child.end_byte
        return pieces + self._jsx_text(start, closing.start_byte)

    def _jsx_text(self, start: int, end: int) -> list[Piece]:
        """Return JSX text, in which white space with a line end is one space, or nothing at either end."""
        pieces = unescape(self._source, start, end, _JSX_ESCAPE, _decode_jsx_escape)
        kept = []
        for piece in pieces:
            is_at_an_end = piece.start == start or piece.end == end
            if not (is_at_an_end and LINE_END.search(self._source[piece.start : piece.end])):
                kept.append(piece)
        return kept

    def _jsx_child(self, child: "Node") -> list[Piece]:
        if child.type == "jsx_self_closing_element" and self._name(child.child_by_field_name("name")) == "br":
            return [Piece("\n", *child.byte_range)]
        # A long string in braces is listed by itself.
        if child.type == "jsx_expression" and (not operands(child) or child.end_byte - child.start_byte < SHORTEST):
            value = self._concatenation(child)
            if value is not None:
                return value
        return [placeholder(*child.byte_range)]


def _decode_escape(escape: str) -> str:
    return _ESCAPES_UNLIKE_C.get(escape, decode_escape(escape))


def _decode_jsx_escape(escape: str) -> str:
    return " " if LINE_END.search(escape) else html.unescape(escape)


def _dedented_template(raw: list[Piece]) -> list[Piece]:
    """Return a template's raw text as npm's `dedent` tag leaves it."""
    pieces = substituted(raw, _ESCAPE_BEFORE_DEDENT, _decode_escape)
    return substituted(_dedented(pieces), _ESCAPE_AFTER_DEDENT, _decode_escape)


def _dedented(pieces: list[Piece]) -> list[Piece]:
    """Return the pieces as npm's `dedent` leaves them. Unlike Python's, it ignores lines that are not indented."""
    text = text_of(pieces)
    margin = min(map(len, _INDENT_OF_FILLED_LINE.findall(text)), default=0)
    spans = [(line.start(), min(line.end(), line.start() + margin)) for line in _INDENTED_LINE.finditer(text)]
    return stripped(without(pieces, spans))
