"""Finds code whose strings cannot be read. A limit must not take that for code with no strings."""

import re
from typing import NamedTuple

from tree_sitter import Node

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import notebook, trees

_QUOTE = re.compile("[\"'`]")
_IPYTHON_COMMAND = re.compile(r"(?m)^[ \t]*+(?:\w++ *+= *+)?[!%]")


class Unreadable(NamedTuple):
    name: str
    """What `accept-gaps` calls it."""
    reason: str
    start: int = 0


def unreadable_code(source: str, language: Language, is_cell: bool) -> Unreadable | None:
    """Return the first place where strings are missed. The source must be one that `find_literals` does not refuse."""
    if language is Language.NOTEBOOK:
        return _in_notebook(source)
    # In a command such as `!echo it's done`, a lone quote is no mistake.
    if not language.is_source_code or (is_cell and _IPYTHON_COMMAND.search(source)):
        return None
    pending = [trees.parse(source, language)]
    while pending:
        checkpoint()
        node = pending.pop()
        if node.is_error and (start := _loose_quote(node, source)) is not None:
            reason = "a string is not counted: it is not closed, or the code around it cannot be parsed"
            return Unreadable("unparsed string", reason, start)
        pending += [child for child in reversed(node.children) if child.has_error]
    return None


def _loose_quote(error: Node, source: str) -> int | None:
    """Return the offset of a quote in a syntax error that the parser has made no part of a string or a comment."""
    parsed = [child for child in error.named_children if child.type != "string_start"]
    starts = [error.start_byte, *(child.end_byte for child in parsed)]
    ends = [*(child.start_byte for child in parsed), error.end_byte]
    for start, end in zip(starts, ends, strict=True):
        if quote := _QUOTE.search(source, start, end):
            return quote.start()
    return None


def _in_notebook(source: str) -> Unreadable | None:
    if reason := notebook.why_unreadable(source):
        return Unreadable("cells", f"the notebook's cells are not counted: {reason}")
    for cell in notebook.code_cells(source):
        if found := unreadable_code(cell.text, Language.PYTHON, is_cell=True):
            start, _ = cell.source_span(found.start, found.start + 1)
            return found._replace(start=start)
    return None
