"""Seeded Markdown of any size, made of the words of our own docs, in which no stretch repeats."""

import json
import random
import re
from functools import cache

from tests.support import ROOT


@cache
def prose(size):
    docs = " ".join(path.read_text(encoding="utf-8") for path in sorted((ROOT / "docs").glob("*.md")))
    words, chance = re.findall(r"[A-Za-z]+[,.]?", docs), random.Random(1)

    def sentence(most):
        return " ".join(chance.choices(words, k=chance.randint(3, most)))

    parts, length = [], 0
    while length < size:
        items = "\n".join(f"- {sentence(12)}" for _ in range(3))
        parts.append(f"## {sentence(5)}\n\n{sentence(40)} {length}.\n\n{items}\n\n```\n{sentence(6)} → 🦩\n```\n\n")
        length += len(parts[-1])
    return "".join(parts)


def as_strings(form, size):
    """The longer lines of that Markdown, each as a quoted string in `form`."""
    lines = (line for line in prose(4 * size).splitlines() if len(line) > 80)
    entries, length = [], 0
    while length < size:
        entries.append(form.format(json.dumps(next(lines))))
        length += len(entries[-1])
    return "".join(entries)
