"""Keeps the agents' view of each project in a workspace."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from tokenloupe.cancellation import checkpoint
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.agents.agent_file import Content
from tokenloupe_server.agents.disk_tree import DiskTree
from tokenloupe_server.agents.loader import Reach
from tokenloupe_server.agents.names import instructed_folder
from tokenloupe_server.agents.project import Project
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.config.resolver import SettingsResolver
from tokenloupe_server.config.roles import is_in_folder_of_copies
from tokenloupe_server.files.listing import repository_root
from tokenloupe_server.syntax.languages import Language

if TYPE_CHECKING:
    from tokenloupe_server.files.history import Revision


def file_in(folder: Path) -> Path:
    """Return the path of an instruction file in a folder, for asking about the folder what is asked of files."""
    return folder / "AGENTS.md"


@dataclass
class _Views:
    """What has been worked out from the files. It is replaced whole, so a thread never mixes old with new."""

    projects: dict[Path, Project] = field(default_factory=dict)
    """By each folder that has been asked about, and by its root."""
    real_folders: dict[Path, Path] = field(default_factory=dict)
    trees: list[DiskTree] = field(default_factory=list)
    loaded_from: dict[Path, set[Path]] = field(default_factory=dict)
    """The real paths of the instructions and imports that agents load, by the folder that they start in."""
    loaded_anywhere: dict[Path, set[Path]] = field(default_factory=dict)
    """The same from all the start folders of a repository, by its root."""


class AgentProjects:
    """The projects that files belong to, with open buffers laid over the disk.

    A file may be imported from any folder of its repository, and finding those folders takes a listing. An editor
    cannot wait for that, so there only the folders above a file count until `update_open_files` has run.
    """

    def __init__(self, settings: SettingsResolver, buffers: Mapping[Path, Document], is_editor: bool) -> None:
        self.generation = 0
        """It grows whenever something that was read turns out to have changed."""
        self.counts: WeakKeyDictionary[Content, dict[object, int]] = WeakKeyDictionary()
        """Counts of the parts of a file, which last for as long as it is unchanged."""
        self._settings = settings
        self._buffers = buffers
        self._is_editor = is_editor
        self._views = _Views()
        self._start_folders: dict[Path, list[Path]] = {}
        self._contents: dict[Path, Content] = {}
        self._open_files_loaded: dict[Path, bool] = {}

    def notice_changes(self) -> None:
        """Start afresh if a file or buffer that was read has changed."""
        buffers = self._buffer_texts()
        if not all(tree.is_current(buffers) for tree in self._views.trees.copy()):
            self._views = _Views()
            self.generation += 1

    def update_open_files(self) -> bool:
        """Work out again which open files agents load, and return whether that has changed."""
        self.notice_changes()
        loaded = {}
        for path, document in dict(self._buffers).items():
            checkpoint()
            if document.file.language is Language.PROSE:
                self.search(self.project(path.parent))
            loaded[path] = self.folder_that_loads(path) is not None
        before, self._open_files_loaded = self._open_files_loaded, loaded
        return any(before.get(path, is_loaded) != is_loaded for path, is_loaded in loaded.items())

    def root_of(self, folder: Path) -> Path:
        """Return the real root of a folder's repository. Outside one, it is the project's folder, or else this one."""
        real_folder = Path(os.path.realpath(folder))
        if root := repository_root(real_folder):
            return root
        root = Path(os.path.realpath(self._settings.project_root(folder)))
        holds_home = Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(root)
        if holds_home or not real_folder.is_relative_to(root):
            return instructed_folder(file_in(real_folder), root)
        return root

    def project(self, folder: Path) -> Project:
        """Return the project that holds a folder."""
        views = self._views
        if folder not in views.projects:
            root = self.root_of(folder)
            if root not in views.projects:
                tree = self._disk(root)
                views.trees.append(tree)
                views.projects[root] = Project(Repository(tree, root, contents=self._contents))
            views.projects[folder] = views.projects[root]
        return views.projects[folder]

    def with_home(self, project: Project) -> Project:
        """Return a project together with the user's own files, and the folders above it."""
        home = Path(os.path.realpath(os.path.expanduser("~")))
        return Project(Repository(self._disk(project.root), project.root, home))

    def at_revision(self, project: Project, revision: "Revision") -> Project:
        """Return a project as it was at a revision."""
        from tokenloupe_server.agents.revision_tree import RevisionTree

        tree = RevisionTree(revision, self._disk(project.root))
        return Project(Repository(tree, project.root, project.repository.home))

    def search(self, project: Project) -> list[Path]:
        """Return the folders that have instructions of their own, but for copies and other repositories."""
        root = project.root
        if not self._is_searchable(root):
            return [root]
        if root not in self._start_folders:
            # A view of its own, or every folder of the repository would be watched for changes.
            folders = Project(Repository(self._disk(root), root)).start_folders()
            self._start_folders[root] = [folder for folder in folders if self._is_judged(root, folder)]
        return self._start_folders[root]

    def is_loaded(self, path: Path) -> bool:
        """Return whether some agent loads the file at an absolute path as instructions, or imports it."""
        if self._is_editor:
            known = self._open_files_loaded
            if path not in known:
                known[path] = self.folder_that_loads(path) is not None
            return known[path]
        project, real_folder = self.project(path.parent), self._real_folder(path.parent)
        if not self._is_searchable(project.root):
            return self.folder_that_loads(path) is not None
        anywhere = self._views.loaded_anywhere
        if project.root not in anywhere:
            loaded = (self._loaded_from(project, folder) for folder in self.search(project))
            anywhere[project.root] = set().union(*loaded)
        return real_folder / path.name in anywhere[project.root]

    def folder_that_loads(self, path: Path) -> Path | None:
        """Return the first start folder from which an agent loads or imports a file."""
        project, real_path = self.project(path.parent), Path(os.path.realpath(path))
        above = project.start_folders_above(self._real_folder(path.parent))
        folders = [*above, *self._start_folders.get(project.root, [])]
        return next((folder for folder in folders if real_path in self._loaded_from(project, folder)), None)

    def _real_folder(self, folder: Path) -> Path:
        if folder not in self._views.real_folders:
            self._views.real_folders[folder] = Path(os.path.realpath(folder))
        return self._views.real_folders[folder]

    def _is_searchable(self, root: Path) -> bool:
        """Return whether a project is a trusted git repository. Any other folder may be the whole disk."""
        return self._settings.is_trusted and repository_root(root) == root

    def _loaded_from(self, project: Project, folder: Path) -> set[Path]:
        known = self._views.loaded_from
        if folder not in known:
            loads = project.loads([folder], Reach.INSTRUCTIONS)
            known[folder] = {item.file.real_path for load in loads for item in load.all_items()}
        return known[folder]

    def _is_judged(self, root: Path, folder: Path) -> bool:
        if folder == root:
            return True
        instructions = file_in(folder)
        if repository_root(folder) != root or is_in_folder_of_copies(self._settings.path_in_project(instructions)):
            return False
        return not self._settings.check_settings_for(instructions).is_excluded

    def _disk(self, root: Path) -> DiskTree:
        settings = self._settings.settings_for(file_in(root))
        return DiskTree(settings.max_file_size, self._buffer_texts(), use_git=self._settings.is_trusted)

    def _buffer_texts(self) -> dict[Path, IndexedText]:
        buffers = dict(self._buffers)  # another thread may be opening a document
        return {Path(os.path.realpath(path)): document.text for path, document in buffers.items()}
