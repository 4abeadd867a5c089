"""Learns a vocabulary from the user's texts, and saves it."""

from collections.abc import Iterable
from pathlib import Path

from tokenloupe.engines.training import LearnedMerge, train
from tokenloupe.text.unicode import clean
from tokenloupe_server.files.writing import write_file


def train_and_save(texts: Iterable[str], merges: int, output: Path, show_progress: bool) -> list[LearnedMerge]:
    """Write a byte-level BPE as a tokenizer.json, and return its first merges."""
    trained = train(map(clean, texts), merges, show_progress)
    write_file(output, trained.tokenizer_json.encode())
    return trained.first_merges
