"""The over-budget rule. `judge` finds it."""

from tokenloupe_server.rules.rule import Example, Rule

RULE = Rule(
    name="over-budget",
    severity="error",
    finds="The place where a file, a saved request or an agent's start crosses the `budget` in your settings. A "
    "template is measured with what it includes, and source code by its strings. The message gives the excess and "
    "the largest parts.",
    why="Prompts grow a little with each change. A budget makes the growth visible before it costs money or "
    "fills the context window.",
    example=Example("", "With `budget = 10`, the finding starts at the first token that does not fit."),
)
