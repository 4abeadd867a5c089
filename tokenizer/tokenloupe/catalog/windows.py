"""The context windows of hosted models, and the gateways that serve them. `make models` renews the data."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

DATA_FILE = Path(__file__).with_name("models.json")
_RELEASE = re.compile(r"-(latest|preview|exp|\d{4}-\d\d-\d\d|\d\d-\d{2,4}|\d{3,8})$")
"""The ending that tells one release of a model from another."""


@cache
def _data() -> Any:
    return json.loads(DATA_FILE.read_bytes())


def is_gateway(name: str) -> bool:
    return name in _data()["gateways"]


def window_of(model: str) -> int | None:
    """Return the context window for a plain name. If that is not listed, it is tried without its date or the like."""
    by_hand = (row["window"] for row in _data()["by_hand"] if model in row["models"])
    if window := next(by_hand, None) or _data()["windows"].get(model):
        return int(window)
    release = _RELEASE.search(model)
    return window_of(model[: release.start()]) if release else None
