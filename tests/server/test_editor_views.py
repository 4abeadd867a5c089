"""What the hover, the lenses, the picker and the explorer are told, without an editor to draw it."""

import pytest

from tests.support import count
from tokenloupe_server.analysis import Analysis, Flags, choose_tokenizer
from tokenloupe_server.analysis.explorer import WINDOW_TOKENS
from tokenloupe_server.render.explorer.data import view_data
from tokenloupe_server.render.hover import word_hover
from tokenloupe_server.render.lenses import lens_titles

JAPANESE = "こんにちは、お客様の質問に日本語で丁寧に答えてください。鬱蒼とした森。"


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return Analysis([tmp_path_factory.mktemp("project")], Flags()).for_editor(lambda _, load: load())


def document_of(analysis, text, tokenizer="o200k_base"):
    analysis.switch_tokenizer(choose_tokenizer(tokenizer, "switched"))
    return analysis.documents.new(text, None, None, "")


def shown_tokens(data):
    return [(token["start"], token["end"], token["id"]) for group in data["groups"] for token in group["tokens"]]


@pytest.mark.parametrize("tokenizer", ["o200k_base", "gpt2"])
def test_a_hover_on_japanese_has_the_characters_of_its_rows(analysis, tokenizer):
    document = document_of(analysis, JAPANESE, tokenizer)
    for offset in range(len(JAPANESE)):
        hover = analysis.hover(document, offset)
        assert hover.word == "".join(group.text for group in hover.groups) == JAPANESE[slice(*hover.span)]
        assert hover.span.start <= offset < hover.span.end
        shown = word_hover(hover, markdown=False)
        assert {character for character in shown if not character.isascii()} <= set(JAPANESE + "·–├└")
        assert "\\x" not in shown


def test_a_hover_says_when_a_token_is_part_of_a_character(analysis):
    shown = word_hover(analysis.hover(document_of(analysis, "a 🦩"), 2), markdown=False).splitlines()
    assert shown[0] == "🦩 · 3 tokens · o200k_base"
    assert [row.split("  ")[0] for row in shown[3:]] == [
        "␣🦩 in 3 tokens",
        "├ part of ␣🦩",
        "├ part of 🦩",
        "└ part of 🦩",
    ]


def test_the_first_lens_does_not_repeat_itself(analysis):
    def titles(text):
        return list(lens_titles(analysis.lenses(document_of(analysis, text), 0)))

    assert titles("# One\ntext") == [(0, "4 tokens in all · o200k_base")]
    assert titles("# One\n# Two\n")[1:] == [(0, "this section: 3 tokens · 50%"), (1, "3 tokens · 50%")]


@pytest.mark.parametrize("tokenizer", ["bpe", "wordpiece", "unigram"])
@pytest.mark.parametrize("lead_in", ["", "First line\n", "é long line, " * 40])
def test_steps_are_for_the_word_at_the_offset(analysis, tokenizer, lead_in):
    text = f"{lead_in}the quick flamingo jumps"
    document = document_of(analysis, text, tokenizer)
    for word in ("quick", "flamingo", "jumps"):
        start = text.index(word)
        for offset in range(start - 1, start + len(word)):
            data = view_data(analysis.view(document, "steps", None, None, offset))
            assert data["words"][data["chosen"]]["text"].lstrip("␣▁") == word


@pytest.mark.parametrize("tokenizer", ["bpe", "wordpiece", "unigram"])
@pytest.mark.parametrize("line", ["A line of plain words.\n", "🦩鬱 蒼🦩🦩\n"])
def test_earlier_skips_no_token(analysis, tokenizer, line):
    document = document_of(analysis, line * 1500, tokenizer)
    start = len(line) * 1400
    data = view_data(analysis.view(document, "tokens", None, start, None))
    seen = set(shown_tokens(data))
    while data["previous"] is not None:
        assert data["previous"] < data["start"]
        data = view_data(analysis.view(document, "tokens", None, data["previous"], None))
        assert len(shown_tokens(data)) == WINDOW_TOKENS
        seen.update(shown_tokens(data))
    assert seen >= {(token.start, token.end, token.id) for token in document.text.tokens(0, start)}


def test_vocabulary_says_when_it_shows_an_excerpt(analysis):
    def note(text):
        return view_data(analysis.view(document_of(analysis, text), "vocabulary", None, 0, None))["excerpt"]

    assert note("word " * 100) is None
    assert note("word " * 1000) == "This is an excerpt: 704 of the text's 5,000 characters, from line 1."


async def test_the_picker_counts_only_with_loaded_tokenizers(editor):
    uri = editor.open("a.md", JAPANESE)
    await editor.run("setTokenizer", "gpt-4")
    assert await editor.request("tokenloupe/activeTokenizer", uri=uri) == "gpt-4"
    counts = await editor.request("tokenloupe/counts", uri=uri)
    assert counts.cl100k_base.tokens == count(JAPANESE, "cl100k_base")
    assert not hasattr(counts, "gpt2")


async def test_only_a_large_file_that_we_count_is_read_from_disk(editor):
    large = "Be brief, and be exact.\r\n" * 50_000
    for name, text in {"large.md": large, "small.md": "Be brief.", "large.csv": large}.items():
        (editor.root / name).write_text(text, newline="")

    async def saved_status(name):
        return await editor.request("tokenloupe/savedStatus", uri=(editor.root / name).as_uri())

    assert (await saved_status("large.md")).tokens == count(large)
    assert [await saved_status(name) for name in ("small.md", "large.csv", "missing.md")] == [None, None, None]


async def test_a_large_file_on_disk_that_is_refused_has_a_reason_and_no_total(editor):
    path = editor.root / "large.md"
    path.write_text("z" * 4_000_001)
    status = await editor.request("tokenloupe/savedStatus", uri=path.as_uri())
    assert status.reason
    assert not hasattr(status, "tokens")
