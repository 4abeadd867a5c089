"""Tells from its path alone whether a coding agent loads a file, and for which folder."""

import re
from pathlib import Path, PurePosixPath

# Each pattern matches the end of a path, as most agents also look in folders below the root.
_AGENT_PATHS = (
    r"(CLAUDE|CLAUDE\.local|AGENTS|AGENTS\.override|GEMINI)\.md",
    r"\.cursorrules",
    r"\.cursor/rules/.+\.mdc",
    r"\.claude/(rules|commands|agents)/.+\.md",
    r"\.codex/agents/[^/]+\.toml",
    r"\.gemini/agents/[^/]+\.md",
    r"\.gemini/commands/.+\.toml",
    r"\.github/copilot-instructions\.md",
    r"\.github/instructions/.+\.instructions\.md",
    r"\.github/agents/.+\.md",
    r"SKILL\.md",
)
_AGENT_PATH = re.compile(f"(?:^|/)(?:{'|'.join(_AGENT_PATHS)})$")

# Copilot CLI takes these too. Below the root, such a name is more often a page of a manual.
_LOWERCASE_AT_ROOT = frozenset({"agents.md", "claude.md", "gemini.md"})

AGENT_FOLDERS = frozenset({".agents", ".claude", ".codex", ".copilot", ".cursor", ".gemini", ".github"})
"""The folders in which agents keep their files."""


def is_agent_file(path: PurePosixPath) -> bool:
    """Return whether some agent loads a file of this path, given from the project's root."""
    name = path.as_posix()
    return name in _LOWERCASE_AT_ROOT or _AGENT_PATH.search(name) is not None


def instructed_folder(path: Path, root: Path) -> Path:
    """Return the folder that a file gives instructions for: `web` for `web/.claude/rules/style.md`."""
    for folder in path.parents:
        if folder == root:
            break
        if folder.name in AGENT_FOLDERS:
            return folder.parent
    return path.parent
