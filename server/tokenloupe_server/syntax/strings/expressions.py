"""What Python and JavaScript share: expressions whose value is known from string literals alone."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tokenloupe_server.syntax.strings.literal import Literal, Piece

if TYPE_CHECKING:
    from tree_sitter import Node


def operands(node: "Node") -> list["Node"]:
    return [child for child in node.named_children if child.type != "comment" and not child.is_extra]


def _spans_of(node: "Node", pieces: list[Piece]) -> list[tuple[int, int]]:
    """From the start of an expression to the last of its text, less its placeholders."""
    holes = [edge for piece in pieces if piece.is_placeholder for edge in (piece.start, piece.end)]
    edges = [node.start_byte, *holes, max((piece.end for piece in pieces), default=node.end_byte)]
    return list(zip(edges[::2], edges[1::2], strict=True))


class ExpressionReader(ABC):
    def __init__(self, source: str) -> None:
        self._source = source

    @abstractmethod
    def value(self, node: "Node") -> list[Piece] | None:
        """None if it cannot be known without running the program."""

    def literals(self, nodes: Iterator["Node"]) -> Iterator[Literal]:
        """The largest expressions among `nodes` that have a value, and after each, those in its placeholders."""
        taken: list[tuple[int, int]] = []  # the spans that belong to a literal, the nearest last
        for node in nodes:
            while taken and taken[-1][1] <= node.start_byte:
                taken.pop()
            if taken and taken[-1][0] <= node.start_byte:
                continue
            try:
                pieces = self.value(node)
            except RecursionError:
                continue  # the parts inside are still found
            if pieces is not None:
                taken += reversed(_spans_of(node, pieces))
                # A string that stands alone as a statement is documentation.
                if node.parent is None or node.parent.type not in ("expression_statement", "jsx_attribute"):
                    runs_over_lines = any(map(self._holds_a_source_line_end, pieces))
                    yield Literal(node.start_byte, node.end_byte, pieces, ("x = (", ")"), runs_over_lines)

    def _holds_a_source_line_end(self, piece: Piece) -> bool:
        return "\n" in piece.text and "\n" in self._source[piece.start : piece.end]

    def _text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte]

    def _concatenation(self, node: "Node") -> list[Piece] | None:
        pieces = []
        for part in operands(node):
            if (value := self.value(part)) is None:
                return None
            pieces += value
        return pieces

    def _addition(self, node: "Node") -> list[Piece] | None:
        """The value of `a + b + …`, a chain that nests to the left as deeply as it is long."""
        kind, values = node.type, []
        while node.type == kind:
            operator, parts = node.child_by_field_name("operator"), operands(node)
            if operator is None or operator.type != "+" or len(parts) != 2 or (value := self.value(parts[1])) is None:
                return None
            values.append(value)
            node = parts[0]
        first = self.value(node)
        return None if first is None else first + [piece for value in reversed(values) for piece in value]
