"""Finds where a coding agent cuts or drops text, and the skills that are past the specification's limits."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from tokenloupe_server.agents.agent_file import AgentFile
from tokenloupe_server.agents.load import Cause, Load, LoadProblem, distinct_parts
from tokenloupe_server.formatting import clipped
from tokenloupe_server.rules.agent_limit import RULE
from tokenloupe_server.rules.base import Finding

_SKILL_NAME = re.compile(r"[a-z0-9-]{1,64}")
_LONGEST_DESCRIPTION = 1024
_MOST_BODY_TOKENS = 5000
_MOST_BODY_LINES = 500


def find(
    loads: Sequence[Load],
    skills: Sequence[AgentFile],
    named_agents: Collection[str],
    count_body: Callable[[AgentFile], int],
) -> Iterator[Finding]:
    """Yield one finding for each cause in each file. `count_body` gives a skill's tokens."""
    by_cause: dict[tuple[Path, Cause], dict[str, LoadProblem]] = {}
    agents_with_full_listing = set()
    for load, part in distinct_parts(loads):
        for problem in part.problems:
            if problem.cause is Cause.LONG_LISTING:
                # It fills up at another skill in each folder.
                if load.agent in agents_with_full_listing:
                    continue
                agents_with_full_listing.add(load.agent)
            by_cause.setdefault((problem.file.real_path, problem.cause), {}).setdefault(load.agent, problem)

    for (path, _), by_agent in by_cause.items():
        problems = list(by_agent.values())
        message = " ".join(problem.message for problem in problems)
        is_in_use = not named_agents or any(agent in named_agents for agent in by_agent)
        yield Finding(RULE.name, RULE.severity if is_in_use else "information", *problems[0].span, message, path=path)

    for skill in skills:
        for problem in _specification_problems(skill, count_body):
            if (skill.real_path, problem.cause) not in by_cause:
                yield Finding(RULE.name, "information", *problem.span, problem.message, path=skill.real_path)


def _specification_problems(skill: AgentFile, count_body: Callable[[AgentFile], int]) -> Iterator[LoadProblem]:
    """Yield what is past a limit of the specification. A field that is absent is for each agent to judge."""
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
    tokens = count_body(skill) if content.size > _MOST_BODY_TOKENS or lines > _MOST_BODY_LINES else 0
    if lines > _MOST_BODY_LINES or tokens > _MOST_BODY_TOKENS:
        message = (
            f"This skill's body has {tokens:,} tokens in {lines:,} lines. The Agent Skills specification advises "
            f"under {_MOST_BODY_TOKENS:,} tokens and {_MOST_BODY_LINES} lines; move details to files that it links to."
        )
        yield LoadProblem(skill, content.rest_of_line(0), Cause.LONG_BODY, message)
