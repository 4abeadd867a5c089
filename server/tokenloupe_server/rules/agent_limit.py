"""The agent-limit rule. `agents.agent_limits` finds it."""

from tokenloupe_server.rules.rule import Example, Rule

RULE = Rule(
    name="agent-limit",
    severity="warning",
    finds="The place where a coding agent cuts or drops text, such as the byte at which Codex stops reading "
    "`AGENTS.md`. It also finds a skill whose name, description or body is past the limits of the Agent Skills "
    "specification, which is only information. If `[context]` names agents, so is what the others cut.",
    why="The agent does not tell you. The instructions past the limit look as if they apply, and the model never "
    "sees them.",
    example=Example(
        "",
        "In an `AGENTS.md` of 40,000 bytes, the finding stands at byte 32,768, and says how much Codex loses.",
    ),
)
