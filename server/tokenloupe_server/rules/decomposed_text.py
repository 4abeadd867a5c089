"""The decomposed-text rule finds accents and Hangul that are stored as separate parts."""

import unicodedata
from collections.abc import Iterator

from tokenloupe.text.unicode import pattern
from tokenloupe_server.rules.base import Edit, Problem
from tokenloupe_server.rules.passages import Passage
from tokenloupe_server.rules.rule import Example, PassageRule

# Normalizing takes quadratic time in a run of marks, and no spelling needs a long one.
_CLUSTER = r"\p{L}[\p{M}\u1160-\u11ff]{1,30}+(?!\p{M})"


def find(passage: Passage) -> Iterator[Problem]:
    if passage.text.isascii() or unicodedata.is_normalized("NFC", passage.text):
        return
    for region in passage.regions:
        edits = []
        for cluster in pattern(_CLUSTER).finditer(passage.plain_prose, region.start, region.end):
            composed = unicodedata.normalize("NFC", cluster[0])
            if len(composed) < len(cluster[0]):
                edits.append(Edit(cluster.start(), cluster.end(), composed))
        if edits:
            message = f"Letters such as {edits[0].new} are stored here in several parts."
            yield Problem(edits[0].start, edits[-1].end, message, edits)


RULE = PassageRule(
    name="decomposed-text",
    severity="information",
    finds="Accented letters or Hangul stored as separate parts, as in text copied from macOS file names and some PDFs.",
    why="The composed form (NFC) looks the same, and it is the form that vocabularies were trained on. The "
    "separate parts take more tokens.",
    example=Example(
        "Describe the cre\u0300me bru\u0302le\u0301e.\n",
        "The fix gives “crème brûlée”, with one character for each letter.",
    ),
    fix_safety="Safe. It composes the letters, and only in plain prose: never in a path, a link or a heading.",
    find=find,
    fix_title="Compose the letters (NFC)",
    fix_is_safe=True,
)
