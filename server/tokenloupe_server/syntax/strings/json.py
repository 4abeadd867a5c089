"""JSON's strings.

None crosses a line, so a pattern finds them in any part of a file, however unfinished the rest is. A syntax tree
would have to be built from the start of the file at every key.
"""

import json
import re
from collections.abc import Iterator

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.syntax.strings.literal import SURROGATE_PAIR, Literal, unescape

_STRING = re.compile(r'//[^\r\n]*|"(?P<body>(?:[^"\\\r\n]++|\\[^\r\n])*+)(?P<closed>")?(?P<is_key>[ \t]*:)?')
_ESCAPE = re.compile(rf'{SURROGATE_PAIR}|\\(?:u[0-9a-fA-F]{{4}}|["\\/bfnrt])')


def literals(source: str, shortest: int, start: int = 0, end: int | None = None) -> Iterator[Literal]:
    for found in _STRING.finditer(source, start, len(source) if end is None else end):
        checkpoint()
        if found["closed"] and not found["is_key"] and len(found["body"]) >= shortest:
            pieces = unescape(source, *found.span("body"), _ESCAPE, lambda escape: json.loads(f'"{escape}"'))
            yield Literal(found.start(), found.end(), pieces)
