"""Follows `@path` imports, by the rules of one agent."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from tokenloupe.cancellation import checkpoint
from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.load import ImportAttempt, ImportOutcome, Item, ItemKind
from tokenloupe_server.agents.loader import Loader
from tokenloupe_server.agents.mentions import Form, Mention
from tokenloupe_server.project.project_files import NotReadError, OutsideError, UnreadableError
from tokenloupe_server.span import Span

# Imports that repeat can multiply without end, so one load follows only so many.
MOST_REPEATS = 1000
MOST_REPEATED_BYTES = 10_000_000

_HIDING_FORMS = frozenset({Form.COMMENT, Form.INDENTED_CODE, Form.TILDE_FENCE, Form.FRONT_MATTER})


class Repeats(Enum):
    """When an agent loads a file that it has loaded before."""

    NEVER = auto()
    ONCE_PER_TOP_FILE = auto()
    EVERY_TIME = auto()


@dataclass(frozen=True)
class ImportRules:
    """How one agent treats an `@path`."""

    deepest_hop: int
    repeats: Repeats
    not_imported: frozenset[Form]
    stays_in_working_folder: bool = False
    resolves_from_link_target: bool = False


def _whole_file(file: AgentFile, kind: ItemKind, at_start: bool) -> Item | None:
    return Item(file, kind, file.content.text, at_start)


class Importer:
    """Adds files to a load together with what they import.

    `make_item` gives what the model gets of one file, or None if the agent's settings exclude it.
    """

    def __init__(
        self,
        loader: Loader,
        rules: ImportRules,
        make_item: Callable[[AgentFile, ItemKind, bool], Item | None] = _whole_file,
    ) -> None:
        self._loader = loader
        self._rules = rules
        self._make_item = make_item
        self._loaded: set[Path] = set()
        # These four are about the top-level file that is being added.
        self._loaded_by_top_file: set[Path] = set()
        self._instructed_folder = loader.folder
        self._targets: dict[Path, list[tuple[Mention, AgentFile]]] = {}
        self._recorded: set[tuple[Path, int, ImportOutcome]] = set()
        self._repeats = 0
        self._repeated_bytes = 0
        self._has_stopped_repeating = False

    def add(self, file: AgentFile, kind: ItemKind, at_start: bool, imports_at_start: bool = False) -> None:
        """Add a top-level file, unless it is blank. With `imports_at_start`, its imports load even if it waits."""
        if self._rules.repeats is Repeats.NEVER and file.real_path in self._loaded:
            return
        item = self._make_item(file, kind, at_start)
        if item is None:
            return
        self._loaded.add(file.real_path)
        self._loaded_by_top_file = {file.real_path}
        self._instructed_folder = self._loader.repository.instructed_folder(file.path)
        self._targets = {}
        self._recorded = set()
        if item.text.strip():
            framing = self._loader.file_framing(at_start)
            imports = self._imports([file], at_start or imports_at_start)
            self._loader.add(replace(item, framing=framing, imports=imports))
        elif item.cut or item.omissions:
            self._loader.add(replace(item, text=""))

    def _imports(self, importers: list[AgentFile], at_start: bool) -> tuple[Item, ...]:
        """Return what a file imports. `importers` is the chain of imports that ends with that file."""
        items = []
        for mention, target in self._readable_targets(importers[-1]):
            checkpoint()
            if not self._should_load(importers, mention, target):
                continue
            item = self._make_item(target, ItemKind.IMPORT, at_start)
            if item is None:
                self._record(importers[-1], mention, ImportOutcome.FAILED, target, "the agent's settings exclude it")
                continue
            self._record(importers[-1], mention, ImportOutcome.LOADED, target)
            self._loaded.add(target.real_path)
            self._loaded_by_top_file.add(target.real_path)
            item = replace(item, via=importers[-1], mention=mention)
            if item.text.strip():
                framing = self._loader.agent.framing.imported_file if at_start else 0
                item = replace(item, framing=framing, imports=self._imports([*importers, target], at_start))
            items.append(item)
        return tuple(items)

    def _should_load(self, importers: list[AgentFile], mention: Mention, target: AgentFile) -> bool:
        if any(importer.real_path == target.real_path for importer in importers):
            self._record(importers[-1], mention, ImportOutcome.CYCLE, target)
            return False
        repeats = self._rules.repeats
        already_sent = self._loaded if repeats is Repeats.NEVER else self._loaded_by_top_file
        if repeats is not Repeats.EVERY_TIME and target.real_path in already_sent:
            self._record(importers[-1], mention, ImportOutcome.LOADED, target)
            return False
        if len(importers) > self._rules.deepest_hop:
            reason = f"it is more than {self._rules.deepest_hop} imports deep"
            self._record(importers[-1], mention, ImportOutcome.FAILED, target, reason)
            return False
        return target.real_path not in self._loaded or self._may_repeat(importers[-1], mention, target)

    def _may_repeat(self, importer: AgentFile, mention: Mention, target: AgentFile) -> bool:
        self._repeats += 1
        self._repeated_bytes += target.content.size
        if self._repeats <= MOST_REPEATS and self._repeated_bytes <= MOST_REPEATED_BYTES:
            return True
        if not self._has_stopped_repeating:
            self._has_stopped_repeating = True
            reason = f"repeated imports pass the limit of {MOST_REPEATS:,} files or {MOST_REPEATED_BYTES:,} bytes"
            self._loader.add_gap("repeated imports", reason, importer, Span(mention.start, mention.end))
        return False

    def _readable_targets(self, importer: AgentFile) -> list[tuple[Mention, AgentFile]]:
        """Return the files that an importer names. They are looked for once for each top-level file."""
        if importer.path not in self._targets:
            found = ((mention, self._target(importer, mention)) for mention in importer.content.markup.mentions)
            self._targets[importer.path] = [(mention, target) for mention, target in found if target]
        return self._targets[importer.path]

    def _target(self, importer: AgentFile, mention: Mention) -> AgentFile | None:
        checkpoint()
        refused = mention.forms & self._rules.not_imported
        if refused & _HIDING_FORMS:
            self._record(importer, mention, ImportOutcome.IGNORED)
            return None
        try:
            target = self._loader.repository.read(self._path(importer, mention.target))
        except UnreadableError as error:
            self._record(importer, mention, ImportOutcome.FAILED, reason=str(error))
            if isinstance(error, NotReadError) and not refused:
                reason = f"@{mention.target} is imported, but {error}"
                self._loader.add_gap(mention.target, reason, importer, Span(mention.start, mention.end))
                self._loader.part.other_paths.add(self._path(importer, mention.target))
            return None
        reason = f"it is {min(form.value for form in refused)}" if refused else self._out_of_reach(target)
        if reason:
            self._record(importer, mention, ImportOutcome.FAILED, target, reason)
            return None
        return target

    def _path(self, importer: AgentFile, written: str) -> Path:
        if written.startswith("~/"):
            home = self._loader.repository.home
            if home is None:
                raise OutsideError
            return Path(os.path.normpath(home / written.removeprefix("~/")))
        importer_path = importer.real_path if self._rules.resolves_from_link_target else importer.path
        return Path(os.path.normpath(importer_path.parent / written))

    def _out_of_reach(self, target: AgentFile) -> str:
        """Return why the agent does not go where a target lies, or "" if it does."""
        repository = self._loader.repository
        is_users_own = self._instructed_folder == repository.home != repository.root
        if is_users_own:
            return ""
        if not _is_inside(target.real_path, repository.root):
            return "it is outside the repository"
        if self._rules.stays_in_working_folder and not _is_inside(target.real_path, self._loader.folder):
            return "it is outside the working folder, which the user has to approve"
        return ""

    def _record(
        self,
        importer: AgentFile,
        mention: Mention,
        outcome: ImportOutcome,
        target: AgentFile | None = None,
        reason: str = "",
    ) -> None:
        key = (importer.path, mention.start, outcome)
        if key in self._recorded:
            return
        self._recorded.add(key)
        real_path = target.real_path if target else None
        attempt = ImportAttempt(importer, mention, self._instructed_folder, outcome, real_path, reason)
        self._loader.part.attempts.append(attempt)


def _is_inside(path: Path, folder: Path) -> bool:
    """Return what `is_relative_to` would, which is too slow to ask of each import."""
    return path.parts[: len(folder.parts)] == folder.parts


def record_unsupported_imports(loader: Loader, file: AgentFile, reason: str) -> None:
    """Record that an agent sends a file's `@path`s as plain text."""
    folder = loader.repository.instructed_folder(file.path)
    for mention in file.content.markup.mentions:
        outcome = ImportOutcome.IGNORED if mention.forms & _HIDING_FORMS else ImportOutcome.UNSUPPORTED
        loader.part.attempts.append(ImportAttempt(file, mention, folder, outcome, reason=reason))
