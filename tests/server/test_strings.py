import ast
import inspect
import json
import re
import shutil
import subprocess
import textwrap
import warnings

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support import awkward_text, indexed
from tokenloupe.errors import NotCountedError
from tokenloupe.text.unicode import clean
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.source_file import SourceFile
from tokenloupe_server.syntax.strings import find_literals, find_prompts
from tokenloupe_server.syntax.strings.syntax import parse

PROMPT = "Answer in one line, and keep it short and plain."
many = settings(max_examples=max(300, settings().max_examples * 3))


def joined(*parts, most=12):
    return st.lists(st.sampled_from(parts), max_size=most).map("".join)


def values(source, kind):
    return [literal.text for literal in find_literals(source, kind)]


PYTHON_BODY = joined(
    "a",
    " ",
    "  ",
    "é🦉",
    "\n",
    "\r\n",
    "\t",
    "'",
    '\\"',
    "\\\\",
    "\\n",
    "\\\n",
    "\\x41",
    "\\7",
    "\\101",
    "\\u00e9",
    "\\U0001F989",
    "\\ud83d",
    "\\N{BULLET}",
    "\\q",
    "{{",
    "}}",
    "#",
)
PYTHON_STRING = st.builds(
    "{0}{1}{2}{1}".format, st.sampled_from(["", "r", "u", "f", "Rf"]), st.sampled_from(['"', '"""', "'''"]), PYTHON_BODY
)


@many
@given(
    strings=st.lists(PYTHON_STRING, min_size=1, max_size=3),
    glue=st.sampled_from([" ", " # c\n ", " + "]),
    form=st.sampled_from(["({})", "textwrap.dedent({})", "textwrap.dedent({}).strip()", "inspect.cleandoc({})"]),
)
def test_python_strings_decode_as_python_does(strings, glue, form):
    source = form.format(glue.join(strings))
    assume("cleandoc" not in form or "\t" not in source)
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(source, mode="eval")
        except (SyntaxError, ValueError):
            assume(False)
        assume(not any(isinstance(node, ast.FormattedValue) for node in ast.walk(tree)))
        assume(all(node.id in form for node in ast.walk(tree) if isinstance(node, ast.Name)))
        expected = eval(compile(tree, "", "eval"), {"textwrap": textwrap, "inspect": inspect})
    assert values(f"x = {source}\n", Language.PYTHON)[0] == clean(expected)


@given(
    texts=st.lists(awkward_text(9).map(clean) | st.text()), ascii_only=st.booleans(), indent=st.sampled_from([None, 2])
)
def test_json_strings_decode_as_json_does(texts, ascii_only, indent):
    source = json.dumps({'a "key"': texts}, ensure_ascii=ascii_only, indent=indent)
    assert values(source, Language.JSON) == texts


YAML_TEXT = joined(
    "word",
    "é🦉",
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "'",
    '"',
    "\\",
    "#",
    ": ",
    "- ",
    "\x07",
    "a rather longer run of words ",
)


@many
@given(
    text=YAML_TEXT,
    style=st.sampled_from([None, "'", '"', "|", ">"]),
    unicode=st.booleans(),
    crlf=st.booleans(),
    shape=st.integers(0, 2),
)
def test_dumped_yaml_decodes_as_yaml_does(text, style, unicode, crlf, shape):
    document = [{"k": text}, {"k": [{"j": text}]}, [[text]]][shape]
    source = yaml.dump(document, default_style=style, allow_unicode=unicode, width=30)
    source = source.replace("\n", "\r\n") if crlf else source
    assume(yaml.safe_load(source) == document)
    assert values(source, Language.YAML) == [text]


@many
@given(
    header=st.sampled_from(["|", ">", "|-", ">+", "|+ # c", ">2-", "|1", ""]),
    lines=st.lists(
        st.sampled_from(["", "  ", "    ", "    one", "    two ", "      deep", "    \tx", "    é # y"]), max_size=6
    ),
    end=st.sampled_from(["", "\n", "\nz: 1\n"]),
)
def test_written_yaml_decodes_as_yaml_does(header, lines, end):
    source = f"a:\n  b: {header}\n" + "\n".join(lines) + end
    try:
        expected = yaml.safe_load(source)["a"]["b"]
    except yaml.YAMLError:
        assume(False)
    assume(expected)
    assert values(source, Language.YAML)[0] == expected


@pytest.mark.parametrize(
    "mistake", ["nam", "  nam", '  b: "half', "  b: [half", "  b: c: d", " x: 1", "  - ", "  b: {{ x }} y"]
)
def test_half_typed_yaml_loses_no_other_string(mistake):
    source = (
        f"a:\n  p: |-\n    {PROMPT}\n{mistake}\n  q: |-\n    {PROMPT}\n  r: {PROMPT}\nz: {PROMPT}\ny:\n- {PROMPT}\n"
    )
    assert [found.text for found in find_prompts(source, Language.YAML)] == [PROMPT] * 5


def test_yaml_of_more_lines_than_its_grammar_takes():
    source = "all:\n" + f"  - a: |-\n      {PROMPT}\n\n" * 14_000 + f"z: {PROMPT}"
    assert [found.text for found in find_prompts(source, Language.YAML)] == [PROMPT] * 14_001


def test_yaml_of_too_many_mistakes_is_refused():
    with pytest.raises(NotCountedError, match="more than 1,000 syntax errors"):
        find_prompts("a: b: c\n" * 2000, Language.YAML)


