"""What Gemini CLI loads, as observed in version 0.72.0."""

import json
import re
import tomllib

from tokenloupe_server.agents.front_matter import as_texts
from tokenloupe_server.agents.imports import Importer, ImportRules, Repeats
from tokenloupe_server.agents.listings import Listing, add_body, has_fields, skill_files
from tokenloupe_server.agents.load import ItemKind
from tokenloupe_server.agents.loader import Agent, Framing, Loader, setting_at
from tokenloupe_server.agents.mentions import Form

_FILE_NAME = "GEMINI.md"
_SKILL_FOLDERS = (".agents/skills", ".gemini/skills")
_IMPORTS = ImportRules(
    deepest_hop=5,
    repeats=Repeats.EVERY_TIME,
    not_imported=frozenset({Form.BEFORE_PUNCTUATION, Form.BOLD, Form.BEFORE_SECTION, Form.PARENTHESES}),
)
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


def _add_instructions(loader: Loader) -> None:
    names = [*_setting(loader, "context", "fileName"), _FILE_NAME]
    importer = Importer(loader, _IMPORTS)
    for folder in [*(home / ".gemini" for home in loader.homes), *loader.chain]:
        for file in loader.read_each(folder, names):
            importer.add(file, ItemKind.INSTRUCTIONS, at_start=True)
    for folder in loader.folders_below(names):
        for file in loader.read_each(folder, names):
            importer.add(file, ItemKind.INSTRUCTIONS, at_start=False)


def _setting(loader: Loader, *keys: str) -> list[str]:
    settings = loader.read_settings(loader.folder / ".gemini/settings.json", _parse_json_with_comments)
    return as_texts(setting_at(settings, *keys))


def _parse_json_with_comments(text: str) -> object:
    return json.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or "", text))


def _add_listings(loader: Loader) -> None:
    _add_skills(loader)
    _add_subagents_and_commands(loader)


def _add_skills(loader: Loader) -> None:
    disabled = _setting(loader, "skills", "disabled")
    listing = Listing(loader)
    for folder in (base / name for base in [loader.folder, *loader.homes] for name in _SKILL_FOLDERS):
        for file in skill_files(loader, folder, nested=False):
            name = file.front_matter.text("name")
            if name in disabled or not has_fields(loader, file, ItemKind.SKILL, "name", "description"):
                continue
            if listing.claim(name):
                listing.add(file, ItemKind.SKILL, name, file.front_matter.text("description"))
                add_body(loader, file, ItemKind.SKILL)


def _add_subagents_and_commands(loader: Loader) -> None:
    """Add the user's subagents, which are listed, and the project's subagents and commands, which are not."""
    listing = Listing(loader)
    for home in loader.homes:
        for file in loader.read_folder(home / ".gemini/agents", ".md", nested=False):
            if has_fields(loader, file, ItemKind.SUBAGENT, "name", "description"):
                listing.add(
                    file, ItemKind.SUBAGENT, file.front_matter.text("name"), file.front_matter.text("description")
                )
                add_body(loader, file, ItemKind.SUBAGENT)
    if loader.folder not in loader.homes:
        for file in loader.read_folder(loader.folder / ".gemini/agents", ".md", nested=False):
            add_body(loader, file, ItemKind.SUBAGENT)
    for file in loader.read_folder(loader.folder / ".gemini/commands", ".toml"):
        fields = loader.read_settings(file.path, tomllib.loads)
        loader.add_text(file, ItemKind.COMMAND, str(fields.get("prompt", "")), at_start=False)


AGENT = Agent(
    name="gemini-cli",
    title="Gemini CLI",
    tokenizer="gemini",
    framing=Framing(first_file=44, further_file=31, imported_file=16, listing=43),
    reads=(_FILE_NAME, ".gemini", ".agents"),
    prompts=(r"\.gemini/agents/[^/]+\.md", r"\.gemini/commands/.+\.toml"),
    add_instructions=_add_instructions,
    add_listings=_add_listings,
)
