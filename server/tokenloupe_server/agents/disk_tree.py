"""Gives agents the files on disk, with an editor's buffers laid over them."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tokenloupe.cancellation import checkpoint
from tokenloupe.errors import TokenloupeError
from tokenloupe_server.agents.repository import EntryKind, UnreadableError
from tokenloupe_server.files.git import GitError, run_git
from tokenloupe_server.files.listing import list_files
from tokenloupe_server.files.reading import BinaryFileError, read_file


@dataclass
class DiskTree:
    """The files as they are now. It notes what it reads, so that it can tell when that has changed."""

    max_file_size: int
    buffers: Mapping[Path, object] = field(default_factory=dict)
    """What an editor holds of a file, by its real path: `str` gives the text. The file need not be saved yet."""
    use_git: bool = True
    _seen: dict[Path, tuple[object, tuple[int, ...]]] = field(default_factory=dict)
    """The buffer, if any, and the state on disk that each file and folder had when it was read."""

    def is_current(self, buffers: Mapping[Path, object]) -> bool:
        """Return whether all that was read is the same with these buffers. If it is, they are used from now on."""
        opened_or_closed = buffers.keys() ^ self.buffers.keys()
        if not all(os.path.exists(path) for path in opened_or_closed):
            return False  # a file that is not saved yet has come or gone
        for path, (buffer, stamp) in self._seen.copy().items():
            checkpoint()
            if buffers.get(path) is not buffer or _stamp(path) != stamp:
                return False
        self.buffers = buffers
        return True

    def entries(self, folder: Path) -> dict[str, EntryKind]:
        """Return what a folder holds, or nothing if it cannot be listed."""
        self._seen.setdefault(folder, (None, _stamp(folder)))
        entries = {}
        with suppress(OSError), os.scandir(folder) as listing:
            for entry in listing:
                if entry.is_symlink():
                    entries[entry.name] = EntryKind.LINK
                elif entry.is_dir():
                    entries[entry.name] = EntryKind.FOLDER
                elif entry.is_file():
                    entries[entry.name] = EntryKind.FILE
        return self._buffer_entries.get(folder, {}) | entries

    def link_target(self, link: Path) -> str:
        """Return where a link points. One that has gone since it was listed points to its own name."""
        try:
            return str(link.readlink()).removeprefix("\\\\?\\")
        except OSError:
            return link.name

    def text(self, file: Path) -> str:
        """Return a file's text, or raises UnreadableError."""
        buffer = self.buffers.get(file)
        self._seen.setdefault(file, (buffer, _stamp(file)))
        if buffer is not None:
            return str(buffer)
        # Agents read UTF-8, and loading chardet would take a third of the time of a whole report.
        with suppress(TokenloupeError):
            text = read_file(file, self.max_file_size, "utf-8").text
            if "\0" not in text:
                return text
        with as_unreadable():
            return read_file(file, self.max_file_size).text

    def folders(self, root: Path) -> Collection[Path]:
        """Return the folders of a project that hold a file which git does not ignore, and those above them."""
        names = {""}
        for file_name in self._file_names(root):
            name, _, _ = file_name.rpartition("/")
            while name not in names:
                names.add(name)
                name, _, _ = name.rpartition("/")
        return [root / name for name in names]

    def _file_names(self, root: Path) -> list[str]:
        if self.use_git:
            # A whole listing looks at each file too, which takes several times as long.
            with suppress(GitError):
                return run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").fields()
        return list_files(root, use_git=False).names

    @cached_property
    def _buffer_entries(self) -> dict[Path, dict[str, EntryKind]]:
        entries: dict[Path, dict[str, EntryKind]] = defaultdict(dict)
        for path in self.buffers:
            entries[path.parent][path.name] = EntryKind.FILE
            for folder in path.parents[:-1]:
                entries[folder.parent][folder.name] = EntryKind.FOLDER
        return entries


def _stamp(path: Path) -> tuple[int, ...]:
    """Return something that changes when a file or folder does."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino


@contextmanager
def as_unreadable() -> Iterator[None]:
    """Turn a failure to read one file into its reason. A failure of git stays an error, as a count would be wrong."""
    try:
        yield
    except GitError:
        raise
    except BinaryFileError as error:
        raise UnreadableError("it is not text") from error
    except TokenloupeError as error:
        raise UnreadableError(f"it cannot be read ({str(error).rpartition(': ')[2]})") from error
