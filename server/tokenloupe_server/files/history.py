"""Reads files as they were at a git revision."""

import hashlib
import os
import posixpath
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.files.git import GitError, RevisionError, repository_root, run_git
from tokenloupe_server.files.line_ends import LineEndSettings, with_line_ends_of
from tokenloupe_server.files.reading import decode, too_large

_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_MOST_LINKS_FOLLOWED = 40
_LONGEST_LINK = 4096
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class _Entry(NamedTuple):
    """A file, link or submodule in a commit."""

    mode: str
    object_id: str


@dataclass(frozen=True)
class Revision:
    """One commit of one repository.

    It asks git about the whole repository once, and remembers, so keep it for all the files of a run. Two revisions
    are equal while the commit and what is staged stay the same. In here, a `name` is a path from the root, with `/`.
    """

    root: Path
    commit: str
    staged_at: int = 0
    """When git's index was last written."""

    @staticmethod
    def find(folder: Path, name: str) -> "Revision | None":
        """Look up a revision in the repository of a folder. Return None if the folder is in no repository."""
        root = repository_root(Path(os.path.realpath(folder)))
        if root is None:
            return None
        try:
            places = run_git(root, "rev-parse", "--show-cdup", "--git-path", "index").line()
            commit = run_git(root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}").line()
        except GitError as error:
            raise RevisionError(f"cannot find revision {name!r} in {root}: {error}") from error
        if not commit.isalnum():
            raise RevisionError(f"git knows no revision {name!r}")
        way_up, _, index = places.partition("\n")
        staged_at = (root / index).stat().st_mtime_ns if os.path.exists(root / index) else 0
        return Revision((root / way_up).resolve(), commit, staged_at)

    def text_of(self, path: Path, limit: int, encoding: str | None = None, follow_renames: bool = True) -> str | None:
        """Return a file's old text, or None if it did not exist then.

        Links are followed as they were then. With `follow_renames`, a file is traced back through a staged rename,
        and a new link stands for its target. Without it, the answer is what a checkout would have at this very path.
        """
        try:
            name = self._trace_back(path) if follow_renames else self._follow_links(self._name_of(path))
            if name is None:
                return None
            if submodule := self._submodule_holding(name):
                return submodule.text_of(self.root / name, limit, encoding, follow_renames)
            if name not in self._entries:
                return None
            return self._read(name, path, limit, encoding)
        except GitError as error:
            raise GitError(f"cannot read {path} at {self.commit[:8]}: {error}") from error

    def real_path(self, path: Path) -> Path | None:
        """Return where a path led then, through links. Return None if it led out of the repository, or in a circle."""
        name = self._follow_links(self._name_of(path))
        return None if name is None else self.root / name

    def names(self) -> list[str]:
        """Return the names of all the files and links that there were then."""
        return [name for name, entry in self._entries.items() if entry.mode != _SUBMODULE_MODE]

    def is_link(self, name: str) -> bool:
        """Return whether a name was a link then."""
        return name in self._links

    def changed_paths(self) -> list[Path]:
        """Return the absolute paths of the files that are new or may have changed since then, tracked or not."""
        tracked = run_git(self.root, "diff-index", "-z", "--name-only", "--diff-filter=d", self.commit, "--")
        untracked = run_git(self.root, "ls-files", "-z", "--others", "--exclude-standard")
        paths = [self.root / name for name in sorted({*tracked.fields(), *untracked.fields()})]
        return [path for path in paths if os.path.isfile(path)]

    def deleted_paths(self) -> list[Path]:
        """Return the absolute paths of the files that are gone since then, other than by a staged rename."""
        # Git is asked because a sparse checkout lacks files that nobody deleted.
        output = run_git(self.root, "diff-index", "-z", "--name-only", "--diff-filter=D", self.commit, "--")
        names = [name for name in output.fields() if self._entries[name].mode != _SUBMODULE_MODE]
        paths = [self.root / name for name in names if name not in self._renamed_away]
        return [path for path in paths if not os.path.lexists(path)]

    def is_ignored(self, path: Path) -> bool:
        """Return whether a file or folder that exists now is ignored by git, and not tracked."""
        name = self._name_of(path)
        if name is None:
            return False
        return any(part in self._ignored_names for part in _with_parents(name))

    def _name_of(self, path: Path) -> str | None:
        """Return a path's name, or None if it is outside. The way to the root may lead through links."""
        absolute = Path(os.path.abspath(path))  # noqa: PTH100 - links inside are followed as they were then
        if absolute.is_relative_to(self.root):
            return absolute.relative_to(self.root).as_posix()
        for start in (*reversed(absolute.parents), absolute):
            real_start = Path(os.path.realpath(start))
            if real_start.is_relative_to(self.root):
                return (real_start / absolute.relative_to(start)).relative_to(self.root).as_posix()
        return None

    def _trace_back(self, path: Path) -> str | None:
        """Return the name that a file had then, or None if it is new."""
        real_name = self._name_of(Path(os.path.realpath(path)))
        if real_name is None:
            raise GitError("it is outside the repository")
        if self._is_link_saved_as_text(real_name):
            return real_name
        for name in (self._name_of(path), real_name):
            old_name = self._follow_links(name)
            if old_name is not None and self._submodule_holding(old_name):
                return old_name
            if old_name in self._entries and not self._was_replaced(name):
                return old_name
        return self._follow_links(self._old_names.get(real_name))

    def _is_link_saved_as_text(self, name: str) -> bool:
        """Return whether a link was checked out as a small file that holds its target, as git does on Windows."""
        if name not in self._links:
            return False
        current = _current_bytes(self.root / name, _LONGEST_LINK)
        return current is not None and _has_object_id(current, self._entries[name].object_id)

    def _was_replaced(self, name: str | None) -> bool:
        """Return whether the file of this name was renamed, and another has taken its place."""
        try:
            return name is not None and name in self._renamed_away and os.path.exists(self.root / name)
        except GitError:  # a partial clone may be unable to compare the other files
            return False

    def _follow_links(self, name: str | None) -> str | None:
        """Return the name to which a name led then, or None if it led outside or in a circle."""
        for _ in range(_MOST_LINKS_FOLLOWED):
            if name is None:
                break
            link = next((part for part in _with_parents(name) if part in self._links), None)
            if link is None:
                return name
            if self._links[link] is None:
                self._links[link] = run_git(self.root, "cat-file", "blob", self._entries[link].object_id).line()
            target = self.root / posixpath.dirname(link) / f"{self._links[link]}{name.removeprefix(link)}"
            name = self._name_of(target)
        return None

    def _submodule_holding(self, name: str) -> "Revision | None":
        """Return the revision that a submodule had then, if the name lies inside one."""
        for folder in _with_parents(name)[:-1]:
            if folder in self._submodules:
                return self._submodules[folder]
        return None

    def _read(self, name: str, path: Path, limit: int, encoding: str | None) -> str:
        """Return the old text of `name`, which is the file at `path` now."""
        object_id = self._entries[name].object_id
        label = f"{path} at {self.commit[:8]}"
        current = _current_bytes(path, limit)
        if current is not None and self._is_untouched(name, current):
            return decode(current, label, encoding).text

        data = run_git(self.root, "cat-file", "--filters", f"--path={name}", object_id, limit=limit).data
        if len(data) > limit:
            raise TokenloupeError(f"{label}: {too_large(None, limit)}")
        if data.startswith(_LFS_POINTER) and current is not None and not current.startswith(_LFS_POINTER):
            if hashlib.sha256(current).hexdigest().encode() not in data:
                raise GitError("Git LFS holds the old text, and nothing is fetched")
            data = current
        if current and b"\r\n" in data + current and self._line_ends.are_converted(name, current):
            data = with_line_ends_of(current, data)
        return decode(data, label, encoding).text

    def _is_untouched(self, name: str, current: bytes) -> bool:
        """Return whether git would store these bytes as the old ones. Most files are so, and need no run of git."""
        object_id = self._entries[name].object_id
        if _has_object_id(current, object_id):
            return True
        differs_in_line_ends = _has_object_id(current.replace(b"\r\n", b"\n"), object_id)
        return differs_in_line_ends and self._line_ends.are_converted(name, current)

    @cached_property
    def _entries(self) -> dict[str, _Entry]:
        entries = {}
        for field in run_git(self.root, "ls-tree", "-r", "-z", self.commit).fields():
            description, _, name = field.partition("\t")
            mode, _, object_id = description.split()
            entries[name] = _Entry(mode, object_id)
        return entries

    @cached_property
    def _links(self) -> dict[str, str | None]:
        """The target of each link, which is None until it is needed."""
        return {name: None for name, entry in self._entries.items() if entry.mode == _LINK_MODE}

    @cached_property
    def _submodules(self) -> dict[str, "Revision"]:
        """The revision of each submodule that is checked out."""
        return {
            name: Revision(self.root / name, entry.object_id)
            for name, entry in self._entries.items()
            if entry.mode == _SUBMODULE_MODE and os.path.exists(self.root / name / ".git")
        }

    @cached_property
    def _renames(self) -> list[str] | GitError:
        """Git's list of staged renames, or else its failure, so that it is asked once in either case."""
        options = ("--cached", "-z", "--name-status", "--find-renames", "--diff-filter=R")
        try:
            return run_git(self.root, "diff-index", *options, self.commit, "--").fields()
        except GitError as error:
            return error

    @cached_property
    def _old_names(self) -> dict[str, str]:
        """The old name of each renamed file, by its new name."""
        if isinstance(self._renames, GitError):
            raise GitError(str(self._renames))
        return dict(zip(self._renames[2::3], self._renames[1::3], strict=True))

    @cached_property
    def _renamed_away(self) -> set[str]:
        return set(self._old_names.values())

    @cached_property
    def _ignored_names(self) -> set[str]:
        output = run_git(self.root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return {name.removesuffix("/") for name in output.fields()}

    @cached_property
    def _line_ends(self) -> LineEndSettings:
        return LineEndSettings.ask_git(self.root, self._entries)


def _with_parents(name: str) -> list[str]:
    """Return `a`, `a/b` and `a/b/c` for the name `a/b/c`."""
    parts = PurePosixPath(name).parts
    return ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _current_bytes(path: Path, limit: int) -> bytes | None:
    """Return what a file holds now, or None if it is gone, too large or cannot be read."""
    try:
        if path.is_file() and path.stat().st_size <= limit:
            return path.read_bytes()
    except OSError:
        pass
    return None


def _has_object_id(data: bytes, object_id: str) -> bool:
    """Return whether git knows these bytes by this ID."""
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    stored = b"blob %d\0%b" % (len(data), data)
    return hashlib.new(algorithm, stored, usedforsecurity=False).hexdigest() == object_id
