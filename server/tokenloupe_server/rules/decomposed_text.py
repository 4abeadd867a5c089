"""decomposed-text: accents or Hangul stored as separate parts, as macOS file names and some PDFs have them.

It looks the same composed (NFC), which is the form that vocabularies were trained on.
"""

import unicodedata
from collections.abc import Iterator

from tokenloupe.text.unicode import pattern
from tokenloupe_server.rules.base import Edit, Passage, Problem, Rule

# Normalizing takes quadratic time in a run of marks, and no spelling needs a long one.
_CLUSTER = r"\p{L}[\p{M}\u1160-\u11ff]{1,30}+(?!\p{M})"


def find(passage: Passage) -> Iterator[Problem]:
    for region in () if passage.prose.isascii() else passage.regions:
        clusters = pattern(_CLUSTER).finditer(passage.prose, region.start, region.end)
        composed = (Edit(*cluster.span(), unicodedata.normalize("NFC", cluster[0])) for cluster in clusters)
        if edits := [edit for edit in composed if len(edit.new) < edit.end - edit.start]:
            message = f"Letters such as {edits[0].new} are stored here in several parts."
            yield Problem(edits[0].start, edits[-1].end, message, edits)


RULE = Rule("decomposed-text", "information", find, fix="Compose the letters (NFC)", safe=True)
