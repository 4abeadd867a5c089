"""The opaque-string rule finds UUIDs, hashes, base64 and very long URLs."""

import re
from collections.abc import Iterator

from tokenloupe_server.formatting import amount
from tokenloupe_server.rules.base import Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import RegionKind

_OPAQUE = re.compile(
    r"(?P<url>\bhttps?://[^\s<>\"')\]]++)"
    r"|(?P<uuid>\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b)"
    r"|(?P<run>(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{32,}+={0,2})"
)
_LONG_URL = 150


def find(passage: Passage) -> Iterator[Problem]:
    engine = passage.engine
    kinds = (RegionKind.PARAGRAPH, RegionKind.NESTED_PARAGRAPH, RegionKind.HEADING, RegionKind.TABLE)
    for region in passage.regions_of(*kinds) if engine.family != "baseline" else ():
        for found in _OPAQUE.finditer(passage.text, region.start, region.end):
            if name := _name(found):
                cost = amount(engine.size(found[0]), estimate=engine.estimate)
                yield Problem(*found.span(), f"This {name} costs {cost}. A short label may serve the model as well.")


def _name(found: re.Match[str]) -> str | None:
    text = found[0]
    if found["url"]:
        return "URL" if len(text) >= _LONG_URL else None
    if found["uuid"]:
        return "UUID"
    if re.fullmatch("(?:0x)?[0-9a-fA-F]+", text):
        return "hash" if len(set(text)) > 8 and not text.isdigit() else None
    # Paths and long names change between letter case and digits far less often than base64 does.
    changes = len(re.findall("[a-z]+|[A-Z]+|[0-9]+", text[:200]))
    return "base64 text" if 5 * changes > 2 * len(text[:200]) else None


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
