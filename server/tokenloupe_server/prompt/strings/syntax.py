"""Syntax trees from tree-sitter, which reads half-typed code."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from tokenloupe.errors import NotCountedError
from tokenloupe.pacing import checkpoint
from tokenloupe_server.prompt.strings.literal import Literal, Piece

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_CHUNK = 2048
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_LONE_CR = re.compile(r"\r(?=[^\n])")

Evaluate = Callable[["Node"], list[Piece] | None]


def refuse_deep_nesting(source: str, prefix: str, most: int) -> None:
    """The scanners for indented languages overrun a fixed buffer at a few hundred levels, and end the process.

    Each level starts at a column of its own, so there are no more levels than ways for a line to begin.
    """
    beginnings = set(re.findall(rf"(?<![^\r\n]){prefix}", source))
    marks = {mark.start() for beginning in beginnings for mark in re.finditer(r"\S", beginning)}
    if len(marks | {len(beginning.expandtabs()) for beginning in beginnings}) > most:
        raise NotCountedError(f"strings are not looked for in a file with more than {most} depths of indentation")


def parse(source: str, grammar: str, entry: str = "language") -> "Node":
    """The parser sees one byte for each character, so that a node's byte offsets are offsets into `source`."""
    from tree_sitter import Parser

    stopped: list[BaseException] = []

    # Reading in chunks is what lets other threads in, as the parser holds the GIL.
    def read(offset: int, _point: object) -> bytes:
        try:
            checkpoint()
        except BaseException as error:  # it cannot pass through the parser
            stopped.append(error)
        chunk = "" if stopped else _LONE_CR.sub("\n", source[offset : offset + _CHUNK + 1])[:_CHUNK]
        return _NOT_ASCII.sub("z", chunk).encode()

    tree = Parser(_language(grammar, entry)).parse(read)
    if stopped:
        raise stopped[0]
    return tree.root_node


def find_nodes(root: "Node", types: frozenset[str], shortest: int) -> Iterator["Node"]:
    """In order, and an outer node before those in it. Nodes of less than `shortest` characters are passed over."""
    pending = [root]
    while pending:
        checkpoint()
        node = pending.pop()
        if node.type in types:
            yield node
        pending += [child for child in reversed(node.children) if child.end_byte - child.start_byte >= shortest]


def expression_literals(source: str, nodes: Iterator["Node"], evaluate: Evaluate) -> Iterator[Literal]:
    """The largest expressions among `nodes` whose value is known from literals alone."""
    done = 0
    for node in nodes:
        try:
            pieces = evaluate(node) if node.start_byte >= done else None
        except RecursionError:
            continue  # the parts inside are still found
        if pieces is not None:
            done = max((piece.end for piece in pieces), default=node.end_byte)
            # A string that stands alone as a statement is documentation.
            if node.parent is None or node.parent.type not in ("expression_statement", "jsx_attribute"):
                runs_over_lines = any(
                    "\n" in piece.text and "\n" in source[piece.start : piece.end] for piece in pieces
                )
                yield Literal(node.start_byte, node.end_byte, pieces, ("x = (", ")"), runs_over_lines)


def operands(node: "Node") -> list["Node"]:
    return [child for child in node.named_children if child.type != "comment" and not child.is_extra]


def concatenation(parts: list["Node"], evaluate: Evaluate) -> list[Piece] | None:
    pieces = []
    for part in parts:
        if (value := evaluate(part)) is None:
            return None
        pieces += value
    return pieces


def addition(node: "Node", evaluate: Evaluate) -> list[Piece] | None:
    """The value of `a + b + …`, a chain that nests to the left as deeply as it is long."""
    kind, values = node.type, []
    while node.type == kind:
        operator, parts = node.child_by_field_name("operator"), operands(node)
        if operator is None or operator.type != "+" or len(parts) != 2 or (value := evaluate(parts[1])) is None:
            return None
        values.append(value)
        node = parts[0]
    first = evaluate(node)
    return None if first is None else first + [piece for value in reversed(values) for piece in value]


@cache
def _language(grammar: str, entry: str) -> "Language":
    from tree_sitter import Language

    return Language(getattr(import_module(f"tree_sitter_{grammar}"), entry)())
