"""Skills, commands and subagents: a line in a listing at the start, and a body that waits until it is used."""

from pathlib import Path

from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.load import Cause, Item, ItemKind, LoadPart
from tokenloupe_server.agents.loader import Loader

SKILL_FILE = "SKILL.md"


def skill_files(loader: Loader, skills_folder: Path, nested: bool) -> list[AgentFile]:
    """Return the SKILL.md of each folder in a folder of skills, and if `nested`, of those further down."""

    def search() -> tuple[list[AgentFile], LoadPart]:
        finder = Loader(loader.agent, loader.repository, loader.folder, looks_below=False)
        files: dict[Path, AgentFile] = {}
        for folder in finder.walk(skills_folder) if nested else finder.subfolders(skills_folder):
            if file := finder.read(folder / SKILL_FILE):
                files.setdefault(file.real_path, file)
        return list(files.values()), finder.part

    # In a monorepo, hundreds of start folders share the root's skills.
    files, left_out = loader.repository.memo.get((skill_files, skills_folder, nested), search)
    loader.part.gaps += left_out.gaps
    loader.part.unreadable |= left_out.unreadable
    return files


class Listing:
    """One list that an agent shows the model.

    Past `most_characters`, entries keep only their names. Each entry's wrapper takes `wrapper_characters` of those.
    `framing` is the tokens around each entry, and `first_framing` those that the list brings along.
    """

    def __init__(
        self,
        loader: Loader,
        most_characters: int | None = None,
        wrapper_characters: int = 0,
        framing: int | None = None,
        first_framing: int = 0,
    ) -> None:
        self._loader = loader
        self._framing = loader.agent.framing.listing if framing is None else framing
        self._first_framing = first_framing
        self._most_characters = most_characters
        self._wrapper_characters = wrapper_characters
        self._characters = 0
        self._is_full = False
        self._names: set[str] = set()

    def claim(self, name: str) -> bool:
        """Return whether a name is still free, and take it, so that the first file of a name wins."""
        is_free = name not in self._names
        self._names.add(name)
        return is_free

    def add_file(
        self, file: AgentFile, kind: ItemKind, name: str, is_listed: bool = True, plugin: str | None = None
    ) -> None:
        """Add a file's entry and its body, unless an earlier file has the same name."""
        if not self.claim(name):
            return
        if is_listed:
            self.add(file, kind, name, file.front_matter.text("description"), plugin=plugin)
        add_body(self._loader, file, kind, plugin)

    def add(
        self, file: AgentFile, kind: ItemKind, name: str, description: str, cut: int = 0, plugin: str | None = None
    ) -> None:
        """Add a file's entry. `cut` is the number of bytes that its description has lost already."""
        text = f"{name}: {description}" if description else name
        self._characters += len(text) + self._wrapper_characters
        if self._most_characters is not None and self._characters > self._most_characters:
            text = name
            cut += len(description.encode())
            self._report_full(file, self._most_characters)
        framing = self._first_framing + self._framing
        self._first_framing = 0
        self._loader.add(Item(file, kind, text, at_start=True, is_listing=True, framing=framing, cut=cut, name=plugin))

    def _report_full(self, file: AgentFile, most_characters: int) -> None:
        if not self._is_full:
            self._is_full = True
            reason = (
                f"lists this skill and later ones by name only, past about {most_characters:,} characters of listing"
            )
            self._loader.report(file, file.content.field_line("description"), Cause.LONG_LISTING, reason)


def add_body(loader: Loader, file: AgentFile, kind: ItemKind, plugin: str | None = None) -> None:
    """Add the text after a file's front matter, which waits until it is used."""
    if file.content.body.strip():
        loader.add(Item(file, kind, file.content.body, at_start=False, name=plugin))


def shortened(loader: Loader, file: AgentFile, description: str, most: int, ellipsis: str) -> tuple[str, int]:
    """Return a description within an agent's limit of characters, and how many bytes it lost."""
    if len(description) <= most:
        return description, 0
    kept = most - len(ellipsis)
    reason = f"cuts this description at {most:,} of its {len(description):,} characters"
    loader.report(file, file.content.field_line("description"), Cause.LONG_DESCRIPTION, reason)
    return description[:kept] + ellipsis, len(description[kept:].encode())


def has_fields(loader: Loader, file: AgentFile, kind: ItemKind, *keys: str) -> bool:
    """Return whether a file has the fields that an agent needs to list it, and report it if not."""
    missing = [key for key in keys if not file.front_matter.text(key)]
    # A folder of subagents may also hold a README, which has no front matter.
    if missing and (kind is ItemKind.SKILL or file.front_matter.end):
        reason = f"does not list this {kind}, as it has no {' or '.join(missing)}"
        loader.report(file, file.content.rest_of_line(0), Cause.FRONT_MATTER, reason)
    return not missing
