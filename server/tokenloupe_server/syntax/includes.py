"""Finds the templates that a Jinja template brings in by a literal name."""

import re
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint

_STRING = r"""(?:"[^"\\]*+"|'[^'\\]*+')"""
_LIST = rf"[\[(]\s*+{_STRING}(?:\s*+,\s*+{_STRING})*+\s*+,?\s*+[\])]"
_INCLUDE = re.compile(
    rf"\{{%[-+]?\s*+(?:include|extends)\s*+(?P<names>{_STRING}|{_LIST})"
    r"(?P<optional>\s*+ignore\s++missing)?(?:\s*+with(?:out)?\s++context)?\s*+[-+]?%\}"
)
_OPENING = re.compile(r"\{%[-+]?\s*+raw\s*+[-+]?%\}|\{[#%{]")
_END_OF_RAW = re.compile(r"\{%[-+]?\s*+endraw\s*+[-+]?%\}")
_QUOTED = r""""(?:[^"\\\r\n]|\\.){0,1000}+"|'(?:[^'\\\r\n]|\\.){0,1000}+'"""
_REST_OF_TAG = {
    "{#": re.compile(r".*?#\}", re.DOTALL),
    "{%": re.compile(rf"(?>{_QUOTED}|.)*?%\}}", re.DOTALL),
    "{{": re.compile(rf"(?>{_QUOTED}|.)*?\}}\}}", re.DOTALL),
}


class Include(NamedTuple):
    """An `include` or `extends` tag."""

    start: int
    end: int
    names: tuple[str, ...]
    """The names that Jinja tries, in order. The first that exists is used."""
    is_optional: bool
    """Whether the tag says `ignore missing`."""


def literal_includes(text: str) -> list[Include]:
    """Return the includes whose names are written out. Those in comments and raw blocks are left out."""
    includes: list[Include] = []
    if "{%" not in text:
        return includes
    position = 0
    while opening := _OPENING.search(text, position):
        checkpoint()
        if include := _INCLUDE.match(text, opening.start()):
            names = tuple(quoted[1:-1] for quoted in re.findall(_STRING, include["names"]))
            includes.append(Include(include.start(), include.end(), names, bool(include["optional"])))
        if opening[0] in _REST_OF_TAG:
            closing = _REST_OF_TAG[opening[0]].match(text, opening.end())
        else:
            closing = _END_OF_RAW.search(text, opening.end())
        if closing is None:
            break  # Jinja reads the rest as part of the unclosed tag
        position = closing.end()
    return includes
