"""What Cursor loads, according to its documentation. It has not been observed."""

from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.listings import add_body
from tokenloupe_server.agents.load import Item, ItemKind
from tokenloupe_server.agents.loader import Agent, Framing, Loader

_ROOT_FILES = ("AGENTS.md", "CLAUDE.md", ".cursorrules")
_NESTED_FILE = "AGENTS.md"


def _add_instructions(loader: Loader) -> None:
    root, *nested = loader.chain
    below = loader.folders_below({_NESTED_FILE, ".cursor"})
    for file in loader.read_each(root, _ROOT_FILES):
        loader.add_text(file, ItemKind.INSTRUCTIONS, file.content.text, at_start=True)
    # Every file of the working folder is below these, so they load with the first that is read.
    for folder in nested:
        for file in loader.read_each(folder, [_NESTED_FILE]):
            loader.add_text(file, ItemKind.INSTRUCTIONS, file.content.text, at_start=True)
    for folder in loader.chain:
        for file in loader.read_folder(folder / ".cursor/rules", ".mdc"):
            _add_rule(loader, file)
    for folder in below:
        for file in loader.read_each(folder, [_NESTED_FILE]):
            loader.add_text(file, ItemKind.INSTRUCTIONS, file.content.text, at_start=False)
        for file in loader.read_folder(folder / ".cursor/rules", ".mdc"):
            add_body(loader, file, ItemKind.RULE)


def _add_rule(loader: Loader, file: AgentFile) -> None:
    always_applies = file.front_matter.is_true("alwaysApply")
    description = file.front_matter.text("description")
    if description and not always_applies and not file.front_matter.texts("globs"):
        loader.add(Item(file, ItemKind.RULE, description, at_start=True, is_listing=True))
    loader.add_text(file, ItemKind.RULE, file.content.body, at_start=always_applies)


AGENT = Agent(
    name="cursor",
    title="Cursor",
    tokenizer="o200k_base",
    framing=Framing(),
    reads=("AGENTS.md", "CLAUDE.md", ".cursor"),
    prompts=(r"\.cursorrules", r"\.cursor/rules/.+\.mdc"),
    add_instructions=_add_instructions,
)
