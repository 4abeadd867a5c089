"""The rules, one to a file. docs/rules.md is their reference."""

from tokenloupe_server.rules import (
    decomposed_text,
    double_space,
    glitch_token,
    high_tokens_per_word,
    indented_json,
    indented_string,
    invisible_character,
    opaque_string,
    padded_table,
    repeated_paragraph,
    special_token,
    trailing_space,
    unknown_token,
)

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
"""over-budget and not-counted are about a whole file, and are run apart."""
