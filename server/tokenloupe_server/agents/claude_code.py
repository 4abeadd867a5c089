"""What Claude Code loads, as observed in version 2.1.358."""

import json
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.front_matter import as_texts
from tokenloupe_server.agents.imports import Importer, ImportRules, Repeats
from tokenloupe_server.agents.listings import Listing, add_body, has_fields, shortened, skill_files
from tokenloupe_server.agents.load import Cause, Item, ItemKind, Omission
from tokenloupe_server.agents.loader import Agent, Framing, Loader
from tokenloupe_server.agents.mentions import Form
from tokenloupe_server.span import Span

_SHARED_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_LOCAL_FILE = "CLAUDE.local.md"
_FALLBACK_FILES = ("AGENTS.md", ".claude/AGENTS.md")
_LARGEST_FILE = 4 * 1024 * 1024
_LONGEST_DESCRIPTION = 1536
_LONGEST_LISTING = 30_000
_LONGEST_LISTING_WITH_HAIKU = 8000
_IMPORTS = ImportRules(
    deepest_hop=4,
    repeats=Repeats.NEVER,
    not_imported=frozenset({Form.PARENTHESES, Form.COMMENT, Form.INDENTED_CODE, Form.TILDE_FENCE, Form.FRONT_MATTER}),
    stays_in_working_folder=True,
    resolves_from_link_target=True,
)


def _add_instructions(loader: Loader) -> None:
    settings = loader.read_settings(loader.folder / ".claude/settings.json", json.loads)
    excludes = as_texts(settings.get("claudeMdExcludes"))
    importer = Importer(loader, _IMPORTS, partial(_sent_text, loader, excludes))
    folders_above = reversed(loader.repository.root.parents) if loader.homes else []
    chain = [*folders_above, *loader.chain]
    has_own_files = any(_has_content(file, excludes) for file in _own_files(loader, chain))
    shared_names = _SHARED_FILES if has_own_files else (*_SHARED_FILES, *_FALLBACK_FILES)

    for home in loader.homes:
        _add_folder(loader, importer, home / ".claude", ["CLAUDE.md"], "rules", at_start=True)
    for folder in chain:
        _add_folder(loader, importer, folder, shared_names, ".claude/rules", at_start=True)
    for folder in loader.folders_below({*shared_names, _LOCAL_FILE, ".claude"}):
        _add_folder(loader, importer, folder, shared_names, ".claude/rules", at_start=False)


def _own_files(loader: Loader, chain: list[Path]) -> Iterator[AgentFile]:
    """Yield the project's CLAUDE files. If one has content, AGENTS.md is not read."""
    users_files = [home / ".claude/CLAUDE.md" for home in loader.homes]
    for folder in chain:
        files = loader.read_each(folder, (*_SHARED_FILES, _LOCAL_FILE))
        yield from (file for file in files if file.path not in users_files)


def _add_folder(
    loader: Loader, importer: Importer, folder: Path, names: Collection[str], rules: str, at_start: bool
) -> None:
    for file in loader.read_each(folder, names):
        importer.add(file, ItemKind.INSTRUCTIONS, at_start)
    for file in loader.read_folder(folder / rules, ".md"):
        importer.add(file, ItemKind.RULE, at_start and not _is_scoped(file), imports_at_start=at_start)
    for file in loader.read_each(folder, [_LOCAL_FILE]):
        importer.add(file, ItemKind.INSTRUCTIONS, at_start)


def _sent_text(loader: Loader, excludes: list[str], file: AgentFile, kind: ItemKind, at_start: bool) -> Item | None:
    """Return a file without its front matter and comments, or None if it is excluded."""
    if _is_excluded(file, excludes):
        return None
    if file.content.size > _LARGEST_FILE:
        reason = "skips this file, as it is over 4 MiB"
        loader.report(file, file.content.rest_of_line(0), Cause.FILE_SIZE, reason)
        everything = Omission(Span(0, len(file.content.text)), reason)
        return Item(file, kind, "", at_start, cut=file.content.size, omissions=(everything,))
    omissions = _stripped_parts(file)
    return Item(file, kind, _text_without(file, omissions), at_start, omissions=omissions)


