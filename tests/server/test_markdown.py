from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import indexed
from tokenloupe_server.syntax import outline
from tokenloupe_server.syntax.markdown import parse_blocks

many = settings(max_examples=max(300, settings().max_examples * 3))


def joined(*parts, most=12):
    return st.lists(st.sampled_from(parts), max_size=most).map("".join)


BLOCKS = joined(
    "text\n",
    "\n",
    "\n",
    "# A\n",
    "===\n",
    "- item\n",
    "  ",
    "    ",
    "```\n",
    "> ",
    "a|b\n",
    "-|-\n",
    "<div>\n",
    "<!--\n",
    "-->\n",
    "\r\n",
    most=50,
)


@many
@given(
    text=BLOCKS,
    edits=st.lists(st.tuples(st.integers(0, 999), st.integers(0, 9), BLOCKS.map(lambda new: new[:9])), max_size=4),
)
def test_an_outline_by_stretches_equals_the_whole(monkeypatch, text, edits):
    monkeypatch.setattr(outline, "_STRETCH", 16)
    monkeypatch.setattr(outline, "_OPENING", 4)
    outliner = outline.Outliner()
    for at, length, new in [(0, 0, ""), *edits]:
        at %= len(text) + 1
        text = text[:at] + new + text[at + length :]
        found, whole = outliner.outline(indexed(text).index), parse_blocks(text)
        assert (list(found.regions(0, len(text))), list(found.headings())) == (whole.regions, whole.headings)


def test_markdown_inside_a_prompts_own_tags():
    text = "<rules>\n# One\n```\n\n# code\n```\n</rules>\n---\n<!--\n# note\n-->\n# Two\n"
    assert [heading.title for heading in parse_blocks(text).headings] == ["One", "Two"]


def test_an_edit_reparses_only_its_stretch():
    text, outliner = (
        indexed("".join(f"# Part {number}\n\nSome text.\n\n" for number in range(20_000))),
        outline.Outliner(),
    )
    outliner.outline(text.index)
    with mock.patch.object(outline, "parse_blocks", wraps=parse_blocks) as parse:
        assert len(list(outliner.outline(text.edit(200_000, 200_000, "\n# New\n").index).headings())) >= 20_000
    assert parse.call_count <= 3


@pytest.mark.parametrize(
    ("text", "end"),
    [("---\na: 1\n---\n# A", 13), ("---\r\n---\r\n", 10), ("---\nJust a title\n---\n", 0), ("---\na: 1\n", 0)],
)
def test_front_matter(text, end):
    assert outline.Outliner().outline(indexed(text).index).front_matter == end
