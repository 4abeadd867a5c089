"""The workspace: settings, loaded tokenizers, and the files on disk with the editor's buffers laid over them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from tokenloupe.catalog.cache import TokenizerCache
from tokenloupe.catalog.names import resolve
from tokenloupe.engines.base import Engine, UnavailableEngine
from tokenloupe.text.tokenized import IndexedText
from tokenloupe_server.analysis.document import Document
from tokenloupe_server.config.layers import TokenizerChoice, choice_layer
from tokenloupe_server.config.project_file import NAMES
from tokenloupe_server.config.resolved import ResolvedSettings
from tokenloupe_server.config.resolver import SettingsResolver
from tokenloupe_server.config.roles import Role, role_of
from tokenloupe_server.config.settings import Budget, SpecialTokens
from tokenloupe_server.files.listing import repository_root
from tokenloupe_server.files.reading import read_file, too_large
from tokenloupe_server.syntax.languages import FOLDER_SUFFIXES, Language, language_of
from tokenloupe_server.syntax.source_file import SourceFile

if TYPE_CHECKING:
    from tokenloupe_server.analysis.context.projects import AgentProjects
    from tokenloupe_server.files.history import Revision

PROJECT_FILE_NAMES = NAMES


@dataclass(frozen=True)
class Flags:
    """What a command line chooses for every file."""

    tokenizer: TokenizerChoice | None = None
    special_tokens: SpecialTokens | None = None
    merges: int | None = None
    encoding: str | None = None
    finds_imports: bool = False
    """Whether a file that an agent imports is told from other documents, which takes a look at the whole project."""


@dataclass(frozen=True)
class Notifier:
    """How a workspace that outlives its mistakes tells of them, as an editor's must."""

    warn: Callable[[str], None]
    show_loading: Callable[[str], AbstractContextManager[object]]
    """Is entered with a tokenizer's name, for as long as it loads."""


