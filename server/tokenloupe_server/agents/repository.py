"""Finds and reads files for the agents, and keeps them inside the repository."""

import os
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Protocol

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import TokenloupeError
from tokenloupe.text.unicode import clean
from tokenloupe_server.agents.agent_file import AgentFile, Content
from tokenloupe_server.agents.names import AGENT_FOLDERS

_PRIVATE_FOLDERS = AGENT_FOLDERS - {".github"}
_MOST_LINKS = 40
"""As on Linux, a path that passes through more links than this is taken for a loop."""


class EntryKind(Enum):
    """What a name in a folder stands for. Devices and pipes are never listed."""

    FILE = auto()
    FOLDER = auto()
    LINK = auto()


class FileTree(Protocol):
    """The files as they are on disk, in the editor or at a revision. Every path is absolute and holds no link."""

    def entries(self, folder: Path) -> Mapping[str, EntryKind]:
        """Return what a folder holds, or nothing if it cannot be listed."""

    def link_target(self, link: Path) -> str:
        """Return where a link points, as it is written."""

    def text(self, file: Path) -> str:
        """Return a file's text, or raises UnreadableError."""

    def folders(self, root: Path) -> Collection[Path]:
        """Return the folders of a project that git does not ignore."""


class UnreadableError(TokenloupeError):
    """A path gives no text. The message is a clause that says why."""


class Repository:
    """One view of a project's files, in which each is read at most once.

    Names match in their exact letter case, so that every machine gives the same answer. Without `home`, nothing outside
    `root` is listed or read. `contents` may be shared with an earlier view, to parse unchanged files only once.
    """

    def __init__(
        self, tree: FileTree, root: Path, home: Path | None = None, contents: dict[Path, Content] | None = None
    ) -> None:
        self.root = root
        self.home = home
        self.skills: dict[tuple[Path, bool], list[AgentFile]] = {}
        """What has been found in each folder of skills. In a monorepo, hundreds of start folders share the root's."""
        self._tree = tree
        self._contents = {} if contents is None else contents
        self._root_prefix = os.path.join(root, "")  # noqa: PTH118
        self._way_to_root = {str(folder) for folder in (root, *root.parents)}
        self._entries: dict[str, Mapping[str, EntryKind]] = {}
        self._places: dict[Path, tuple[Path, EntryKind] | str] = {}
        self._files: dict[Path, Content | str] = {}

    def name_of(self, path: Path) -> str:
        """Return a path as it is shown: from the root, or else from the home folder."""
        if str(path).startswith(self._root_prefix):
            return str(path).removeprefix(self._root_prefix).replace(os.sep, "/")
        if path == self.root:
            return "."
        if self.home and path.is_relative_to(self.home):
            return f"~/{path.relative_to(self.home).as_posix()}"
        return path.as_posix()

    def locate(self, path: Path) -> tuple[Path, EntryKind]:
        """Return the real path of a file or folder, and which it is. It raises UnreadableError if there is none."""
        if path not in self._places:
            self._places[path] = self._follow_links(path)
        place = self._places[path]
        if isinstance(place, str):
            raise UnreadableError(place)
        return place

    def entries(self, folder: Path) -> Mapping[str, EntryKind]:
        """Return what a folder holds, or nothing if it is no folder that may be read."""
        try:
            real_path, kind = self.locate(folder)
        except UnreadableError:
            return {}
        if kind is not EntryKind.FOLDER or not self._may_list(str(real_path)):
            return {}
        return self._entries_of(str(real_path))

    def read(self, path: Path) -> AgentFile:
        """Return a file with its text, or raises UnreadableError."""
        real_path, kind = self.locate(path)
        if kind is EntryKind.FOLDER:
            raise UnreadableError("it is a folder")
        if real_path not in self._files:
            self._files[real_path] = self._read_content(real_path)
        content = self._files[real_path]
        if isinstance(content, str):
            raise UnreadableError(content)
        return AgentFile(path, real_path, content)

    def folders_holding(self, names: Collection[str]) -> Iterator[Path]:
        """Yield the project's folders that hold one of these names, each before those below it."""
        for folder in self._folders:
            checkpoint()
            is_named = not self._entries_of(str(folder)).keys().isdisjoint(names)
            # Git may remember a folder in whose place a link now stands.
            if is_named and self.entries(folder):
                yield folder

    @cached_property
    def _folders(self) -> list[Path]:
        """The project's folders, but for those in which agents keep their own files."""
        depth = len(self.root.parts)
        folders = self._tree.folders(self.root)
        return sorted((each for each in folders if _PRIVATE_FOLDERS.isdisjoint(each.parts[depth:])), key=str)

    def _read_content(self, real_path: Path) -> Content | str:
        """Return a file's content, or why it has none."""
        checkpoint()
        try:
            text = clean(self._tree.text(real_path))
        except UnreadableError as error:
            return str(error)
        content = self._contents.get(real_path)
        if content is None or content.text != text:
            content = self._contents[real_path] = Content(text)
        return content

    def _follow_links(self, path: Path) -> tuple[Path, EntryKind] | str:
        """Return where a path leads, or why it leads nowhere. It works on strings, as Path is many times slower."""
        current, kind = path.anchor, EntryKind.FOLDER
        pending = list(reversed(path.parts[1:]))
        links = 0
        while pending:
            name = pending.pop()
            if kind is not EntryKind.FOLDER:
                return "there is no such file"
            child = os.path.normpath(os.path.join(current, name))  # noqa: PTH118
            if name == ".." or child in self._way_to_root:
                current = child
                continue
            if not self._may_list(current):
                return "it is outside the repository"
            child_kind = self._entries_of(current).get(name)
            if child_kind is None:
                return "there is no such file"
            if child_kind is not EntryKind.LINK:
                current, kind = child, child_kind
                continue
            links += 1
            if links > _MOST_LINKS:
                return "its links form a loop"
            target = Path(current, self._tree.link_target(Path(child)))
            current = target.anchor
            pending += reversed(target.parts[1:])
        return Path(current), kind

    def _may_list(self, real_folder: str) -> bool:
        return self.home is not None or f"{real_folder}{os.sep}".startswith(self._root_prefix)

    def _entries_of(self, real_folder: str) -> Mapping[str, EntryKind]:
        if real_folder not in self._entries:
            self._entries[real_folder] = self._tree.entries(Path(real_folder))
        return self._entries[real_folder]
