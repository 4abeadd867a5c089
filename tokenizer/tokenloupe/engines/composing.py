"""Maps offsets back from composed text (NFC), which is what Qwen's tokenizer reads."""

import unicodedata
from collections.abc import Iterator


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def original_offsets(text: str) -> list[int]:
    """Return, for each byte of the composed text and for its end, the offset of the byte that it came from."""
    offsets: list[int] = []
    start = 0
    for cluster in _clusters(text):
        size = len(cluster.encode())
        offsets += (start + min(at, size) for at in range(len(composed(cluster).encode())))
        start += size
    return [*offsets, start]


def _clusters(text: str) -> Iterator[str]:
    """Yield the shortest stretches that are composed independently of each other."""
    start = 0
    for at in range(1, len(text)):
        character = text[at]
        if unicodedata.combining(composed(character)[0]):
            continue
        before = text[start:at]
        if composed(before + character) == composed(before) + composed(character):
            yield before
            start = at
    yield text[start:]
