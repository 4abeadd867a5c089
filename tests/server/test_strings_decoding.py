import ast
import inspect
import json
import shutil
import subprocess
import textwrap
import tomllib
import warnings

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support import awkward_text
from tokenloupe.errors import NotCountedError
from tokenloupe.text.unicode import clean
from tokenloupe_server.syntax.languages import Language
from tokenloupe_server.syntax.strings import find_literals, javascript, listed_literals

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
    assert [found.text for found in listed_literals(source, Language.YAML)] == [PROMPT] * 5


def test_yaml_of_more_lines_than_its_grammar_takes():
    source = "all:\n" + f"  - a: |-\n      {PROMPT}\n\n" * 14_000 + f"z: {PROMPT}"
    assert [found.text for found in listed_literals(source, Language.YAML)] == [PROMPT] * 14_001


def test_yaml_of_too_many_mistakes_is_refused():
    with pytest.raises(NotCountedError, match="more than 1,000 syntax errors"):
        listed_literals("a: b: c\n" * 2000, Language.YAML)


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
def test_a_listed_string_maps_back_to_its_source(kind, source, placeholders):
    (found,) = listed_literals(source, kind)
    assert (found.text, len(found.placeholders)) == (PROMPT, placeholders)
    assert source[slice(*found.source_span(10, 13))] == "one"
    assert found.decoded_offset(found.source_span(10, 13)[0]) == 10


TOML_BODY = joined("a", " ", "é🦉", "\n", "\r\n", "\t", "'", '"', '\\"', "\\\\", "\\n", "\\ \n  ", "\\u00e9", "#")


@many
@given(quotes=st.sampled_from(['"', "'", '"""', "'''"]), body=TOML_BODY)
def test_toml_strings_decode_as_tomllib_does(quotes, body):
    source = f'[table]\n"a key" = {quotes}{body}{quotes}\n'
    try:
        expected = tomllib.loads(source)["table"]["a key"]
    except tomllib.TOMLDecodeError:
        assume(False)
    assert values(source, Language.TOML) == [expected]


@pytest.mark.parametrize(
    ("language", "expression", "value", "placeholders"),
    [
        (Language.PYTHON, '"\\n".join(["a", f"b{c}", "d" "e"])', "a\nb\nde", 1),
        (Language.PYTHON, '", ".join(("a", other, "b"))', "a, , b", 1),
        (Language.JAVASCRIPT, '["a", /* c */ `b`, ...rest].join("\\n").trim()', "a\nb\n", 1),
        # The values of npm's dedent are those that its version 1.7.2 gave.
        (Language.JAVASCRIPT, "dedent`first\n    second\n      third\nlast\n    `", "first\nsecond\n  third\nlast", 0),
        (Language.JAVASCRIPT, "dedent`\n  a\\n  b \\\n    c\\` \\\\ \\u00e9\\n\n`", "a\n  b c` \\\\ é\n", 0),
        (Language.JAVASCRIPT, "dedent`\n  a\n     \n  ${b}\n`", "a\n   \n", 1),
        (Language.JAVASCRIPT, 'dedent("\\n  a\\n    b\\n")', "a\n  b", 0),
        (
            Language.TSX,
            "<SystemMessage>\n  a &amp;\n  b<br />\n  c  {d}{' '}\n  e\n</SystemMessage>",
            "a & b\nc   e",
            1,
        ),
        (Language.GO, '"a\\t\\"\\xc3\\xa9\\303\\251\\u00e9" + `\\n\r\n`', 'a\t"ééé\\n\n', 0),
        (Language.GO, 'fmt.Sprintf("%s is 5%% of %.2f", a, b)', " is 5% of ", 2),
        (Language.GO, 'strings.TrimSpace(strings.Join([]string{" a", "b "}, "\\n"))', "a\nb", 0),
        (Language.RUST, '"a\\n\\u{e9}\\x41\\\n    b\r\nc"', "a\néAb\nc", 0),
        (Language.RUST, 'r##" a\\n"# "##.trim()', 'a\\n"#', 0),
        (Language.RUST, 'format!("{{a}} {b} {:>2}", 1)', "{a}  ", 2),
        (Language.RUST, 'concat!("a", "b")', "ab", 0),
        (Language.RUST, 'vec!["a", "b"].join("\\n")', "a\nb", 0),
        (Language.RUST, 'indoc! {"\n    a\\n b\n      c\n    "}', "a\n b\n  c\n", 0),
    ],
)
def test_an_expression_has_the_value_that_its_language_gives_it(language, expression, value, placeholders):
    statement = {Language.GO: "var x = {}\n", Language.RUST: "const X: &str = {};"}.get(language, "x = {}\n")
    first = next(find_literals(statement.format(expression), language))
    assert (first.text, len(first.placeholders)) == (value, placeholders)


def test_a_notebook_s_picture_is_passed_over():
    picture = {"data": {"image/png": "iVBORw0KGgo" * 500_000, "text/plain": [f'"{PROMPT}"']}}
    cell = {"cell_type": "code", "outputs": [picture], "source": [f'prompt = "{PROMPT}"']}
    (found,) = listed_literals(json.dumps({"cells": [cell]}), Language.NOTEBOOK)
    assert (found.text, found.name, found.is_prompt) == (PROMPT, "prompt", True)


@pytest.mark.parametrize("first", ['"a"', "other"])
def test_each_term_of_a_long_sum_is_decoded_at_most_twice(first, monkeypatch):
    decoded = []
    monkeypatch.setattr(javascript, "_decode_escape", lambda escape: decoded.append(escape) or "\n")
    found = values(f"x = {first}" + ' + "b\\n"' * 2000, Language.JAVASCRIPT)
    assert "".join(found).count("b\n") == 2000
    assert len(decoded) <= 4000