DRAFTED = {
    Language.PYTHON: 'a = "P"\nb = dedent(f"""\n  P {x or \'P\'}\n  P\n""").strip()\nf("P" "P", c="P".format("P"))\n',
    Language.TYPESCRIPT: 'a = "P";\nb = `P ${x ? \'P\' : ""}\nP`.trim();\nf("P" + "P", { c: "P" });\n',
    Language.YAML: "a: 'P'\nb:\n  - c: |\n      P\n\n      P\n    d: P\n      P\n  - >-\n    P\ne: [\"P\", Q]\n",
}
TYPED = joined("a", " ", "é", ",", ": ", "\n", "\n      ", "'", '"', "`", "\\", "#", "{", "}", "${x}", most=2)


def is_valid(source, kind):
    with warnings.catch_warnings(action="ignore"):
        try:
            {Language.PYTHON: ast.parse, Language.YAML: yaml.safe_load}.get(kind, str)(source)
        except (SyntaxError, yaml.YAMLError):
            return False
    return kind is not Language.TYPESCRIPT or not parse(source, "typescript", "language_typescript").has_error


def described(literals):
    return [(each.start, each.end, each.text, each.placeholders) for each in literals]


@many
@given(kind=st.sampled_from(list(DRAFTED)), data=st.data())
def test_a_sure_draft_is_what_a_parse_finds(kind, data):
    prompt = SourceFile(indexed(DRAFTED[kind].replace("P", PROMPT).replace("Q", PROMPT.replace(",", ""))), kind)
    at = data.draw(st.sampled_from(range(len(prompt.text))))
    prompt.literals()
    for step, length, new in data.draw(st.lists(st.tuples(st.integers(-2, 2), st.integers(0, 2), TYPED), max_size=3)):
        at = min(max(0, at + step), len(prompt.text))
        prompt = prompt.edited(at, min(at + length, len(prompt.text)), new)
        source, cut = str(prompt.text), data.draw(st.integers(0, len(prompt.text)))
        if prompt.draft.is_sure() and is_valid(source, kind):
            drafted = prompt.draft.literals(0, cut) + prompt.draft.literals(cut, len(source))
            assert described(drafted) == described(find_prompts(source, kind))


@pytest.mark.parametrize("kind", DRAFTED)
def test_a_draft_is_sure_only_of_edits_inside_a_string(kind):
    source = DRAFTED[kind].replace("P", PROMPT)
    prompt = SourceFile(indexed(source), kind)
    prompt.literals()
    for word in re.finditer("short", source):
        assert prompt.edited(*word.span(), "very brief").draft.is_sure()
    assert prompt.edited(10, 10, "long " * 10_000).draft.is_sure()
    renamed = prompt.edited(0, 1, "name")
    assert not renamed.draft.is_sure()
    assert described(renamed.draft.literals(0, len(renamed.text))) == described(renamed.literals())


def test_javascript_strings_decode_as_node_does():
    node = shutil.which("node") or pytest.skip("Node is not on PATH")
    expressions = [
        r"'a\'\x41\u00e9\u{1F989}\ud83e\udd89\0\q\v'",
        "`one\r\n  two\\\n\\` \\${x}`",
        "\"a\" + /* c */ ('b' + `c`)",
        r"String.raw`a\n\\b`",
        "`\n  é \n`.trim()",
    ]
    source = f"console.log(JSON.stringify([{', '.join(expressions)}]))"
    expected = json.loads(subprocess.run([node], input=source.encode(), capture_output=True, check=True).stdout)
    assert [values(source, kind) for kind in (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)] == [expected] * 3


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        (Language.TYPESCRIPT, 'x = `a${p ? `b${"c"}` : "d" + "e"}f${"g"}` + "h"; y = "i"'),
        (Language.PYTHON, """x = f'''a{f"b{'c'}" if p else "d" "e"}f{"g"}''' + "h"; y = "i" """),
    ],
)
def test_strings_inside_placeholders_are_found(kind, source):
    assert values(source, kind) == ["afh", "b", "c", "de", "g", "i"]


@pytest.mark.parametrize(
    ("kind", "source", "placeholders"),
    [
        (Language.PYTHON, f'é = f"{{a!r:>{{w}}}}{PROMPT}{{b}}"', 2),
        (Language.PYTHON, f'x = "{{0}}{PROMPT}".format(y)', 1),
        (Language.PYTHON, f'def f():\n    """{PROMPT} (docs)"""\n    return "{PROMPT}", b"{PROMPT}!"', 0),
        (Language.PYTHON, f'def half(:\n    pass\n\nx = "{PROMPT}"\ny = foo(', 0),
        (Language.JAVASCRIPT, f"if (x {{\nconst a = `{PROMPT}${{b}}`;", 1),
        (Language.TSX, f'<a className="flex items center and many more classes here">{{"{PROMPT}"}}</a>', 0),
        (Language.JSON, f'{{"{PROMPT} (key)": 1,\n"half\n"b": "{PROMPT}", "url": "https://example.org/{"a/" * 30}"', 0),
        (Language.YAML, f"a: |-\n  {PROMPT}\nb: [half\n", 0),
        (Language.YAML, f"b: [half\na: |-\n  {PROMPT}\n", 0),
        (Language.YAML, f"x:\n  b: 'half\n  c: d: e\n  a: {PROMPT}\n", 0),
        (
            Language.NOTEBOOK,
            json.dumps({"cells": [{"cell_type": "code", "source": ["a = 1\n", f'b = f"{PROMPT}{{a}}"']}]}),
            1,
        ),
    ],
    ids=range(11),
)
def test_what_is_a_prompt(kind, source, placeholders):
    (found,) = find_prompts(source, kind)
    assert (found.text, len(found.placeholders)) == (PROMPT, placeholders)
    assert source[slice(*found.source_span(10, 13))] == "one"
    assert found.decoded_offset(found.source_span(10, 13)[0]) == 10
