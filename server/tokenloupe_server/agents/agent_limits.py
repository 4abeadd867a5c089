"""Finds where a coding agent cuts or drops text, and the skills that are past the specification's limits."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.counting import TokenCounter
from tokenloupe_server.agents.listings import SKILL_FILE
from tokenloupe_server.agents.load import Cause, Load, LoadProblem, distinct_parts
from tokenloupe_server.agents.repository import Repository
from tokenloupe_server.formatting import clipped
from tokenloupe_server.project.project_files import UnreadableError
from tokenloupe_server.rules.agent_limit import RULE
from tokenloupe_server.rules.base import Finding

_SKILL_NAME = re.compile(r"[a-z0-9-]{1,64}")
_LONGEST_DESCRIPTION = 1024
_MOST_BODY_TOKENS = 5000
_MOST_BODY_LINES = 500


def find(
    repository: Repository, loads: Sequence[Load], files: Collection[Path], named_agents: Collection[str]
) -> Iterator[Finding]:
    """Yield one finding for each cause in each file. Of `files`, the skills are also held to the specification."""
    by_cause: dict[tuple[Path, Cause], dict[str, LoadProblem]] = {}
    agents_with_full_listing = set()
    for load, part in distinct_parts(loads):
        for problem in part.problems:
            if problem.cause is Cause.LONG_LISTING:
                # Report it once for each agent, though it fills up at a different skill in each folder.
                if load.agent in agents_with_full_listing:
                    continue
                agents_with_full_listing.add(load.agent)
            by_cause.setdefault((problem.file.real_path, problem.cause), {}).setdefault(load.agent, problem)

    for (path, _), by_agent in by_cause.items():
        problems = list(by_agent.values())
        message = " ".join(problem.message for problem in problems)
        is_in_use = not named_agents or any(agent in named_agents for agent in by_agent)
        yield Finding(RULE.name, RULE.severity if is_in_use else "information", *problems[0].span, message, path=path)

    for path in (path for path in files if path.name == SKILL_FILE):
        with suppress(UnreadableError):  # checking the file itself says why
            for skill, span, cause, message in _specification_problems(repository, repository.read(path)):
                if (skill.real_path, cause) not in by_cause:
                    yield Finding(RULE.name, "information", *span, message, path=skill.real_path)


def _specification_problems(repository: Repository, skill: AgentFile) -> Iterator[LoadProblem]:
    """Yield what is past a limit of the specification. Each agent reports missing fields itself."""
    content = skill.content
    name, folder = skill.front_matter.text("name"), skill.real_path.parent.name
    if name and not _SKILL_NAME.fullmatch(name):
        message = "The Agent Skills specification allows a name of 1 to 64 lowercase letters, digits or hyphens."
        yield LoadProblem(skill, content.field_line("name"), Cause.SKILL_NAME, message)
    elif name and name != folder:
        message = f"The Agent Skills specification wants a skill to have the name of its folder, “{clipped(folder)}”."
        yield LoadProblem(skill, content.field_line("name"), Cause.SKILL_NAME, message)

    length = len(skill.front_matter.text("description"))
    if length > _LONGEST_DESCRIPTION:
        message = (
            f"This description has {length:,} characters, and the Agent Skills specification allows "
            f"{_LONGEST_DESCRIPTION:,}."
        )
        yield LoadProblem(skill, content.field_line("description"), Cause.LONG_DESCRIPTION, message)

    lines = content.body.strip().count("\n") + 1
    if content.size <= _MOST_BODY_TOKENS and lines <= _MOST_BODY_LINES:
        return  # it has no more tokens than bytes, so no tokenizer need be loaded
    engine = repository.workspace.engine(repository.workspace.settings.check_settings_for(skill.path))
    tokens = TokenCounter(engine).text(skill, content.body)
    if lines > _MOST_BODY_LINES or tokens > _MOST_BODY_TOKENS:
        message = (
            f"This skill's body has {tokens:,} tokens in {lines:,} lines. The Agent Skills specification advises "
            f"under {_MOST_BODY_TOKENS:,} tokens and {_MOST_BODY_LINES} lines; move details to files that it links to."
        )
        yield LoadProblem(skill, content.rest_of_line(0), Cause.LONG_BODY, message)
