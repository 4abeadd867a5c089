"""The opaque-string rule finds UUIDs, hashes, base64 and very long URLs."""

import re
import string
from collections.abc import Iterator

from tokenloupe_server.formatting import amount
from tokenloupe_server.project.reading import LFS_POINTER
from tokenloupe_server.rules.base import Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import CODE_BLOCKS

_OPAQUE = re.compile(
    r"(?P<url>\bhttps?://[^\s\0<>\"')\]]++)"
    r"|(?P<uuid>\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b)"
    r"|(?P<run>(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{32,}+={0,2})"
)
_HEXADECIMAL = re.compile("(?:0x)?[0-9a-fA-F]+")
_RUN_OF_ONE_KIND = re.compile("[a-z]+|[A-Z]+|[0-9]+")
_LONG_URL = 150
_LONG_ADDRESS = re.compile(r"://\S{140}")
_RUN_CHARACTERS = f"{string.ascii_letters}{string.digits}+/-".encode()
_RUN_CHARACTERS_TO_X = bytes.maketrans(_RUN_CHARACTERS, b"x" * len(_RUN_CHARACTERS))


def find(passage: Passage) -> Iterator[Problem]:
    engine, text = passage.engine, passage.unfenced_text
    if engine.family == "baseline" or text.startswith(LFS_POINTER) or not _may_hold_one(text):
        return
    for found in _OPAQUE.finditer(text):
        name = _name(found)
        region = passage.region_at(found.start()) if name else None
        if region is not None and region.kind not in CODE_BLOCKS:
            cost = amount(engine.size(found[0]), estimate=engine.estimate)
            yield Problem(*found.span(), f"This {name} costs {cost}. A short label may serve the model as well.")


def _may_hold_one(text: str) -> bool:
    """Return whether the text has a long URL, or a long run of the characters of hashes, UUIDs and base64."""
    return b"x" * 32 in text.encode().translate(_RUN_CHARACTERS_TO_X) or _LONG_ADDRESS.search(text) is not None


def _name(found: re.Match[str]) -> str | None:
    """Return what kind of opaque string this is, or None if it is not one."""
    text = found[0]
    if found["url"]:
        return "URL" if len(text) >= _LONG_URL else None
    if found["uuid"]:
        return "UUID"
    if _HEXADECIMAL.fullmatch(text):
        return "hash" if len(set(text)) > 8 and not text.isdigit() else None
    # Paths and long names change between letter case and digits far less often than base64 does.
    sample = text[:200]
    changes_a_character = len(_RUN_OF_ONE_KIND.findall(sample)) / len(sample)
    return "base64 text" if changes_a_character > 0.4 else None


RULE = PassageRule(
    name="opaque-string",
    severity="hint",
    finds="UUIDs, hashes, base64 text, and URLs of 150 characters or more, outside code blocks.",
    why="They cost about one token for every two characters. A short label often serves the model as well.",
    example=Example(
        "Answer about order 3f2b8c1e-9d4a-4e7b-a1c6-5b8d2e9f0a73.\n",
        "The UUID costs more tokens than the rest of the sentence.",
    ),
    find=find,
)
