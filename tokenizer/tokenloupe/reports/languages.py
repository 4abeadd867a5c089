"""Measures what the same content costs in different languages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenloupe.engines.base import Engine
from tokenloupe.reports.statistics import TextStatistics, ratio, text_statistics
from tokenloupe.text.tokenized import IndexedText
from tokenloupe.text.unicode import pattern

# A language gets these labels above so many tokens per word.
EXPENSIVE = 2
DISADVANTAGED = 4
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"


class Sample(NamedTuple):
    language: str
    title: str
    text: str


# All but the English are model-translated.
SENTENCE: Sequence[Sample] = (
    Sample("en", "English", "The quick brown fox jumps over the lazy dog"),
    Sample("de", "German", "Der schnelle braune Fuchs springt über den faulen Hund"),
    Sample("fr", "French", "Le rapide renard brun saute par-dessus le chien paresseux"),
    Sample("es", "Spanish", "El rápido zorro marrón salta sobre el perro perezoso"),
    Sample("pt", "Portuguese", "A rápida raposa marrom salta sobre o cão preguiçoso"),
    Sample("fi", "Finnish", "Nopea ruskea kettu hyppää laiskan koiran yli"),
    Sample("tr", "Turkish", "Hızlı kahverengi tilki tembel köpeğin üzerinden atlar"),
    Sample("ru", "Russian", "Быстрая бурая лиса перепрыгивает через ленивую собаку"),
    Sample("ar", "Arabic", "الثعلب البني السريع يقفز فوق الكلب الكسول"),
    Sample("hi", "Hindi", "तेज़ भूरी लोमड़ी आलसी कुत्ते के ऊपर से कूदती है"),
    Sample("ta", "Tamil", "வேகமான பழுப்பு நரி சோம்பேறி நாயின் மேல் குதிக்கிறது"),
    Sample("am", "Amharic", "ፈጣኑ ቡናማ ቀበሮ በሰነፉ ውሻ ላይ ይዘላል"),
    Sample("ko", "Korean", "빠른 갈색 여우가 게으른 개를 뛰어넘는다"),
    Sample("ja", "Japanese", "素早い茶色の狐が怠け者の犬を飛び越える"),
    Sample("zh", "Chinese", "敏捷的棕色狐狸跳过那只懒狗"),
    Sample("th", "Thai", "สุนัขจิ้งจอกสีน้ำตาลที่ว่องไวกระโดดข้ามสุนัขขี้เกียจ"),
)


@dataclass(frozen=True)
class LanguageCost:
    language: str
    tokenizer: str
    text: str
    words: int
    tokens: int
    unknown: int | None
    tokens_per_word: float | None
    relative: float | None
    """The tokens as a multiple of the first sample's, under the same tokenizer."""
    label: str | None
    estimate: bool

    @property
    def has_spaces(self) -> bool:
        """If not, the count of words means little."""
        return not _is_unspaced(self.text[:20_000])


def language_costs(samples: Sequence[Sample], engines: Sequence[Engine]) -> list[list[LanguageCost]]:
    """Return a row for each sample, and in it a cell for each tokenizer."""
    rows = [[text_statistics(IndexedText(sample.text, engine)) for engine in engines] for sample in samples]
    return [
        [_cost(sample, engine, counted, first) for engine, counted, first in zip(engines, row, rows[0], strict=True)]
        for sample, row in zip(samples, rows, strict=True)
    ]


def _cost(sample: Sample, engine: Engine, counted: TextStatistics, first: TextStatistics) -> LanguageCost:
    return LanguageCost(
        language=sample.language,
        tokenizer=engine.name,
        text=sample.text,
        words=counted.words,
        tokens=counted.tokens,
        unknown=counted.unknown,
        tokens_per_word=counted.tokens_per_word,
        relative=ratio(counted.tokens, first.tokens),
        label=_label(sample.text, counted.tokens_per_word),
        estimate=engine.estimate,
    )


def _label(text: str, tokens_per_word: float | None) -> str | None:
    if tokens_per_word is None or tokens_per_word <= EXPENSIVE or _is_unspaced(text[:20_000]):
        return None
    return "structurally disadvantaged" if tokens_per_word > DISADVANTAGED else "expensive"


def _is_unspaced(text: str) -> bool:
    """Return whether much of a text is in a script without spaces, where tokens per word would mislead."""
    unspaced = len(pattern(f"[{UNSPACED_SCRIPTS}]").findall(text))
    letters = len(pattern(r"\p{L}").findall(text))
    return unspaced > letters / 4
