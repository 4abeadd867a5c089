"""Texts to start from."""

from typing import NamedTuple


class Example(NamedTuple):
    title: str
    view: str
    text: str


_ENGLISH = (
    "A language model never reads letters or words. It reads tokens: pieces of text that were common enough, "
    "when its vocabulary was made, to earn a number of their own."
)

EXAMPLES = (
    Example("English prose", "tokens", _ENGLISH),
    Example(
        "The same in German (model-translated)",
        "tokens",
        "Ein Sprachmodell liest nie Buchstaben oder Wörter. Es liest Token: Textstücke, die bei der Erstellung "
        "seines Vokabulars häufig genug waren, um eine eigene Nummer zu erhalten.",
    ),
    Example(
        "Rare and long words",
        "compare",
        "antidisestablishmentarianism otorhinolaryngologist Rindfleischetikettierung Llanfairpwllgwyngyll 🦩",
    ),
    Example("Digits and dates", "compare", "7 42 1234 1234567 3.14159 1,000,000 2026-12-25 25/12/2026 09:41:07"),
    Example("A small vocabulary", "vocabulary", _ENGLISH),
)
