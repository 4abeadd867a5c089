"""The JSON that the command line and the server's commands both give. Every field here is a promise."""

from dataclasses import asdict
from typing import Any

from tokenloupe.engines.base import Engine
from tokenloupe.reports.statistics import TextStatistics
from tokenloupe.reports.tracing import TextTrace

Record = dict[str, Any]


def flagged(estimate: bool) -> Record:
    return {"estimate": True} if estimate else {}


def file_record(path: str, counted: TextStatistics, engine: Engine) -> Record:
    return {"path": path, **asdict(counted), **flagged(engine.estimate)}


def trace_record(traced: TextTrace) -> Record:
    words = [
        {"text": word.text, "ids": word.ids, "steps": [asdict(step) for step in word.steps]}
        | ({"note": word.note} if word.note else {})
        for word in traced.words
    ]
    return {"tokenizer": traced.tokenizer, "family": traced.family, "normalized": traced.normalized, "words": words}