class Workspace:
    """Makes documents. Without a notifier, a mistake in settings or a tokenizer that does not load is raised."""

    def __init__(self, folders: Sequence[Path], flags: Flags | None = None, notifier: Notifier | None = None) -> None:
        self.flags = flags or Flags()
        self.tokenizers = TokenizerCache()
        self.settings = SettingsResolver(folders, notifier.warn if notifier else None)
        self.settings.flags = choice_layer(self.flags.tokenizer, self.flags.special_tokens)
        self.buffers: dict[Path, Document] = {}
        """The documents that an editor has open, which stand in for their files."""
        self._notifier = notifier
        self._revisions: dict[tuple[Path | None, str], Revision | None] = {}

    def __reduce__(self) -> tuple[type["Workspace"], tuple[list[Path], Flags]]:
        """Let a worker process make the same workspace afresh."""
        return Workspace, (self.settings.folders, self.flags)

    @cached_property
    def agents(self) -> "AgentProjects":
        """What coding agents load. It notices changes on disk by itself."""
        from tokenloupe_server.analysis.context.projects import AgentProjects

        return AgentProjects(self.settings, self.buffers, is_editor=self._notifier is not None)

    def forget_files(self) -> None:
        """Forget what was read from the disk and from git, so that changes there take effect."""
        self.settings.forget_files()
        self._revisions = {}

    def revision(self, folder: Path, name: str) -> "Revision | None":
        """Return a revision of the repository that holds a folder. Return None if there is no repository to ask."""
        # A repository's own configuration can make git run programs.
        if not self.settings.is_trusted:
            return None
        from tokenloupe_server.files.history import Revision

        known, key = self._revisions, (repository_root(folder), name)
        if key not in known:
            known[key] = Revision.find(folder, name)
        return known[key]

    def role_of(self, path: Path | None, settings: ResolvedSettings) -> Role:
        """Return the role of the file at an absolute path. Text that is in no file is a document."""
        if path is None:
            return Role.DOCUMENT
        in_project = self.settings.path_in_project(path)
        is_in_skill = self.settings.is_in_skill(path)
        role = role_of(in_project, settings, is_in_skill, is_imported=False)
        finds_imports = self.flags.finds_imports or self._notifier is not None
        if finds_imports and role in (Role.DOCUMENT, Role.PROJECT_DOCUMENT) and self.agents.is_loaded(path):
            return role_of(in_project, settings, is_in_skill, is_imported=True)
        return role

    def read_text(self, path: Path) -> str:
        """Return the text of the file at an absolute path: its open buffer, or else what is on disk."""
        if path in self.buffers:
            return str(self.buffers[path].text)
        return read_file(path, self.settings.settings_for(path).max_file_size, self.flags.encoding).text

    def document(self, text: str, path: Path | None = None) -> Document:
        """Return a text as the command line sees it. `path` is absolute."""
        settings = self.settings.settings_for(path)
        role = self.role_of(path, settings)
        file = self._source_file(IndexedText(text, self.engine(settings)), language_of(path), path, settings)
        return Document(path, role, settings, settings, file, file, self.tokenizers)

    def editor_document(self, text: str, path: Path | None, name: PurePath | None, editor_language: str) -> Document:
        """Return a text as an editor sees it. Its `name` tells its language, or else `editor_language` does."""
        settings = self.settings.settings_for(path)
        indexed = IndexedText(text, self._engine_for_size(settings, len(text)))
        file = self._source_file(indexed, language_of(name, editor_language), path, settings)
        return self.reconfigured(Document(path, Role.DOCUMENT, settings, settings, file, file, self.tokenizers))

    def reconfigured(self, document: Document) -> Document:
        """Return an editor's document under today's settings; the same object if they change nothing."""
        path, size = document.path, document.size
        settings = self.settings.settings_for(path)
        role = self.role_of(path, settings)
        if not _has_budget_in_editor(document, settings, role):
            settings = replace(settings, budget=Budget(request=settings.budget.request))
        check_settings = replace(self.settings.check_settings_for(path), max_file_size=settings.max_file_size)

        file = _with_engine(document.file, self._engine_for_size(settings, size))
        if file.is_prompt_file != bool(settings.prompt):
            file = self._source_file(file.text, file.language, path, settings)
        budget_file = file
        if settings.budget.tokens is not None and not _count_alike(settings, check_settings):
            budget_file = _with_engine(document.budget_file, self._engine_for_size(check_settings, size))

        updated = Document(path, role, settings, check_settings, file, budget_file, self.tokenizers)
        return document if updated == document else updated

    def engine(self, settings: ResolvedSettings) -> Engine:
        """Return the tokenizer that these settings call for. It is never downloaded."""
        source, special = settings.tokenizer.source, settings.reads_special_tokens
        if self._notifier is None:
            return self.tokenizers.load(source, special, self.flags.merges)
        if self.tokenizers.is_loaded(source, special):
            return self.tokenizers.load_or_unavailable(source, special)
        with nullcontext() if source.loads_quickly else self._notifier.show_loading(source.name):
            engine = self.tokenizers.load_or_unavailable(source, special)
        if isinstance(engine, UnavailableEngine):
            self._notifier.warn(engine.reason)
        return engine

    def default_engine(self) -> Engine:
        """Return the tokenizer for text that is in no file."""
        return self.engine(self.settings.settings_for(None))

    def default_tokenizer_name(self) -> str:
        """Return the name of the tokenizer for text that is in no file, without loading it."""
        return self.settings.settings_for(None).tokenizer.source.name

    def named_engine(self, name: str, reads_special_tokens: bool) -> Engine:
        """Return a tokenizer by its name. If it is a BPE, it is cut to the merges that the flags ask for."""
        source = resolve(name)
        engine = self.tokenizers.load(source, reads_special_tokens)
        if engine.family != "bpe":
            return engine
        return self.tokenizers.load(source, reads_special_tokens, self.flags.merges)

    def load(self, choice: TokenizerChoice) -> Engine:
        """Load a tokenizer before switching to it, and raise if it does not load."""
        return self.tokenizers.load(choice.source, self.settings.settings_for(None).reads_special_tokens)

    def switch_tokenizer(self, choice: TokenizerChoice | None) -> None:
        """Use one tokenizer for every file, or with None, return to the configured ones."""
        self.settings.switched = choice_layer(choice)

    @property
    def is_switched(self) -> bool:
        return self.settings.switched.settings.tokenizer is not None

    def _engine_for_size(self, settings: ResolvedSettings, size: int) -> Engine:
        if size > settings.max_file_size:
            return UnavailableEngine(settings.tokenizer.source.name, too_large(None, settings.max_file_size))
        return self.engine(settings)

    def _source_file(
        self, text: IndexedText, language: Language, path: Path | None, settings: ResolvedSettings
    ) -> SourceFile:
        in_project = path and self.settings.path_in_project(path)
        return SourceFile(text, language, in_project, is_prompt_file=bool(settings.prompt))


def is_taken_from_folder(path: PurePath, settings: ResolvedSettings) -> bool:
    """Return whether a folder stands for this file, whatever its role."""
    return not settings.is_excluded and (settings.is_listed or path.suffix.lower() in FOLDER_SUFFIXES)


def _has_budget_in_editor(document: Document, settings: ResolvedSettings, role: Role) -> bool:
    """Return whether a budget is meant for the document. One for all files is not for code or a lock file."""
    if role is Role.PROJECT_DATA and document.path:
        return is_taken_from_folder(document.path, settings)
    return settings.is_listed or not document.file.language.is_source_code


def _count_alike(one: ResolvedSettings, other: ResolvedSettings) -> bool:
    return one.tokenizer.source == other.tokenizer.source and one.reads_special_tokens == other.reads_special_tokens


def _with_engine(file: SourceFile, engine: Engine) -> SourceFile:
    """Return the file under another tokenizer; the same object if that changes nothing."""
    old = file.text.engine
    if old is engine:
        return file
    if isinstance(old, UnavailableEngine) and isinstance(engine, UnavailableEngine) and old.reason == engine.reason:
        return file
    return file.revised(IndexedText(str(file.text), engine))
