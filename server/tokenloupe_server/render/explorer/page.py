"""Puts the page together. Its content policy admits its own script and styles, by hash, and nothing else."""

import json
from base64 import b64encode
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from string import Template

from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.explorer import ExploredText, explore_example, explore_from
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.render.explorer.data import VIEWS, view_data
from tokenloupe_server.render.explorer.examples import EXAMPLES
from tokenloupe_server.render.records import Record

_WINDOWS_IN_A_FILE = 5
_SCRIPTS = ("elements.js", "chips.js", "views.js", "steps.js", "context.js", "page.js")


def panel_page() -> str:
    """Return the page with no answers inside, for an editor that it can ask."""
    return _page(None)


def file_page(title: str, workspace: Workspace, document: Document) -> str:
    """Return the page with every answer inside, each under the key `example view start`."""
    texts = {"": explore_from(workspace, document, None, 0)}
    for number, example in enumerate(EXAMPLES):
        texts[str(number)] = explore_example(workspace, document, example.text)
    answers: Record = {}
    for example_key, explored in texts.items():
        for view in VIEWS:
            for start, data in _windows(view, explored):
                answers[f"{example_key} {view} {start}"] = data | {"title": title}
    return _page(answers)


def _windows(view: str, explored: ExploredText) -> list[tuple[int, Record]]:
    """Return the first windows of a view, each with the character at which it starts."""
    start = 0
    data = view_data(view, explored)
    windows = [(start, data)]
    while data.get("next") is not None and len(windows) < _WINDOWS_IN_A_FILE:
        previous = start
        start = data["next"]
        # A file can only go back to a window that it holds.
        data = view_data(view, replace(explored, start=start)) | {"previous": previous}
        windows.append((start, data))
    data["next"] = None
    return windows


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
