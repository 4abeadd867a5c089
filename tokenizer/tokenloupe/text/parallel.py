"""Counts a large text on every core, without building an index."""

from tokenloupe.cancellation import checkpoint
from tokenloupe.cores import usable_cores
from tokenloupe.engines.base import Engine
from tokenloupe.text.tokenized import TokenizedText
from tokenloupe.text.unicode import clean

PART_SIZE = 32_768
MUCH_TEXT = 200_000


def count_in_parallel(text: str, engine: Engine) -> int:
    """Return the total that TokenizedText gives."""
    if engine.estimate:
        # An estimate may depend on where the text is cut, and ctok holds the GIL in any case.
        return TokenizedText(text, engine).count()
    if len(text) > MUCH_TEXT:
        engine.prepare_for_much_text()
    parts = list(engine.cuts.split(text, PART_SIZE))

    def count_part(number: int) -> int:
        checkpoint()
        engine.refuse_if_too_long(parts[number])
        return engine.size(clean(parts[number]), continued=number > 0)

    cores = usable_cores() if len(parts) > 1 else 1
    if cores == 1:
        return sum(map(count_part, range(len(parts))))

    from concurrent.futures import ThreadPoolExecutor

    # A Rust regex keeps a cache for the first thread that uses it. If that is one of the pool, it slows the others.
    total = count_part(0)
    # Threads are enough, because the tokenizer libraries release the GIL.
    threads = ThreadPoolExecutor(cores)
    try:
        for tokens in threads.map(count_part, range(1, len(parts))):
            checkpoint()
            total += tokens
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    return total
