"""Gives agents the files of a git revision."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tokenloupe_server.agents.disk_tree import DiskTree, as_unreadable
from tokenloupe_server.agents.repository import EntryKind
from tokenloupe_server.files.history import Revision


@dataclass(frozen=True)
class RevisionTree:
    """The files as they were at a revision. What git knows nothing of, such as an ignored file, is as it is now."""

    revision: Revision
    disk: DiskTree

    def entries(self, folder: Path) -> dict[str, EntryKind]:
        """Return what a folder held."""
        now = self.disk.entries(folder)
        if not folder.is_relative_to(self.revision.root) or self._is_in_nested_repository(folder):
            return now
        then = self._entries.get(folder, {})
        unknown = {name: kind for name, kind in now.items() if name not in then}
        # A folder that is new may still hold ignored files, and its other files are left out in turn.
        kept = {
            name: kind
            for name, kind in unknown.items()
            if kind is EntryKind.FOLDER or self.revision.is_ignored(folder / name)
        }
        return kept | then

    def link_target(self, link: Path) -> str:
        """Return where a link led."""
        target = self.revision.real_path(link) if self._was_tracked(link) else None
        return str(target) if target else self.disk.link_target(link)

    def text(self, file: Path) -> str:
        """Return the text that a file had, or raises UnreadableError."""
        if not self._was_tracked(file) and not self._is_in_nested_repository(file.parent):
            return self.disk.text(file)
        with as_unreadable():
            text = self.revision.text_of(file, self.disk.max_file_size, follow_renames=False)
        if text is not None:
            return text
        return self.disk.text(file)

    def folders(self, root: Path) -> Collection[Path]:
        """Return the folders that there were."""
        return [folder for folder in self._entries if folder.is_relative_to(root)]

    def _was_tracked(self, path: Path) -> bool:
        return path.name in self._entries.get(path.parent, {})

    def _is_in_nested_repository(self, folder: Path) -> bool:
        """Return whether a folder lies in a submodule or the like, of which the revision lists nothing."""
        for each in (folder, *folder.parents):
            if each in self._entries or not each.is_relative_to(self.revision.root):
                break
            if os.path.exists(each / ".git"):
                return True
        return False

    @cached_property
    def _entries(self) -> dict[Path, dict[str, EntryKind]]:
        by_name: dict[str, dict[str, EntryKind]] = {"": {}}
        for name in self.revision.names():
            kind = EntryKind.LINK if self.revision.is_link(name) else EntryKind.FILE
            is_new_folder = True
            while is_new_folder:
                name, _, child = name.rpartition("/")
                is_new_folder = name not in by_name
                by_name.setdefault(name, {})[child] = kind
                kind = EntryKind.FOLDER
        return {self.revision.root / name: entries for name, entries in by_name.items()}
