"""The JSON that the command line and the server's commands both give. Every field here is a promise."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from tokenloupe.reports.statistics import TextStatistics

if TYPE_CHECKING:
    from tokenloupe.reports.tracing import TextTrace, WordTrace
    from tokenloupe_server.analysis import OfferedTokenizer

Record = dict[str, Any]
"""A JSON object."""


def estimate_field(estimate: bool) -> Record:
    """Return the field that marks an estimate. An exact figure has none."""
    return {"estimate": True} if estimate else {}


def file_record(path: str, counted: TextStatistics, estimate: bool) -> Record:
    """Return the object of one of `count`'s files."""
    return {"path": path, **asdict(counted), **estimate_field(estimate)}


def trace_record(traced: "TextTrace") -> Record:
    """Return the object of `trace`."""
    words = list(map(_word_record, traced.words))
    return {"tokenizer": traced.tokenizer, "family": traced.family, "normalized": traced.normalized, "words": words}


def _word_record(word: "WordTrace") -> Record:
    record = {"text": word.text, "ids": word.ids, "steps": [asdict(step) for step in word.steps]}
    if word.note:
        record["note"] = word.note
    return record


def tokenizer_record(tokenizer: "OfferedTokenizer") -> Record:
    """Return one of the objects of `tokenizers`."""
    status = f"needs {tokenizer.needs}" if tokenizer.needs else "ready"
    return {key: getattr(tokenizer, key) for key in ("name", "aliases", "family", "about")} | {"status": status}
