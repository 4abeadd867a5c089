"""What a Jinja template brings in with its literal `include` and `extends` tags."""

import os
from pathlib import Path
from typing import NamedTuple

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import NotCountedError, TokenloupeError
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.analysis.workspace import Workspace
from tokenloupe_server.formatting import clipped
from tokenloupe_server.syntax.includes import literal_includes
from tokenloupe_server.syntax.languages import Language

MOST_INCLUDES = 1000
"""How many includes of one template are followed, nested and repeated ones among them."""


class _Template(NamedTuple):
    tokens: int
    included: list[Path]


def included_tokens(workspace: Workspace, document: Document, left_out: list[str] | None = None) -> int | None:
    """Return the tokens of all that a template includes, or None if it has no literal include.

    A file counts each time that it is included, but never inside itself. One that is missing, unreadable or outside
    the project counts as nothing, and `left_out` gains a clause that says so. Raise NotCountedError past MOST_INCLUDES.
    """
    if document.path is None or document.file.language is not Language.PROSE:
        return None
    text = str(document.text)
    if not literal_includes(text):
        return None
    root = workspace.settings.project_root(document.path.parent)
    left_out = [] if left_out is None else left_out
    templates: dict[Path, _Template] = {}
    total = followed = 0
    # Each file still to count, with the files that it is being included in.
    pending = [(path, {_real(document.path)}) for path in _included_files(text, document.path, root, left_out)]
    while pending:
        checkpoint()
        path, includers = pending.pop()
        real_path = _real(path)
        if real_path in includers:
            left_out.append(f"{path.name} includes itself")
            continue
        followed += 1
        if followed > MOST_INCLUDES:
            raise _too_many()
        if path not in templates:
            templates[path] = _read(workspace, document, path, root, left_out)
        total += templates[path].tokens
        includers = includers | {real_path}
        pending += [(included, includers) for included in templates[path].included]
    return total


def _read(workspace: Workspace, document: Document, path: Path, root: Path, left_out: list[str]) -> _Template:
    try:
        text = workspace.read_text(path)
    except TokenloupeError as error:
        left_out.append(str(error))
        return _Template(0, [])
    return _Template(IndexedText(text, document.text.engine).count(), _included_files(text, path, root, left_out))


def _included_files(text: str, template: Path, root: Path, left_out: list[str]) -> list[Path]:
    """Return the file of each include that is found, in the template's folder or else in one above it."""
    includes = literal_includes(text)
    if len(includes) > MOST_INCLUDES:
        raise _too_many()
    folders = [folder for folder in template.parents if folder.is_relative_to(root)]
    files = []
    for include in includes:
        checkpoint()
        # To Jinja, a leading slash does not make a name absolute.
        tried = (Path(os.path.normpath(folder / name.lstrip("/"))) for name in include.names for folder in folders)
        found = next((path for path in tried if _is_file_in_project(path, root)), None)
        if found is not None:
            files.append(found)
        elif not include.is_optional:
            left_out.append(f"{clipped(include.names[0], 80)} is not found in the template's folder or above it")
    return files


def _is_file_in_project(path: Path, root: Path) -> bool:
    # Unlike Path.is_file, os.path.isfile does not raise on a name that is too long.
    return path.is_relative_to(root) and os.path.isfile(path) and _real(path).is_relative_to(_real(root))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _too_many() -> NotCountedError:
    return NotCountedError(f"it includes more than {MOST_INCLUDES:,} templates, counting nested and repeated ones")
