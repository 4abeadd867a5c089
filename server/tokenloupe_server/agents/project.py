"""What all the agents load in one project, worked out when it is first asked."""

from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from tokenloupe_server.agents import claude_code, codex, copilot_cli, cursor, gemini_cli
from tokenloupe_server.agents.load import Load
from tokenloupe_server.agents.loader import Loader
from tokenloupe_server.agents.names import AGENT_FOLDERS
from tokenloupe_server.agents.repository import Repository

AGENTS = {
    agent.name: agent for agent in (claude_code.AGENT, codex.AGENT, gemini_cli.AGENT, copilot_cli.AGENT, cursor.AGENT)
}
_INSTRUCTION_FILES = frozenset({"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"})


class Reach(Enum):
    """How much of a load is wanted. Each includes the one before, and takes longer."""

    INSTRUCTIONS = auto()
    """Instruction files, rules and imports, from the root to the working folder."""
    START = auto()
    """All that is sent at the start."""
    EVERYTHING = auto()
    """Also the files below the working folder, which takes a listing of the project."""


class Project:
    """The loads of one unchanging view of a repository."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.root = repository.root
        self._loads: dict[tuple[str, Path, Reach, str], Load] = {}

    def load(self, agent: str, folder: Path, reach: Reach = Reach.START, model: str = "") -> Load:
        """Return what an agent loads when it is started in a folder."""
        # The model matters only to listings.
        key = (agent, folder, reach, "" if reach is Reach.INSTRUCTIONS else model)
        if key not in self._loads:
            self._loads[key] = self._build(*key)
        return self._loads[key]

    def loads(self, folders: Iterable[Path], reach: Reach = Reach.START, model: str = "") -> list[Load]:
        """Return the load of each agent in each of these folders."""
        return [self.load(agent, folder, reach, model) for folder in folders for agent in AGENTS]

    def start_folders(self) -> list[Path]:
        """Return the root, and each folder that has instructions of its own. It lists the whole project."""
        folders = self.repository.folders_holding(self._telling_names())
        return list(dict.fromkeys([self.root, *folders]))

    def start_folders_above(self, folder: Path) -> list[Path]:
        """Return the start folders on the way from the root to a folder, which may be the last of them."""
        names = self._telling_names()
        way = [each for each in reversed([folder, *folder.parents]) if self.root in each.parents]
        return [self.root, *(each for each in way if not names.isdisjoint(self.repository.entries(each)))]

    def _build(self, name: str, folder: Path, reach: Reach, model: str) -> Load:
        agent, looks_below = AGENTS[name], reach is Reach.EVERYTHING
        if reach is Reach.START:
            load = self.load(name, folder, Reach.INSTRUCTIONS).copy()
        else:
            load = Load(agent.name, agent.title, folder)
            agent.add_instructions(Loader(agent, self.repository, load, looks_below))
        if agent.add_listings and reach is not Reach.INSTRUCTIONS:
            agent.add_listings(Loader(agent, self.repository, load, looks_below, model))
        return load

    def _telling_names(self) -> frozenset[str]:
        """Return the names that show that a folder has instructions."""
        configured = self.load(codex.AGENT.name, self.root, Reach.INSTRUCTIONS).configured_names
        return _INSTRUCTION_FILES | AGENT_FOLDERS | frozenset(configured)
