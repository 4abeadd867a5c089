"""Puts the page together. Its content policy admits its own script and styles, by hash, and nothing else."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from tokenloupe_server.render.explorer.data import view_data
from tokenloupe_server.render.explorer.examples import EXAMPLES
from tokenloupe_server.render.records import Record

if TYPE_CHECKING:
    from tokenloupe_server.analysis import View

_SCRIPTS = ("elements.js", "chips.js", "views.js", "steps.js", "context.js", "page.js")


def panel_page() -> str:
    """Return the page with no answers inside, for an editor that it can ask."""
    return _page(None)


def file_page(title: str, views_by_text: Sequence[Sequence[View]]) -> str:
    """Return the page with every answer inside: those for the user's text, and then those for each example."""
    answers: Record = {}
    for example, views in zip(["", *range(len(EXAMPLES))], views_by_text, strict=True):
        for view in views:
            data = view_data(view) | {"title": title}
            answers[f"{example} {view.name} {data.get('start', 0)}"] = data
    for key, data in answers.items():
        if data.get("next") is not None and f"{key.rpartition(' ')[0]} {data['next']}" not in answers:
            data |= {"next": None, "isCutShort": True}
    return _page(answers)


def _page(answers: Record | None) -> str:
    folder = files(__package__)
    style = (folder / "page.css").read_text(encoding="utf-8")
    script = "\n".join((folder / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    data = json.dumps({"examples": [example._asdict() for example in EXAMPLES], "answers": answers})
    return Template((folder / "page.html").read_text(encoding="utf-8")).substitute(
        style=style,
        script=script,
        style_hash=_digest(style),
        script_hash=_digest(script),
        data=data.replace("<", "\\u003c"),  # so that no text can close the element
    )


def _digest(source: str) -> str:
    return b64encode(sha256(source.encode()).digest()).decode()
