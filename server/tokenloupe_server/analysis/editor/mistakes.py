"""What is wrong with the project files that hold for an editor's documents."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.project.settings.project_file import line_of_mistake
from tokenloupe_server.project.workspace import Workspace


class SettingsMistake(NamedTuple):
    line: int
    """From 0."""
    problem: str


def settings_problems(workspace: Workspace, folders: Iterable[Path]) -> tuple[dict[Path, SettingsMistake], list[str]]:
    """Return the mistake in each project file of some folders, and notices of the settings that are ignored."""
    settings = workspace.settings
    mistakes = {}
    notices: list[str] = []
    for file in dict.fromkeys(filter(None, map(settings.project_file, folders))):
        layer = settings.project_layer(file)
        notices += layer.notices
        if layer.mistake:
            line = 0
            with suppress(TokenloupeError):  # the mistake may be that the file cannot be read
                line = line_of_mistake(settings.read(file).text, layer.mistake)
            mistakes[file] = SettingsMistake(line, layer.mistake.problem)
    return mistakes, notices
