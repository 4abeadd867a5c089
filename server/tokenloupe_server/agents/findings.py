"""The findings about what agents load. They span files, so they are looked for once for a repository."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from tokenloupe_server.agents import agent_limits, broken_imports
from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.counting import Counter
from tokenloupe_server.agents.known import AGENTS
from tokenloupe_server.agents.listings import SKILL_FILE
from tokenloupe_server.agents.load import Load, distinct_parts
from tokenloupe_server.agents.loads import load_of
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.project.project_files import UnreadableError
from tokenloupe_server.rules.base import Finding


def file_findings(repository: Repository, folders: Sequence[Path], files: Collection[Path]) -> list[Finding]:
    """Return what agents cut and fail to import in some files, when they start in these folders. Paths are real."""
    workspace = repository.workspace
    loads = [load_of(repository, agent, folder) for folder in folders for agent in AGENTS]
    named_agents = {agent for folder in folders for agent in repository.settings_in(folder).context.agents}

    def count_body(skill: AgentFile) -> int:
        engine = workspace.engine(workspace.settings.check_settings_for(skill.path))
        return Counter(engine).text(skill, skill.content.body)

    found = [
        *agent_limits.find(loads, _skills(repository, files), named_agents, count_body),
        *broken_imports.find(loads, named_agents),
    ]
    return [finding for finding in found if finding.path in files]


def loads_holding(loads: Sequence[Load], is_wanted: Callable[[Path], bool]) -> list[Load]:
    """Return those of the loads that hold a wanted file."""
    wanted_parts = {part for _, part in distinct_parts(loads) if any(map(is_wanted, part.paths))}
    return [load for load in loads if not wanted_parts.isdisjoint(load.parts)]


def _skills(repository: Repository, files: Collection[Path]) -> list[AgentFile]:
    skills = []
    for path in files:
        if path.name == SKILL_FILE:
            with suppress(UnreadableError):  # checking the file itself says why
                skills.append(repository.read(path))
    return skills
