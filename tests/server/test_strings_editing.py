"""A file's strings while someone types, and fixes of their values as edits of the source."""

import ast
import json
import re
import tomllib
import warnings

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import count, engine, indexed
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.source_file import SourceFile
from tokenloupe_server.syntax.strings import incremental, listed_literals, source_edits
from tokenloupe_server.syntax.strings.trees import parse

PROMPT = "Answer in one line, and keep it short and plain."
TEMPLATES = {
    Language.PYTHON: 'a = "@"\nprompt = dedent(f"""\n  @ {a or \'@\'}\n  @\\n\n""").strip()\n'
    'f("@" "@", c="@".format("@"), system="Be short.")\nb = " ".join(["@", "@"])\n',
    Language.TYPESCRIPT: 'prompt = "@";b = `@ ${x ? \'@\' : ""}\n@`.trim();\nf("@" + "@", { c: dedent`\n @\n @` });\n',
    Language.TSX: "x = <UserMessage>\n  @ &amp; {a}\n  @\n</UserMessage>;\n",
    Language.GO: 'package a\nvar prompt = `@\n@`\nvar b = fmt.Sprintf("@ %s 5%% @", "@")\n',
    Language.RUST: 'const PROMPT: &str = "@\\\n  @";\nfn f() { let b = formatdoc!("\n  @ {}\n  @", r#"@"#); }\n',
    Language.YAML: "a: '@'\nb:\n  - prompt: |\n      @\n\n      @\n    d: @\n\n      @\n  - >-\n    @\n    @\n"
    'e: ["@", Answer in one line and keep it short and plain]\n',
    Language.TOML: 'a = "@"\nprompt = """\n@ \\\n  @\n"""\n',
    Language.JSON: '{\n"a": "@\\n@",\n"prompt": ["@", "@"]\n}\n',
}
SOURCES = {language: template.replace("@", PROMPT) for language, template in TEMPLATES.items()}
KEYS = ["a", "n", "1", " ", " ", ".", "é", ",", ": ", "\n", "\n      ", "'", '"', "`", "\\", "#", "{", "}", "${x}", "%"]
TYPED = st.lists(st.sampled_from(KEYS[:6]) | st.sampled_from(KEYS), max_size=2).map("".join)
PARSERS = {
    Language.PYTHON: ast.parse,
    Language.YAML: yaml.safe_load,
    Language.TOML: tomllib.loads,
    Language.JSON: json.loads,
}


def parsed(source, language):
    file = SourceFile(indexed(source), language)
    file.literals()
    return file


def is_valid(source, language):
    if language not in PARSERS:
        return not parse(source, language).has_error
    with warnings.catch_warnings(action="ignore"):
        try:
            PARSERS[language](source)
        except (SyntaxError, ValueError, yaml.YAMLError):
            return False
    return True


def described(literals, with_evidence=True):
    return [
        (
            each.start,
            each.end,
            each.text,
            each.placeholders,
            each.placeholder_spans(),
            [each.source_span(offset, offset + 1) for offset in range(len(each.text))],
            each.tokens(engine()),
            with_evidence and (each.name, each.is_prompt),
        )
        for each in literals
    ]


@settings(max_examples=max(500, settings().max_examples * 5))
@given(language=st.sampled_from(list(SOURCES)), data=st.data())
def test_known_strings_are_those_that_a_parse_finds(language, data):
    file = parsed(SOURCES[language], language)
    if language.strings_end_with_line and data.draw(st.booleans()):
        file = SourceFile(file.text, language)
        file.known_literals(0, len(file.text))
    edges = [found.start() for found in re.finditer(r"[^\w ,]", SOURCES[language])]
    at = data.draw(st.sampled_from(range(len(file.text))) | st.sampled_from(edges))
    for step, length, new in data.draw(st.lists(st.tuples(st.integers(-2, 2), st.integers(0, 2), TYPED), max_size=4)):
        at = min(max(0, at + step), len(file.text))
        file = file.edited(at, min(at + length, len(file.text)), new)
        source, cut = str(file.text), data.draw(st.integers(0, len(file.text)))
        before, after = file.known_literals(0, cut), file.known_literals(cut, len(source))
        if before is not None and is_valid(source, language):
            with_evidence = not language.strings_end_with_line
            expected = described(listed_literals(source, language), with_evidence)
            assert described([*before, *after], with_evidence) == expected


