"""Puts the page together. Its content policy admits its own script and styles, by hash, and nothing else."""

import json
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from importlib.resources import files
from string import Template

from tokenloupe.engines.base import Engine
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.render.explorer.data import VIEWS, Subject, view_data
from tokenloupe_server.render.explorer.examples import EXAMPLES
from tokenloupe_server.render.records import Record

_WINDOWS_IN_A_FILE = 5
_SCRIPTS = ("chips.js", "views.js", "steps.js", "page.js")


def panel_page() -> str:
    return _page(None)


def file_page(title: str, text: IndexedText, load: Callable[[str], Engine]) -> str:
    """With every answer inside, under the key `example view start`."""
    answers: Record = {}
    sources = {"": text} | {str(n): IndexedText(example.text, text.engine) for n, example in enumerate(EXAMPLES)}
    for example, source in sources.items():
        for view in VIEWS:
            start: int | None = 0
            for window in range(_WINDOWS_IN_A_FILE):
                if start is None:
                    break
                data = answers[f"{example} {view} {start}"] = view_data(view, Subject(source, start, load))
                data["title"], start = title, data.get("next")
                if window == _WINDOWS_IN_A_FILE - 1:
                    data["next"] = None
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
