"""Applies .gitignore files where git cannot be asked."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class IgnoreRules:
    """The patterns that hold in a folder."""

    specs: tuple[tuple[Path, "GitIgnoreSpec"], ...] = ()
    """Each file's folder and its patterns, the nearest first."""

    @staticmethod
    def above(folder: Path, root: Path | None) -> "IgnoreRules":
        """Return the rules that a folder inherits in a repository. An ignored folder that the user named gets none."""
        if root is None:
            return IgnoreRules()
        rules = IgnoreRules()._with_file(root / ".git" / "info" / "exclude", root)
        for parent in reversed(folder.parents):
            if parent.is_relative_to(root):
                rules = rules.entering(parent)
        if folder != root and rules.ignore(folder.parent, folder.name, is_folder=True):
            return IgnoreRules()
        return rules

    def entering(self, folder: Path) -> "IgnoreRules":
        """Return these rules with the folder's own added."""
        return self._with_file(folder / ".gitignore", folder)

    def ignore(self, folder: Path, name: str, is_folder: bool) -> bool:
        """Return whether an entry of a folder is ignored. The nearest file that has a matching pattern decides."""
        for base, spec in self.specs:
            path = (folder / name).relative_to(base).as_posix()
            if is_folder:
                path += "/"
            is_ignored = spec.check_file(path).include
            if is_ignored is not None:
                return is_ignored
        return False

    def _with_file(self, file: Path, folder: Path) -> "IgnoreRules":
        if not os.path.isfile(file):
            return self
        try:
            lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        except OSError:
            return self
        return IgnoreRules(((folder, _compile(lines)), *self.specs))


def _compile(lines: list[str]) -> "GitIgnoreSpec":
    """Compile the patterns, passing over those that cannot be read, as git does."""
    from pathspec import GitIgnoreSpec

    valid_lines = []
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            continue
        valid_lines.append(line)
    return GitIgnoreSpec.from_lines(valid_lines)
