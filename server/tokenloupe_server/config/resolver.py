"""Keeps every layer of settings, and says which settings and which role a file has."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.config.layers import NO_SETTINGS, SettingsLayer, make_layer
from tokenloupe_server.config.project_file import project_file_in, read_project_file
from tokenloupe_server.config.resolved import FolderSettings, ResolvedSettings
from tokenloupe_server.files.listing import repository_root

_EDITOR = "editor settings"


class SettingsResolver:
    """The layers, of which the earlier wins: the editor's switch, the editor's settings, flags, the project file.

    Without `warn`, a mistake in settings is raised. With it, a mistake is told once, and the last good settings stay.
    """

    def __init__(self, folders: Sequence[Path], warn: Callable[[str], None] | None = None) -> None:
        self.folders = list(folders)
        """The editor's workspace folders, or the current folder."""
        self.is_trusted = True
        self.switched = NO_SETTINGS
        self.flags = NO_SETTINGS
        self.unsaved: dict[Path, SettingsLayer] = {}
        """The project files that a code action has changed in the editor, and that are not saved yet."""
        self._editor = NO_SETTINGS
        self._warn = warn
        self._last_good: dict[Path | str, SettingsLayer] = {}
        self._warnings: dict[Path | str, tuple[str, ...]] = {}
        self._folder_settings: dict[str | None, FolderSettings] = {}
        self._projects: dict[Path, SettingsLayer] = {}
        self._project_files: dict[Path, Path | None] = {}
        self._project_roots: dict[Path, Path] = {}
        self._skill_folders: dict[Path, bool] = {}

    @property
    def first_folder(self) -> Path | None:
        return self.folders[0] if self.folders else None

    def settings_for(self, path: Path | None) -> ResolvedSettings:
        """Return the settings of the file at an absolute path, or of text that is in no file."""
        # This is asked several times for each of thousands of files, and pathlib's own split is slow.
        folder_name, name = os.path.split(path) if path else (None, "")
        known = self._folder_settings
        if folder_name not in known:
            known[folder_name] = self._settings_in(path and path.parent)
        return known[folder_name].of_file(name)

    def check_settings_for(self, path: Path | None) -> ResolvedSettings:
        """Return the settings that `tokenloupe check` would use, which knows nothing of the editor."""
        folder = path and path.parent
        return FolderSettings(folder, [self.flags, self._project_layer(folder)]).of_file(path.name if path else "")

    def set_editor_settings(self, values: object) -> bool:
        """Replace the editor's settings, and return whether they were free of mistakes."""

        def read() -> SettingsLayer:
            from tokenloupe_server.config.parsing import parse_settings

            return make_layer(parse_settings(values, _EDITOR), _EDITOR, self.first_folder or Path())

        before = self._last_good.get(_EDITOR)
        self._editor = self._read_layer(_EDITOR, read)
        self._folder_settings = {}
        return self._last_good.get(_EDITOR) is not before

    def forget_files(self) -> None:
        """Forget what was worked out, so that changes on disk or in any layer take effect."""
        self._projects = {}
        self._folder_settings = {}
        self._project_files = {}
        self._project_roots = {}
        self._skill_folders = {}

    def project_file(self, folder: Path) -> Path | None:
        """Return the nearest project file, from `folder` upwards."""
        known = self._project_files
        passed = []
        found = None
        for candidate in (folder, *folder.parents) if folder not in known else (folder,):
            if candidate in known:
                found = known[candidate]
                break
            passed.append(candidate)
            if found := project_file_in(candidate):
                break
        known.update(dict.fromkeys(passed, found))
        return found

    def project_root(self, folder: Path) -> Path:
        """Return the root of the project that holds a folder: its repository, or else where its settings are."""
        known = self._project_roots
        if folder not in known:
            opened = self._folder_holding(folder)
            # The repository that the user has opened comes first, so that one nested in it is part of it.
            repository = (opened and repository_root(opened)) or repository_root(folder)
            project_file = self.project_file(folder)
            known[folder] = repository or (project_file and project_file.parent) or opened or Path(folder.anchor)
        return known[folder]

    def path_in_project(self, path: Path) -> PurePosixPath:
        """Return an absolute path as it is written from its project's root."""
        root = self.project_root(path.parent)
        return PurePosixPath(*path.parts[len(root.parts) :])

    def is_in_skill(self, path: Path) -> bool:
        """Return whether a folder above the file, within its project, holds a SKILL.md."""
        known, folder = self._skill_folders, path.parent
        if folder not in known:
            depth = len(folder.parts) - len(self.project_root(folder).parts)
            within_project = [folder, *folder.parents[:depth]]
            known[folder] = any(os.path.isfile(each / "SKILL.md") for each in within_project)
        return known[folder]

    def _folder_holding(self, path: Path) -> Path | None:
        return max((folder for folder in self.folders if path.is_relative_to(folder)), default=None)

    def _settings_in(self, folder: Path | None) -> FolderSettings:
        editor = self._editor
        # The editor's patterns start from whichever of its folders holds the file.
        if folder and (opened := self._folder_holding(folder)):
            editor = replace(editor, folder=opened)
        return FolderSettings(folder, [self.switched, editor, self.flags, self._project_layer(folder)])

    def _project_layer(self, folder: Path | None) -> SettingsLayer:
        folder = folder or self.first_folder
        file = folder and self.project_file(folder)
        if file is None:
            return NO_SETTINGS
        if unsaved := self.unsaved.get(file):
            return unsaved
        known = self._projects
        if file not in known:
            known[file] = self._read_layer(file, lambda: read_project_file(file, self.is_trusted))
        return known[file]

    def _read_layer(self, origin: Path | str, read: Callable[[], SettingsLayer]) -> SettingsLayer:
        if self._warn is None:
            return read()
        try:
            self._last_good[origin] = read()
            warnings = self._last_good[origin].notices
        except TokenloupeError as error:
            warnings = (str(error),)
        for warning in warnings:
            if warning not in self._warnings.get(origin, ()):
                self._warn(warning)
        self._warnings[origin] = warnings
        return self._last_good.get(origin, NO_SETTINGS)
