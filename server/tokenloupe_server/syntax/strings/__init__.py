"""Finds the strings in code and data that read as prompts, and decodes them to what would be sent."""

import re
from collections.abc import Iterator

from tokenloupe.cancellation import checkpoint
from tokenloupe.reports.languages import UNSPACED_SCRIPTS
from tokenloupe.text.unicode import pattern
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import javascript, json, notebook, python, yaml
from tokenloupe_server.syntax.strings.literal import Literal

SHORTEST = 40
_SAMPLE = 2000
_NAME = re.compile(r"""(\w+)["']?\s*[=:][\s(]*\Z""")
_PROMPT_NAME = re.compile("prompt|system|instruction|content", re.IGNORECASE)


def find_literals(source: str, kind: Language, shortest: int = 0) -> Iterator[Literal]:
    """Every string value, in order. One whose source is shorter than `shortest` may be left out."""
    match kind:
        case Language.JSON:
            return json.literals(source, shortest)
        case Language.YAML:
            return yaml.literals(source, shortest)
        case Language.PYTHON:
            return python.literals(source, shortest)
        case Language.NOTEBOOK:
            return notebook.literals(source, shortest)
        case _:
            return javascript.literals(source, kind, shortest)


def find_prompts(source: str, kind: Language, base: int = 0) -> list[Literal]:
    """`base` is where `source` starts in its file."""
    prompts = []
    for literal in find_literals(source, kind, SHORTEST):
        checkpoint()
        if len(literal.text) >= SHORTEST and _reads_as_text(literal.text[:_SAMPLE]):
            named = _NAME.search(source[max(0, literal.start - 80) : literal.start])
            literal.name = named[1] if named else None
            literal.is_prompt = bool(named and _PROMPT_NAME.search(named[1]))
            prompts.append(literal.moved(base))
    return prompts


def _reads_as_text(text: str) -> bool:
    """Unlike a URL, a hash or a pattern, it has several plain words and is largely made of letters."""
    parts = text.split()
    letters = sum(map(len, pattern(r"[\p{L}\p{M}]+").findall(text)))
    if 5 * letters < 2 * sum(map(len, parts)):
        return False
    words = pattern(r"(?<!\S)\p{P}*+[\p{L}\p{M}'’\u200c\u200d]++\p{P}*+(?!\S)").findall(text)
    return len(words) >= 3 or len(pattern(f"[{UNSPACED_SCRIPTS}]").findall(text)) >= 10
