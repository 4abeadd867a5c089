"""TOML's strings, in all four styles."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import trees
from tokenloupe_server.syntax.strings.literal import Literal
from tokenloupe_server.syntax.strings.pieces import Piece, unescape
from tokenloupe_server.syntax.strings.tree_usage import NodeTypes, UsageReader
from tokenloupe_server.syntax.strings.trees import Place
from tokenloupe_server.syntax.strings.usage import MOST_FIELDS, UsageKind, Use

if TYPE_CHECKING:
    from tree_sitter import Node

_STRINGS = frozenset({"string"})
_OPENING = re.compile(r"""(?P<quotes>"{3}|'{3})(?:\r?\n)?|["']""")
_LINE_END = re.compile(r"\r\n")
_ESCAPE = re.compile(r'\r\n|\\(?:[ \t]*+\r?\n[ \t\r\n]*+|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[btnfr"\\])')
_KEY_PART = re.compile(r"""[^\s."']+|"[^"]*"|'[^']*'""")


def literals(source: str, language: Language, only_words: bool) -> Iterator[Literal]:
    """Yield the string values of a TOML file."""
    usage_reader = _UsageReader(source, NodeTypes(bindings={}))
    for place in trees.find_nodes(trees.parse(source, language), _STRINGS, source, only_words):
        start, end = place.node.byte_range
        pieces = _decode(source, start, end)
        literal = Literal(start, end, pieces, ("k = ", "\n"), runs_over_lines="\n" in source[start:end])
        literal.usages = [usage_reader.usage(place)]
        yield literal


class _UsageReader(UsageReader):
    """Reads pairs and tables, whose first child is their key."""

    def uses(self, outer: Place, inner: "Node") -> Iterator[Use]:
        node = outer.node
        if node.type in ("table", "table_array_element", "inline_table", "document"):
            yield Use(UsageKind.OBJECT, fields=self.fields(node))
        if node.type in ("table", "table_array_element", "pair"):
            for part in reversed(_KEY_PART.findall(self._key(node))):
                yield Use(UsageKind.KEY, part.strip("\"'"))

    def fields(self, node: "Node") -> dict[str, str]:
        if node.id not in self._fields_by_node:
            children = node.named_children if node.named_child_count <= MOST_FIELDS else []
            pairs = [child for child in children if child.type == "pair"]
            self._fields_by_node[node.id] = {self._key(pair): self._value(pair) for pair in pairs}
        return self._fields_by_node[node.id]

    def _key(self, node: "Node") -> str:
        key = node.named_child(0)
        return self.short_text(key) if key else ""

    def _value(self, pair: "Node") -> str:
        return self.short_text(trees.operands(pair)[-1])


def _decode(source: str, start: int, end: int) -> list[Piece]:
    opening = _OPENING.match(source, start, end)
    assert opening
    quotes = opening["quotes"] or opening[0]
    escapes = _ESCAPE if quotes[0] == '"' else _LINE_END
    return unescape(source, opening.end(), max(opening.end(), end - len(quotes)), escapes)
