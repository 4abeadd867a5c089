"""The indented-json rule finds pretty-printed JSON in a code fence."""

import json
import re
from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import RegionKind

_CANDIDATE = re.compile(r"[\r\n][ \t]*+(?:`{3,}+|~{3,}+)[ \t]*+(?i:json\w?)?[ \t]*+[\r\n]\s*+(?=[{\[])")
_OPENING_FENCE = re.compile(r"\s*+(?:`{3,}|~{3,})\s*+(?:json\w?)?\s*+", re.IGNORECASE)
_CLOSING_FENCE = re.compile(r"[\r\n][ \t]*+(?:```|~~~)")
_INDENTED_LINE = re.compile(r"[\r\n][ \t]")
_STRING_OR_SPACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|(?P<space>\s+)')
_FEWEST_LINES = 5


def find(passage: Passage) -> Iterator[Problem]:
    text = passage.text
    if not _may_hold_json("\n" + text):
        return
    for fence in passage.regions_of(RegionKind.FENCE):
        lines = passage.lines_of(fence)
        if len(lines) < _FEWEST_LINES or not _OPENING_FENCE.fullmatch(text, *lines[0]):
            continue
        start, end = lines[1][0], lines[-2][1]
        body = text[start:end]
        if _INDENTED_LINE.search(body) and _is_json(body):
            first_indentation = len(body) - len(body.lstrip())
            matches = _STRING_OR_SPACE.finditer(text, start + first_indentation, end)
            edits = [Edit(found.start(), found.end(), "") for found in matches if found["space"]]
            yield Problem(*lines[0], "This JSON is indented; the model can read it on one line.", edits)


def _may_hold_json(text: str) -> bool:
    """Return whether JSON follows some fence. Many examples only look like JSON, and need no parse of the Markdown."""
    for candidate in _CANDIDATE.finditer(text):
        closing = _CLOSING_FENCE.search(text, candidate.end())
        if closing is None or _is_json(text[candidate.end() : closing.start()]):
            return True
    return False


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


RULE = PassageRule(
    name="indented-json",
    severity="hint",
    finds="Pretty-printed JSON in a code fence, where one line would save 6 tokens or more.",
    why="Line ends and indentation cost tokens, and a model can read JSON without them.",
    example=Example(
        '```json\n{\n  "name": "Ada",\n  "tags": [\n    "a",\n    "b"\n  ]\n}\n```\n',
        'The fix gives `{"name":"Ada","tags":["a","b"]}`.',
    ),
    fix_safety="Only offered in the editor. A model tends to answer in the layout of its examples, and that may be "
    "what you want.",
    find=find,
    fix_title="Put the JSON on one line",
    least_saving=6,
)
