"""The broken-import rule. `agents.broken_imports` finds it."""

from tokenloupe_server.rules.rule import Example, Rule

RULE = Rule(
    name="broken-import",
    severity="warning",
    finds="An `@path` with a text file's suffix that no agent loads when it is started in that file's folder. The "
    "message says why: the file may be missing, not text, outside the repository or too many imports deep, or "
    "punctuation may hide it. If `[context]` names agents, it is enough that those do not load it.",
    why="The agent skips the import without a word, so the model never gets those instructions.",
    example=Example(
        "",
        "In `CLAUDE.md`, `@docs/testing.md` is reported once that file is renamed. `@scope/package`, an e-mail "
        "address and anything in backticks are not imports.",
    ),
)
