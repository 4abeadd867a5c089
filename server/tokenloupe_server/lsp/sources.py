"""The editor's sources of settings, in order: the switch command, the editor's own, and project files."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.config.project_file import find_project_file, read_project_file
from tokenloupe_server.config.resolved import ResolvedSettings, profile_for
from tokenloupe_server.config.settings import Settings, parse_settings

_EDITOR = "editor settings"
_NOT_SETTINGS = ("trusted", "trace")


class SettingsResolver:
    """A mistake is told once, and the last good settings of that source stay."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self.roots: list[Path] = []
        self.trusted = True
        self.switched = Settings()
        self._tell = tell
        self._at_start: dict[str, Any] = {}
        self._last_good: dict[object, Settings] = {}
        self._told: dict[object, tuple[str, ...]] = {}
        self._project_files: dict[Path, Path | None] = {}
        self._projects: dict[Path, Settings] = {}

    @property
    def root(self) -> Path | None:
        return self.roots[0] if self.roots else None

    def start(self, roots: list[Path], options: object) -> None:
        self.roots, self._at_start = roots, options if isinstance(options, dict) else {}
        self.trusted = self._at_start.get("trusted") is not False
        self.set_editor_settings({})
        if _EDITOR not in self._last_good:
            self._at_start = {}  # they cannot be corrected, and would spoil all later settings

    def set_editor_settings(self, section: object) -> None:
        """A key that the section leaves out keeps the value that it had at the start; a null clears it."""
        given = self._at_start | (section if isinstance(section, dict) else {})
        values = {key: value for key, value in given.items() if key not in _NOT_SETTINGS}
        self._read(_EDITOR, lambda: parse_settings(values, _EDITOR, self.root or Path()))

    def forget_project_files(self) -> None:
        self._project_files.clear()
        self._projects.clear()

    def profile(self, path: Path | None) -> ResolvedSettings:
        editor = self._last_good.get(_EDITOR, Settings())
        # The editor's patterns start from whichever of its folders holds the file.
        if holders := [root for root in self.roots if path and path.is_relative_to(root)]:
            editor = replace(editor, folder=max(holders))
        return profile_for(path, [self.switched, editor, *self._project(path)])

    def check_profile(self, path: Path | None) -> ResolvedSettings:
        """What `tokenloupe check` would use."""
        return profile_for(path, self._project(path))

    def _project(self, path: Path | None) -> list[Settings]:
        folder = path.parent if path else self.root
        file = folder and find_project_file(folder, self._project_files)
        if file and file not in self._projects:
            self._projects[file] = self._read(file, lambda: read_project_file(file, self.trusted))
        return [self._projects[file]] if file else []

    def _read(self, source: object, read: Callable[[], Settings]) -> Settings:
        try:
            self._last_good[source] = read()
            messages = self._last_good[source].notices
        except TokenloupeError as error:
            messages = (str(error),)
        for message in messages:
            if message not in self._told.get(source, ()):
                self._tell(message)
        self._told[source] = messages
        return self._last_good.get(source, Settings())
