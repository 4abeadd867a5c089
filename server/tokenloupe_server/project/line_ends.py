"""Knows which files git stores with LF whatever they have on disk. In those, other line ends are no change."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tokenloupe_server.project.git import run_git

_OFF = ("", "false", "no", "off", "0")


@dataclass(frozen=True)
class LineEndSettings:
    """A repository's `core.autocrlf`, and the `text` and `eol` attributes of its files."""

    converts_by_default: bool
    converts_by_name: dict[str, bool]
    """Only the files whose attributes decide the matter are here."""

    @staticmethod
    def ask_git(root: Path, names: Iterable[str]) -> "LineEndSettings":
        """Read the settings for all of these files at once."""
        autocrlf = run_git(root, "config", "--get", "core.autocrlf").line()
        request = b"".join(os.fsencode(name) + b"\0" for name in names)
        # For each file, the answer is its name, "text" and a value, and then its name, "eol" and a value.
        answer = run_git(root, "check-attr", "-z", "--stdin", "text", "eol", stdin=request).fields()
        converts_by_name = {}
        for name, text, eol in zip(answer[0::6], answer[2::6], answer[5::6], strict=True):
            if text != "unspecified":
                converts_by_name[name] = text != "unset"
            elif eol in ("lf", "crlf"):
                converts_by_name[name] = True
        return LineEndSettings(autocrlf.lower() not in _OFF, converts_by_name)

    def are_converted(self, name: str, data: bytes) -> bool:
        """Return whether git converts the line ends of this file, which holds this data."""
        if b"\0" in data:  # UTF-16 is binary to git
            return False
        return self.converts_by_name.get(name, self.converts_by_default)


def with_line_ends_of(current: bytes, old: bytes) -> bytes:
    """Return the old bytes with the line ends that the current ones have.

    A file may mix line ends, so an unchanged line gets the one that it has now. Other lines get the commonest one.
    """
    current_lines = current.split(b"\n")[:-1]
    if not current_lines:
        return old
    is_mostly_crlf = 2 * current.count(b"\r\n") > len(current_lines)
    usual_end = b"\r\n" if is_mostly_crlf else b"\n"

    # Each list is in reverse, so that `pop` gives the ends of equal lines in their order.
    ends_by_line: dict[bytes, list[bytes]] = {}
    for line in reversed(current_lines):
        end = b"\r\n" if line.endswith(b"\r") else b"\n"
        ends_by_line.setdefault(line.removesuffix(b"\r"), []).append(end)

    *old_lines, last_line = old.replace(b"\r\n", b"\n").split(b"\n")
    pieces = []
    for line in old_lines:
        ends = ends_by_line.get(line)
        pieces.append(line + (ends.pop() if ends else usual_end))
    return b"".join(pieces) + last_line
