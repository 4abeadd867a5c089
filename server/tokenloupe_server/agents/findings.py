"""The findings about what agents load. They span files, so they are looked for once for a repository."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from tokenloupe_server.agents import agent_limits, broken_imports
from tokenloupe_server.agents.known import AGENTS
from tokenloupe_server.agents.load import Load, distinct_parts
from tokenloupe_server.agents.lookup import load_of
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.rules.base import Finding


def file_findings(repository: Repository, folders: Sequence[Path], files: Collection[Path]) -> list[Finding]:
    """Return what agents cut and fail to import in some files, when they start in these folders. Paths are real."""
    loads = [load_of(repository, agent, folder) for folder in folders for agent in AGENTS]
    named_agents = {agent for folder in folders for agent in repository.settings_in(folder).context.agents}
    found = [*agent_limits.find(repository, loads, files, named_agents), *broken_imports.find(loads, named_agents)]
    return [finding for finding in found if finding.path in files]


def loads_holding(loads: Sequence[Load], is_wanted: Callable[[Path], bool]) -> list[Load]:
    """Return those of the loads that hold a wanted file."""
    wanted_parts = {part for _, part in distinct_parts(loads) if any(map(is_wanted, part.paths))}
    return [load for load in loads if not wanted_parts.isdisjoint(load.parts)]
