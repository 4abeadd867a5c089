"""The indented-json rule finds pretty-printed JSON in a code fence."""

import json
import re
from collections.abc import Iterator

from tokenloupe_server.rules.base import Edit, Passage, Problem
from tokenloupe_server.rules.rule import Example, PassageRule
from tokenloupe_server.syntax.markdown import RegionKind

_OPENING = re.compile(r"\s*(?:`{3,}|~{3,})\s*(?:json\w?)?\s*", re.IGNORECASE)
_SPACE_OUTSIDE_STRINGS = re.compile(r'"(?:[^"\\]++|\\.)*+"|(\s+)')


def find(passage: Passage) -> Iterator[Problem]:
    text = passage.text
    for fence in passage.regions_of(RegionKind.FENCE):
        lines = passage.lines_of(fence)
        if len(lines) < 5 or not _OPENING.fullmatch(text, *lines[0]):
            continue
        body = text[lines[1][0] : lines[-2][1]]
        start = lines[1][0] + len(body) - len(body.lstrip())
        if _is_json(body) and re.search(r"[\r\n][ \t]", body):
            spaces = _SPACE_OUTSIDE_STRINGS.finditer(text, start, lines[-2][1])
            edits = [Edit(*space.span(), "") for space in spaces if space[1]]
            yield Problem(*lines[0], "This JSON is indented; the model can read it on one line.", edits)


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
