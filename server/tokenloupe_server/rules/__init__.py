"""The rules, one to a file. Each file holds its rule's explanation, from which pages/ is made."""

from tokenloupe_server.rules import (
    agent_limit,
    broken_import,
    decomposed_text,
    double_space,
    glitch_token,
    high_tokens_per_word,
    indented_json,
    indented_string,
    invisible_character,
    not_counted,
    opaque_string,
    over_budget,
    over_growth,
    padded_table,
    repeated_paragraph,
    special_token,
    trailing_space,
    unknown_token,
)
from tokenloupe_server.rules.rule import Rule

PASSAGE_RULES = (
    double_space.RULE,
    high_tokens_per_word.RULE,
    trailing_space.RULE,
    padded_table.RULE,
    decomposed_text.RULE,
    invisible_character.RULE,
    indented_json.RULE,
    repeated_paragraph.RULE,
    opaque_string.RULE,
    indented_string.RULE,
    unknown_token.RULE,
    special_token.RULE,
    glitch_token.RULE,
)
"""The rules that `check_and_fix` runs over each passage of a file."""

_WHOLE_FILE_RULES = (
    over_budget.RULE,
    over_growth.RULE,
    agent_limit.RULE,
    broken_import.RULE,
    not_counted.RULE,
)

RULES: dict[str, Rule] = {rule.name: rule for rule in (*PASSAGE_RULES, *_WHOLE_FILE_RULES)}
