from unittest import mock

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.support import HUB_BPE, awkward_text, engine, indexed
from tokenloupe import TokenloupeError
from tokenloupe.algorithms.bpe import Bpe
from tokenloupe.algorithms.trace import Trace
from tokenloupe.algorithms.wordpiece import GiveUp
from tokenloupe.reports.comparison import compare
from tokenloupe.reports.languages import SENTENCE, language_costs
from tokenloupe.reports.statistics import TextStatistics
from tokenloupe.reports.tracing import LONGEST_TEXT, LONGEST_WORD, growth, trace


@pytest.mark.parametrize("special_tokens", ["text", "special"])
@given(text=awkward_text(12) | st.text("aeiostn ", max_size=30))
def test_our_algorithms_equal_the_engines(name, special_tokens, text):
    tokenizer = engine(name, special_tokens)
    # In single precision, earlier text decides between 0|00 and 00|0, which a word's own steps cannot show.
    assume(not name.endswith("sentencepiece_unigram") or "000" not in text)
    words = trace(tokenizer, text).words
    assert [token_id for word in words for token_id in word.ids] == [token.id for token in tokenizer.encode(text)]
    assert all(word.note is None or "added token" in word.note for word in words)


@pytest.mark.parametrize("bpe", ["gpt2", "o200k_base", HUB_BPE, "roberta_like", "sentencepiece_bpe", "tekken"])
@pytest.mark.parametrize("merges", [0, 20, 3000])
@given(text=awkward_text(12))
def test_growth_equals_a_cut_vocabulary(homemade, bpe, merges, text):
    bpe = homemade.get(bpe, bpe)
    words, _ = growth(engine(bpe), text)
    pieces = [piece for states in words for piece in [now for needed, now in states if needed <= merges][-1]]
    assert len(pieces) == engine(bpe, merges=merges).count(text)


def test_bpe_merges_the_leftmost_of_equal_pairs():
    (word,) = trace(engine("gpt2"), "aaa").words
    assert [(step.pieces, step.rank) for step in word.steps] == [(("aa", "a"), 7252), (("aaa",), 46071)]


def test_wordpiece_shows_its_cursor_and_where_it_gives_up():
    kept, lost = trace(engine("wordpiece"), "Tokenization cat🦉").words
    assert [(step.cursor, step.pieces[-1]) for step in kept.steps] == [(0, "token"), (5, "##ization")]
    assert lost.steps[-1] == GiveUp(("[UNK]",), 3, "no entry matches at ##🦉")


def test_unigram_marks_the_viterbi_path():
    (word,) = trace(engine("unigram"), "unhappiness").words
    assert tuple(step.candidates[0].piece for step in word.steps if step.on_path) == word.pieces


def test_a_wrong_trace_is_not_shown():
    with mock.patch.object(Bpe, "trace", return_value=Trace(("x",), [], [1])):
        (word,) = trace(engine("gpt2"), " cat").words
    assert (word.ids, word.steps) == ([3797], ())
    assert "not shown" in word.note


def test_limits():
    assert trace(engine(), "z" * LONGEST_WORD).words[0].steps
    assert "at most" in trace(engine(), "z" * (LONGEST_WORD + 1)).words[0].note
    with pytest.raises(TokenloupeError, match="at most"):
        trace(engine(), "z" * (LONGEST_TEXT + 1))


def test_lost_text_cannot_win():
    lossy, whole = compare([[indexed("🦉🦉🦉", "wordpiece")], [indexed("🦉🦉🦉", "bytes")]])
    assert (lossy.tokens, lossy.wins, whole.wins) == (1, False, True)
    assert compare([[indexed("🦉", "wordpiece")]])[0].delta is None


def test_unspaced_scripts_get_no_label():
    costs = {cell.language: cell for (cell,) in language_costs(SENTENCE, [engine("gpt2")])}
    assert costs["zh"].tokens_per_word > 2
    assert [costs[code].label for code in ("en", "fi", "ta", "zh")] == [
        None,
        "expensive",
        "structurally disadvantaged",
        None,
    ]


def test_compression_and_attention():
    counted = TextStatistics(tokens=13, characters=68, bytes=68, words=12, distinct=13, unknown=0)
    assert (round(counted.compression, 2), round(counted.attention)) == (5.23, 27)
