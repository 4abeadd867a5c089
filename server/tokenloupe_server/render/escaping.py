"""Shows users' text as text."""

import re
import unicodedata

_MARKS = {" ": "␣", "\n": "↵", "\t": "⇥", "\x7f": "␡"}
_NOT_PLAIN = re.compile(r"[^!-~]")
_ACTS_ON_A_TERMINAL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~#!$:@.]")


def visible(piece: str) -> str:
    """Return a piece with a mark for each space and for whatever else has no shape. An empty piece is ∅."""
    return _NOT_PLAIN.sub(lambda found: _mark(found[0]), piece) or "∅"


def printable(text: str, keep: str = "") -> str:
    """Return a text with a mark for each character that could move the cursor or reorder a line."""
    marked = _ACTS_ON_A_TERMINAL.sub(lambda found: found[0] if found[0] in keep else _mark(found[0]), text)
    return marked.replace("##[", "##\u2060[")  # GitHub Actions finds a command of this form anywhere in a line


def markdown_text(text: str) -> str:
    """Return a text in which nothing is read as Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", text)


def markdown_code(text: str) -> str:
    """Return a text as inline code, where that is safe."""
    # Renderers disagree on a pipe inside code in a table, and a backtick would end the code.
    return markdown_text(text) if re.search(r"[|`]", text) or not text else f"`{text}`"


def _mark(character: str) -> str:
    if character in _MARKS:
        return _MARKS[character]
    if character < " ":
        return chr(0x2400 + ord(character))
    is_blank = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zs", "Zl", "Zp") or character == "\ufe0f"
    return f"‹U+{ord(character):04X}›" if is_blank else character
