"""The agents that we know, and what their entries say about a file's name."""

import re
from pathlib import PurePosixPath

from tokenloupe_server.agents import claude_code, codex, copilot_cli, cursor, gemini_cli, opencode
from tokenloupe_server.agents.listings import SKILL_FILE

_ALL = (
    claude_code.AGENT,
    codex.AGENT,
    gemini_cli.AGENT,
    copilot_cli.AGENT,
    cursor.AGENT,
    opencode.AGENT,
)
AGENTS = {agent.name: agent for agent in _ALL}

READ_NAMES = frozenset(name for agent in _ALL for name in agent.reads)
"""A folder that holds one of these is one that an agent may be started in."""
AGENT_FOLDERS = frozenset(name for name in READ_NAMES if re.fullmatch(r"\.[\w-]+", name))

OTHER_AGENTS_NAMES = (
    *(".amazonq", ".augment", ".clinerules", ".continue", ".goosehints", ".junie", ".kilocode", ".kiro", ".roo"),
    *(".roorules", ".trae", ".windsurf", ".windsurfrules"),
)
"""The files and folders of agents whose loads we do not know."""

_INSTRUCTION_FILES = [name for name in READ_NAMES if name.endswith(".md")]
_PROMPT_PATHS = [
    *map(re.escape, [*_INSTRUCTION_FILES, SKILL_FILE]),
    *(each for agent in _ALL for each in agent.prompts),
    *(rf"{re.escape(name)}(/.+\.md)?" for name in OTHER_AGENTS_NAMES),
]
# Most agents also look in the folders below the root, so only the end of a path must match.
_PROMPT_PATH = re.compile(f"(?:^|/)(?:{'|'.join(_PROMPT_PATHS)})$")
_LOWERCASE_FILES = frozenset(name.lower() for name in _INSTRUCTION_FILES)


def is_agent_file(path: PurePosixPath) -> bool:
    """Return whether a path from the project's root is that of some agent's prompt."""
    return _PROMPT_PATH.search(path.as_posix()) is not None


def is_in_other_case(name: str) -> bool:
    """Return whether a name is one like `agents.md`. An agent may load it, but it is more often a manual's page."""
    return name in _LOWERCASE_FILES and name not in READ_NAMES