def _stripped_parts(file: AgentFile) -> tuple[Omission, ...]:
    comments = [Omission(span, "strips this comment") for span in file.content.markup.block_comments]
    if file.front_matter.end:
        return (Omission(Span(0, file.front_matter.end), "strips the front matter"), *comments)
    return tuple(comments)


def _text_without(file: AgentFile, omissions: tuple[Omission, ...]) -> str:
    kept, position = [], 0
    for span, _ in omissions:
        kept.append(file.content.text[position : span.start])
        position = span.end
    kept.append(file.content.text[position:])
    return "".join(kept)


def _has_content(file: AgentFile, excludes: list[str]) -> bool:
    if _is_excluded(file, excludes):
        return False
    return file.content.size > _LARGEST_FILE or bool(_text_without(file, _stripped_parts(file)).strip())


def _is_excluded(file: AgentFile, excludes: list[str]) -> bool:
    if not excludes:
        return False
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    try:
        return glob.globmatch(file.path.as_posix(), excludes, flags=flags)
    except Exception:  # wcmatch has no public name for its error about braces that expand too far
        return False


def _is_scoped(file: AgentFile) -> bool:
    """Return whether a rule or skill waits for a file that matches its `paths`."""
    return any(pattern != "**" for pattern in file.front_matter.texts("paths"))


def _add_listings(loader: Loader) -> None:
    longest = _LONGEST_LISTING_WITH_HAIKU if "haiku" in loader.model.lower() else _LONGEST_LISTING
    skills = Listing(loader, longest, wrapper_characters=3)
    subagents = Listing(loader)
    for folder in [*reversed(loader.chain), *loader.homes]:
        for file in skill_files(loader, folder / ".claude/skills", nested=False):
            _add_skill(loader, skills, file, ItemKind.SKILL, file.path.parent.name)
        commands = folder / ".claude/commands"
        for file in loader.read_folder(commands, ".md"):
            name = ":".join(file.path.relative_to(commands).parts).removesuffix(".md")
            _add_skill(loader, skills, file, ItemKind.COMMAND, name)
        for file in loader.read_folder(folder / ".claude/agents", ".md"):
            name = file.front_matter.text("name")
            if has_fields(loader, file, ItemKind.SUBAGENT, "name", "description") and subagents.claim(name):
                subagents.add(file, ItemKind.SUBAGENT, name, file.front_matter.text("description"))
                add_body(loader, file, ItemKind.SUBAGENT)
    for folder in loader.folders_below({".claude"}):
        for file in skill_files(loader, folder / ".claude/skills", nested=False):
            add_body(loader, file, ItemKind.SKILL)


def _add_skill(loader: Loader, listing: Listing, file: AgentFile, kind: ItemKind, name: str) -> None:
    """Add a skill or a command, which Claude Code treats alike."""
    if not listing.claim(name):
        return
    is_waiting = kind is ItemKind.SKILL and _is_scoped(file)
    if not is_waiting and not file.front_matter.is_true("disable-model-invocation"):
        description = file.front_matter.text("description") or _first_line(file)
        if when_to_use := file.front_matter.text("when_to_use"):
            description += f" - {when_to_use}"
        description, cut = shortened(loader, file, description, _LONGEST_DESCRIPTION, "…")
        listing.add(file, kind, name, description, cut)
    add_body(loader, file, kind)


def _first_line(file: AgentFile) -> str:
    line, _, _ = file.content.body.lstrip().partition("\n")
    return line.lstrip("#").strip()


AGENT = Agent(
    name="claude-code",
    title="Claude Code",
    tokenizer="claude",
    framing=Framing(first_file=77, further_file=25, imported_file=20, listing=3),
    reads=("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude"),
    prompts=(r"\.claude/(rules|commands|agents)/.+\.md",),
    add_instructions=_add_instructions,
    add_listings=_add_listings,
)
