"""Writes a fix as a patch that `git apply -p0` and `patch -p0` take."""

import operator
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import Match, SequenceMatcher
from itertools import groupby
from pathlib import PurePath

from tokenloupe.text.unicode import clean
from tokenloupe_server.project.reading import Decoded

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_ESCAPING = re.compile(rb'[\x00-\x1f\x7f"\\]')
_ESCAPES = {b"\n": rb"\n", b"\r": rb"\r", b"\t": rb"\t", b'"': rb"\"", b"\\": rb"\\"}


def unified_patch(name: str, original: Decoded, fixed: str) -> bytes:
    """Return the patch from a file's text to the fixed one, which is empty if they are the same."""
    if fixed == original.text:
        return b""
    if "\n".encode(original.encoding) != b"\n":  # no patch tool reads UTF-16 or UTF-32
        original = Decoded(original.text)
    if original.encoding == "utf-8":
        original = replace(original, text=clean(original.text))
        fixed = clean(fixed)
    old_lines = _LINE.findall(original.encode(original.text, name))
    new_lines = _LINE.findall(original.encode(fixed, name))
    quoted_name = _quoted(name)
    header = b"--- %b\n+++ %b\n" % (quoted_name, quoted_name)
    return header + b"".join(_hunks(old_lines, new_lines))


def _quoted(name: str) -> bytes:
    """Return a file's name as git writes it in a patch."""
    raw = os.fsencode(PurePath(name).as_posix())
    if _NEEDS_ESCAPING.search(raw):
        return b'"%b"' % _NEEDS_ESCAPING.sub(lambda found: _ESCAPES.get(found[0], b"\\%03o" % ord(found[0])), raw)
    if b" " in raw:
        return raw + b"\t"  # the tab shows where the name ends
    return raw


def _hunks(old_lines: list[bytes], new_lines: list[bytes]) -> Iterator[bytes]:
    for steps in _LineByLine(old_lines, new_lines).get_grouped_opcodes():
        _, old_start, _, new_start, _ = steps[0]
        _, _, old_end, _, new_end = steps[-1]
        yield b"@@ -%b +%b @@\n" % (_line_range(old_start, old_end), _line_range(new_start, new_end))
        for kind, old_from, old_to, new_from, new_to in steps:
            if kind == "equal":
                yield from _marked(b" ", old_lines[old_from:old_to])
            else:
                yield from _marked(b"-", old_lines[old_from:old_to])
                yield from _marked(b"+", new_lines[new_from:new_to])


def _line_range(start: int, end: int) -> bytes:
    """Return a range of lines in the notation of a hunk's header."""
    length = end - start
    if length == 0:
        return b"%d,0" % start
    if length == 1:
        return b"%d" % (start + 1)
    return b"%d,%d" % (start + 1, length)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line
        if not line.endswith(b"\n"):
            yield b"\n\\ No newline at end of file\n"


class _LineByLine(SequenceMatcher[bytes]):
    """Pairs lines by their number, as safe fixes stay within lines. Difflib's search is cubic if lines repeat."""

    def __init__(self, old_lines: list[bytes], new_lines: list[bytes]) -> None:
        super().__init__(None, old_lines, new_lines)
        self._old_lines = old_lines
        self._new_lines = new_lines

    def get_matching_blocks(self) -> list[Match]:
        """Return the runs of equal lines, and then the empty run with which difflib marks the end."""
        blocks, start = [], 0
        for are_equal, run in groupby(map(operator.eq, self._old_lines, self._new_lines)):
            length = len(list(run))
            if are_equal:
                blocks.append(Match(start, start, length))
            start += length
        return [*blocks, Match(len(self._old_lines), len(self._new_lines), 0)]
