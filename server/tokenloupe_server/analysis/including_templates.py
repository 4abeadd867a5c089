"""Finds the templates whose limits a named file counts towards, as they include it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.analysis.includes import paths_looked_up_by
from tokenloupe_server.analysis.inputs import Messages
from tokenloupe_server.analysis.repositories import Checked, by_repository
from tokenloupe_server.analysis.roles import role_by_name
from tokenloupe_server.project.git import repository_root
from tokenloupe_server.project.listing import list_files
from tokenloupe_server.project.roles import Role, is_document
from tokenloupe_server.project.workspace import Workspace, home_folder
from tokenloupe_server.syntax.languages import Language, language_of


def limited_templates_including(workspace: Workspace, named: Sequence[Path], messages: Messages) -> list[Path]:
    """Return the templates with a limit in tokens that include a named file, or one in a named folder."""
    templates: list[Path] = []
    for checked in by_repository(workspace, [], named, messages):
        root = checked.repository.root
        if not checked.covers(root) and _is_project(workspace, root):
            templates += _templates_in(workspace, checked)
    return list(dict.fromkeys(templates))


def _is_project(workspace: Workspace, root: Path) -> bool:
    """Return whether a folder is a repository or has settings of its own. Any other may be the whole disk."""
    settings_file = workspace.settings.project_file(root)
    has_own_settings = settings_file is not None and settings_file.parent == root and root != home_folder()
    return has_own_settings or repository_root(root) == root


def _templates_in(workspace: Workspace, checked: Checked) -> Iterator[Path]:
    root = checked.repository.root
    for file_name in list_files(root).names:
        path = root / file_name
        if language_of(path) is not Language.PROSE or checked.covers(path):
            continue
        with suppress(TokenloupeError):  # a fault in a file that was not named is left to a check of that file
            limited_names = [name for name in workspace.names_of(path) if _has_limit_in_tokens(workspace, name)]
            if limited_names and any(map(checked.covers, paths_looked_up_by(workspace, path))):
                yield from limited_names


def _has_limit_in_tokens(workspace: Workspace, path: Path) -> bool:
    settings = workspace.settings.settings_for(path)
    if settings.is_excluded or (settings.budget.tokens is None and settings.growth is None):
        return False
    return settings.is_listed or is_document(path) or role_by_name(workspace, path, is_imported=False) is Role.PROMPT
