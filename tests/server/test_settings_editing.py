import tomllib

import pytest

from tests.support import posix_only
from tokenloupe import TokenloupeError
from tokenloupe_server.project.settings.editing import pattern_for, with_prompt_mark, with_rule_off, with_tokenizer
from tokenloupe_server.project.settings.patterns import matches

OWN = "tokenloupe.toml"
SHARED = "pyproject.toml"
LAYOUTS = [
    (OWN, ""),
    (OWN, "budget = 3 # the most"),
    (OWN, '# Our settings\n\n# Rules\n[rules]\ndouble-space = "hint" # for now\n'),
    (OWN, '[[files]]\nmatch = ["x"]\n\n# Rules\n[rules]\n\n[[files]]\nmatch = ["y"]\n'),
    (OWN, 'files = [\n  { match = ["x"] }, # ours\n]\n'),
    (SHARED, '[project]\nabout = """\ntwo\nlines"""\n\n[tool.tokenloupe]\nbudget = 3\n\n# Lint\n[tool.ruff]\n'),
    (SHARED, '[tool.tokenloupe.rules]\ndouble-space = "hint"\n\n# Lint\n[tool.ruff]\n'),
    (SHARED, '[tool.tokenloupe]\n\n[project]\n\n[[tool.tokenloupe.files]]\nmatch = ["x"]\n'),
    (SHARED, "[tool]\ntokenloupe.budget = 3\nother.size = 1\n"),
]


def settings_in(text, name=OWN):
    values = tomllib.loads(text)
    return values["tool"]["tokenloupe"] if name == SHARED else values


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_every_old_line_stays_in_its_order(name, text, line_end):
    text = text.replace("\n", line_end)
    new = with_rule_off(text, name, "docs/a.md", "double-space")
    new = with_prompt_mark(new, name, "docs/a.md", True)
    new = with_tokenizer(new, name, "gpt2")
    new_lines = iter(new.splitlines())
    assert all(line in new_lines for line in text.splitlines())
    assert new.count("\r\n") == (new.count("\n") if "\r\n" in text else 0)

    settings = settings_in(new, name)
    own_entries = [entry for entry in settings["files"] if entry["match"] == ["/docs/a.md"]]
    assert (own_entries[0]["rules"], own_entries[-1]["prompt"]) == ({"double-space": "off"}, True)
    assert settings["tokenizer"] == "gpt2"


def test_a_comment_stays_with_the_table_below_it():
    assert with_tokenizer("# Rules\n[rules]\n", OWN, "gpt2") == 'tokenizer = "gpt2"\n\n# Rules\n[rules]\n'
    assert with_tokenizer("#:schema a.json\n", OWN, "gpt2") == '#:schema a.json\ntokenizer = "gpt2"\n'
    shared = with_tokenizer("[tool.tokenloupe]\n\n# Lint\n[tool.ruff]\n", SHARED, "gpt2")
    assert shared == '[tool.tokenloupe]\ntokenizer = "gpt2"\n\n# Lint\n[tool.ruff]\n'


def test_settings_in_an_inline_table():
    text = with_prompt_mark("[tool]\ntokenloupe = { budget = 3 }\n", SHARED, "a.md", False)
    assert settings_in(text, SHARED) == {"budget": 3, "files": [{"match": ["/a.md"], "prompt": False}]}


def test_a_file_keeps_one_entry():
    text = with_prompt_mark("", OWN, "a.md", True)
    for rule in ("double-space", "padded-table"):
        text = with_rule_off(text, OWN, "a.md", rule)
    text = with_prompt_mark(text, OWN, "a.md", False)
    rules = {"double-space": "off", "padded-table": "off"}
    assert settings_in(text)["files"] == [{"match": ["/a.md"], "prompt": False, "rules": rules}]


def test_a_later_entry_does_not_override_the_change():
    text = '[[files]]\nmatch = ["/a.md"]\nbudget = 9\n[[files]]\nmatch = ["*.md"]\nprompt = true\n'
    assert settings_in(with_prompt_mark(text, OWN, "a.md", False))["files"][2] == {"match": ["/a.md"], "prompt": False}


def test_turning_a_rule_off_leaves_a_listed_file_a_prompt():
    text = with_rule_off('[[files]]\nmatch = ["/a.md"]\n', OWN, "a.md", "double-space")
    assert settings_in(text)["files"][0] == {"match": ["/a.md"]}


def test_a_tokenizer_is_saved_where_the_file_gets_its_own():
    text = 'tokenizer = "bytes" # all\n[[files]]\nmatch = ["a.md"]\ntokenizer = "words" # some\n'
    assert with_tokenizer(text, OWN, "gpt2", "a.md") == text.replace("words", "gpt2")
    assert with_tokenizer(text, OWN, "gpt2", "b.md") == text.replace("bytes", "gpt2")


@pytest.mark.parametrize(
    "path",
    [
        "a.md",
        "[a].md",
        "*.md",
        "a?md",
        "!a.md",
        "#a.md",
        pytest.param('a\\"b".md', marks=posix_only),
        "a.md ",
        "é\n.md",
        "**",
    ],
)
def test_a_pattern_matches_its_one_file(path):
    (entry,) = settings_in(with_prompt_mark("", OWN, path, True))["files"]
    assert entry["match"] == [pattern_for(path)]
    others = {"a.md", "b.md", f"sub/{path}", path}
    assert [other for other in others if matches(tuple(entry["match"]), other)] == [path]


def test_broken_toml_is_an_error():
    with pytest.raises(TokenloupeError, match="not valid TOML"):
        with_tokenizer("budget = ", OWN, "gpt2")
