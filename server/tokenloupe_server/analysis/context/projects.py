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
from tokenloupe_server.agents.names import instructed_folder
from tokenloupe_server.agents.project import Project, Reach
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
    old_projects: dict[tuple[Project, "Revision"], Project] = field(default_factory=dict)
    trees: list[DiskTree] = field(default_factory=list)
    loaded_from: dict[Path, set[Path]] = field(default_factory=dict)
    """The real paths of the instructions and imports that agents load, by the folder that they start in."""
    loaded_anywhere: dict[Path, dict[Path, set[str]]] = field(default_factory=dict)
    """By a repository's root, the names of the files in each real folder that any start folder loads."""
    loaded_names: dict[str, set[str]] = field(default_factory=dict)
    """The same names, by each folder as it has been asked about."""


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

        known = self._views.old_projects
        if (project, revision) not in known:
            tree = RevisionTree(revision, self._disk(project.root))
            known[project, revision] = Project(Repository(tree, project.root, project.repository.home))
        return known[project, revision]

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
        # A search asks this of every file, so the work is done once for each folder.
        folder, name = os.path.split(path)
        known_names = self._views.loaded_names
        if folder not in known_names:
            known_names[folder] = self._loaded_names(path.parent)
        return name in known_names[folder]

    def folder_that_loads(self, path: Path) -> Path | None:
        """Return the first start folder from which an agent loads or imports a file."""
        project, real_path = self.project(path.parent), Path(os.path.realpath(path))
        above = project.start_folders_above(Path(os.path.realpath(path.parent)))
        folders = [*above, *self._start_folders.get(project.root, [])]
        return next((folder for folder in folders if real_path in self._loaded_from(project, folder)), None)

    def _loaded_names(self, folder: Path) -> set[str]:
        """Return the names of the files in a folder that agents load."""
        project, real_folder = self.project(folder), Path(os.path.realpath(folder))
        anywhere = self._views.loaded_anywhere
        if project.root not in anywhere:
            anywhere[project.root] = self._names_by_folder(project, self.search(project))
        if self._is_searchable(project.root):
            return anywhere[project.root].get(real_folder, set())
        return self._names_by_folder(project, project.start_folders_above(real_folder)).get(real_folder, set())

    def _names_by_folder(self, project: Project, start_folders: list[Path]) -> dict[Path, set[str]]:
        names: dict[Path, set[str]] = {}
        for path in set().union(*(self._loaded_from(project, folder) for folder in start_folders)):
            names.setdefault(path.parent, set()).add(path.name)
        return names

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