@pytest.mark.parametrize("language", SOURCES)
def test_typing_words_in_a_string_takes_no_parse(language, monkeypatch):
    file = parsed(SOURCES[language], language)
    at = SOURCES[language].index(" short")
    monkeypatch.setattr(incremental, "find_literals", None)
    for number, key in enumerate(" very very"):
        file = file.edited(at + number, at + number, key)
        known = file.known_literals(0, len(file.text))
    assert "keep it very very short" in known[0].text
    assert known[0].tokens(engine()) == count(known[0].text)
    assert described(known) == described(file.literals())


@pytest.mark.parametrize("language", SOURCES)
def test_other_edits_inside_a_string_are_known_without_a_parse_of_the_file(language):
    at = SOURCES[language].index(" short")
    edited = parsed(SOURCES[language], language).edited(at, at, " (very)")
    assert described(edited.known_literals(0, 10_000)) == described(edited.literals())


def test_an_edit_of_a_name_waits_for_a_parse():
    renamed = parsed(f'note = "{PROMPT}"\n', Language.PYTHON).edited(0, 4, "prompt")
    assert renamed.known_literals(0, 100) is None
    assert [(each.start, each.is_prompt) for each in renamed.likely_literals(0, 100)] == [(9, False)]
    assert [(each.start, each.is_prompt) for each in renamed.literals_starting_in(0, 100)] == [(9, True)]


def test_an_edit_of_a_placeholder_waits_for_a_parse():
    source = f'intro = "{PROMPT}"\nprompt = f"{{intr}} {PROMPT}"\n'
    at = source.index("}")
    edited = parsed(source, Language.PYTHON).edited(at, at, "o")
    assert edited.known_literals(0, 1000) is None
    assert [each.is_prompt for each in edited.literals()] == [True, True]


def test_lines_of_json_are_known_before_any_parse():
    file = SourceFile(indexed(SOURCES[Language.JSON]), Language.JSON)
    start = SOURCES[Language.JSON].index('"prompt"')
    assert [(each.text, each.is_prompt) for each in file.known_literals(start, len(file.text))] == [(PROMPT, True)] * 2


def test_lines_of_json_are_read_again_only_when_the_view_moves(monkeypatch):
    line = json.dumps(PROMPT) + "\n"
    file = SourceFile(indexed(line * 9), Language.JSON)
    start, end = 3 * len(line), 5 * len(line)
    file.known_literals(start, end)
    at = start + line.index(" short")
    file = file.edited(at, at, " very")
    with monkeypatch.context() as patched:
        patched.setattr(SourceFile, "_listed_in", None)
        assert [each.text.count("very") for each in file.known_literals(start, end)] == [1, 0]
    assert len(file.known_literals(0, len(file.text))) == 9


def fixed(source, language, wrong, right):
    """Return the source with each proven fix made, and how many fixes were not proven."""
    file = parsed(source, language)
    (literal,) = file.literals()
    fixes = [[(*found.span(), right)] for found in re.finditer(wrong, literal.text)]
    proven = source_edits.source_edits(file.text, language, literal, fixes)
    for start, end, new in sorted((edit for fix in proven for edit in fix), reverse=True):
        source = source[:start] + new + source[end:]
    return source, proven.count([])


def test_a_fix_of_a_value_is_made_in_its_source():
    source = f'x = "{PROMPT}\\u00a0Go  on."'
    assert fixed(source, Language.PYTHON, "\u00a0|  ", " ") == (f'x = "{PROMPT} Go on."', 0)


def test_a_fix_that_would_change_the_syntax_is_not_proven():
    source = f"a: {PROMPT} Mind this:\u00a0go\u00a0on\n"
    assert fixed(source, Language.YAML, "\u00a0", " ") == (f"a: {PROMPT} Mind this:\u00a0go on\n", 1)


def test_many_fixes_take_few_parses_and_a_bad_one_spoils_no_other(monkeypatch):
    parses = []
    find_literals = source_edits.find_literals
    monkeypatch.setattr(source_edits, "find_literals", lambda *each: parses.append(1) or find_literals(*each))
    source = "a: " + "Go\u00a0on now. " * 300 + "Mind this:\u00a0go on. " + "Go\u00a0on now. " * 200 + "End\n"
    assert fixed(source, Language.YAML, "\u00a0", " ") == (source.replace("Go\u00a0", "Go "), 1)
    assert len(parses) <= 24
