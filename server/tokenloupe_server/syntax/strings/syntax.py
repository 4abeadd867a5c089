"""Syntax trees from tree-sitter, which reads half-typed code."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import NotCountedError

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_CHUNK = 2048
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_LINES = re.compile(r"(?s).{1,20000}+[^\r\n]*+")
_LONE_CR = re.compile(r"\r(?=[^\n])")


def refuse_deep_nesting(source: str, prefix: str, most: int) -> None:
    """The scanners for indented languages overrun a fixed buffer at a few hundred levels, and end the process.

    Each level starts at a column of its own, so there are no more levels than ways for a line to begin.
    """
    line_beginning, beginnings = re.compile(rf"(?<![^\r\n]){prefix}"), set[str]()
    for stretch in _LINES.finditer(source):
        checkpoint()
        beginnings.update(line_beginning.findall(source, *stretch.span()))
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


@cache
def _language(grammar: str, entry: str) -> "Language":
    from tree_sitter import Language

    return Language(getattr(import_module(f"tree_sitter_{grammar}"), entry)())
