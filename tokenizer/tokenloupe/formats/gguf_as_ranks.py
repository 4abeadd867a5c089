"""Opens a GGUF's vocabulary with tiktoken, which loads in a third of the time, if it was made from a rank file."""

from tokenloupe.engines import byte_level
from tokenloupe.engines.base import Engine
from tokenloupe.engines.tiktoken_bpe import BYTE_COUNT, TiktokenEngine
from tokenloupe.formats.gguf_metadata import Metadata
from tokenloupe.formats.gguf_splits import LLAMA3, Split
from tokenloupe.formats.gguf_vocabulary import Vocabulary
from tokenloupe.text.cuts import PUNCTUATION, SPACES, Cuts


def open_as_ranks(metadata: Metadata, vocabulary: Vocabulary, split: Split, special: bool) -> Engine | None:
    """Return None unless the vocabulary is like Llama 3's: the bytes, then what each merge makes, then the markers."""
    if split.patterns != (LLAMA3,) or not split.takes_whole_words:
        return None
    made = list(dict.fromkeys([merge.replace(" ", "", 1) for merge in metadata.get_merges()]))
    count = BYTE_COUNT + len(made)
    entries, markers = vocabulary.entries, vocabulary.markers
    has_every_byte = set(entries[:BYTE_COUNT]) == set(byte_level.spelling(bytes(range(BYTE_COUNT))))
    marker_ids = [marker.id for marker in markers]
    if not has_every_byte or entries[BYTE_COUNT:count] != made or marker_ids != list(range(count, len(entries))):
        return None
    engine = TiktokenEngine(metadata.name, list(map(byte_level.raw, entries[:count])), LLAMA3, markers, special, None)
    engine.cuts = Cuts(SPACES + PUNCTUATION, [marker.text for marker in markers])
    return engine
