import csv
import json
from unittest import mock

import pytest
from hypothesis import given
from tiktoken_ext import openai_public
from tokenizers import Tokenizer, models, pre_tokenizers

import tokenloupe
from tests.support import HUB_BPE, awkward_text, engine, indexed, shared
from tokenloupe import Token, TokenloupeError, load
from tokenloupe.catalog.names import resolve
from tokenloupe.engines import training
from tokenloupe.engines.encodings import OPENAI_ENCODINGS
from tokenloupe.engines.training import train
from tokenloupe.reports.statistics import text_statistics
from tokenloupe.text.unicode import clean


def test_the_public_surface():
    def members(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    assert set(tokenloupe.__all__) == {
        *("Token", "TokenizedText", "Tokenizer", "TokenloupeError", "load"),
        *("RequestCost", "RequestPart", "count_request"),
    }
    assert members(tokenloupe.TokenizedText) == {"count", "edit", "line_counts", "tokens"}
    assert members(tokenloupe.Tokenizer) == {"context_window", "count", "decode", "encode", "estimate", "truncate"}


@pytest.mark.parametrize("encoding", OPENAI_ENCODINGS)
def test_definitions_are_tiktokens(encoding):
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value={}):
        theirs = getattr(openai_public, encoding.replace("gpt2", "r50k_base"))()
    assert OPENAI_ENCODINGS[encoding][1:3] == (theirs["pat_str"], theirs["special_tokens"])


@pytest.mark.parametrize("encoding", ["o200k_base", "cl100k_base", "r50k_base"])
def test_published_ids(encoding):
    with shared(f"vectors/jtokkit/{encoding}_encodings.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, skipinitialspace=True):
            assert [token.id for token in engine(encoding).encode(row["input"])] == json.loads(row["output"])


def test_tokens_of_each_family():
    assert engine("gpt2").encode("a cat")[1] == Token(3797, " cat", "Ġcat", 1, 5)
    assert engine("wordpiece").encode("é Tokenization")[2] == Token(3989, "ization", "##ization", 8, 15)
    assert engine("unigram").encode("é de")[1] == Token(8, " de", "▁de", 3, 5)
    assert engine("wordpiece").encode("🦉") == [Token(100, "🦉", "[UNK]", 0, 4, unknown=True)]
    assert [token.unknown for token in engine("unigram").encode("🦩")] == [False, True]


@pytest.mark.parametrize("byte_level", ["o200k_base", "qwen", "mistral", "gemma", "roberta_like", "bytes"])
@given(text=awkward_text().map(clean))
def test_byte_level_tokens_tile_the_text(homemade, byte_level, text):
    tokens = engine(homemade.get(byte_level, byte_level)).encode(text)
    assert b"".join(text.encode()[token.start : token.end] for token in tokens) == text.encode()


def test_the_parts_of_a_character_get_their_own_bytes(homemade):
    for path in (homemade["roberta_like"], homemade["llama_like"], homemade["sentencepiece_bpe"]):
        tokens = engine(path).encode("a🦉")[-4:]
        assert [(token.piece, token.start) for token in tokens] == [
            ("\\xf0", 1),
            ("\\x9f", 2),
            ("\\xa6", 3),
            ("\\x89", 4),
        ]


@pytest.mark.parametrize("lossless", ["o200k_base", "gpt2", "mistral", "gemma", "gemma-4", "bytes", "characters"])
@given(text=awkward_text())
def test_decoding_gives_the_text_back(lossless, text):
    assert engine(lossless).decode(token.id for token in engine(lossless).encode(text)) == clean(text)


@pytest.mark.parametrize("tokenizer", ["o200k_base", "wordpiece", "bytes", "characters"])
@pytest.mark.parametrize("token_id", [-1, 10**7, 10**30])
def test_an_id_outside_the_vocabulary(tokenizer, token_id):
    with pytest.raises(TokenloupeError, match=str(token_id)):
        engine(tokenizer).decode([token_id])


@pytest.mark.parametrize(("tokenizer", "marker", "as_text"), [("bpe", "<|endoftext|>", 7), ("wordpiece", "[SEP]", 3)])
def test_control_tokens_are_text_unless_asked(tokenizer, marker, as_text):
    special = engine(tokenizer, "special")
    assert (engine(tokenizer).count(marker), special.count(marker), special.size_as_text(marker)) == (
        as_text,
        1,
        as_text,
    )


@pytest.mark.parametrize(
    ("given_name", "meant"),
    [
        ("BPE", "o200k_base"),
        ("r50k_base", "gpt2"),
        ("gpt-4o-2024-08-06", "o200k_base"),
        ("gpt-5.1-codex", "o200k_base"),
        ("ft:gpt-4.1-mini:team::id", "o200k_base"),
        ("o4-mini", "o200k_base"),
        ("GPT-4-turbo", "cl100k_base"),
        ("gpt-oss-20b", "o200k_harmony"),
        ("HF:Org/Name@v1", "hf:Org/Name@v1"),
        ("gemini", "gemma"),
        ("claude", "claude-4.8"),
        ("claude-3-5-sonnet-20241022", "claude-3"),
        ("claude-sonnet-4-20250514", "claude-3"),
        ("claude-opus-4-7", "claude-4.7"),
        ("claude-sonnet-5", "claude-4.8"),
    ],
)
def test_names(given_name, meant):
    assert resolve(given_name).name == meant


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("wordpeice", "did you mean wordpiece"),
        ("x" * 300, "no tokenizer called"),
        ("x" * 300 + ".json", "cannot read|no tokenizer file"),
        ("", "no tokenizer called"),
        ("hf:../x", "not a hub name"),
        ("text-davinci-003", "p50k_base"),
        ("no/such.json", "no tokenizer file"),
        ("nul\0.json", "no tokenizer file"),
    ],
)
def test_bad_names(bad, message):
    with pytest.raises(TokenloupeError, match=message):
        load(bad)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"{", "not a usable"), (b'{"version": "2.0"}', "format 2.0"), (b"\x80\x81", "is not a tokenizer.json")],
)
def test_broken_files(tmp_path, content, message):
    (tmp_path / "tokenizer.json").write_bytes(content)
    with pytest.raises(TokenloupeError, match=message):
        load(tmp_path)


def test_padding_truncation_and_a_byte_order_mark_change_nothing(tmp_path, homemade):
    padded = Tokenizer.from_file(homemade["suffixed"])
    padded.enable_padding(length=8)
    padded.enable_truncation(8)
    (tmp_path / "tokenizer.json").write_text(padded.to_str(), encoding="utf-8-sig")
    assert [load(tmp_path).count("a " * n) for n in (1, 50)] == [1, 50]


def test_cutting_a_merge_list_keeps_ids():
    whole, cut = engine(HUB_BPE, "special"), engine(HUB_BPE, "special", 0)
    assert (cut.merges, cut.count("hello")) == (0, 5)
    assert cut.encode("a<|im_end|>") == whole.encode("a<|im_end|>")
    with pytest.raises(TokenloupeError, match="only a BPE"):
        load("wordpiece", merges=5)


def test_training_reports_each_pairs_frequency():
    trained = train(["low low low lower lowest"], 2)
    assert [(merge.left + merge.right, merge.frequency) for merge in trained.first_merges] == [("lo", 5), ("low", 5)]
    assert Tokenizer.from_str(trained.tokenizer_json).get_vocab_size() == 258
    with pytest.raises(TokenloupeError, match=r"too small .* use --merges 1$"):
        train(["ab"], 10**12)


def test_training_stops_reading_at_its_limits(monkeypatch):
    with pytest.raises(TokenloupeError, match="word of 20,001 bytes"):
        train(["z" * (training.LONGEST_WORD + 1)], 1)
    monkeypatch.setattr(training, "MOST_CHARACTERS", 10)
    texts = iter(["one two", "three four", "never read"])
    with pytest.raises(TokenloupeError, match="limit of 10 characters"):
        train(texts, 1)
    assert list(texts) == ["never read"]


@pytest.mark.parametrize("text", ["cafe\u0301", "a\u0301\u0323 token", "u\u0308, a\u0308"])
def test_a_combining_mark_belongs_to_a_token(name, text):
    covered = {at for token in engine(name).encode(text) for at in range(token.start, token.end)}
    assert covered >= {at for at, byte in enumerate(text.encode()) if byte > 127}


def test_text_that_a_bpe_drops_is_found_and_counted_as_unknown(tmp_path):
    lossy = Tokenizer(models.BPE({"a": 0, "b": 1}, []))
    lossy.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    lossy.add_tokens(["<x>"])
    lossy.save(str(tmp_path / "tokenizer.json"))
    text = "ab 大x a<x>"
    assert engine(str(tmp_path)).dropped_characters(text) == [3, 4]
    assert text_statistics(indexed(text, str(tmp_path))).unknown == 2
    assert engine(HUB_BPE).dropped_characters("a\x04é") == [1]


def test_a_bpe_that_has_every_byte_drops_nothing(homemade):
    assert [name for name, path in homemade.items() if engine(path).can_drop_text] == []


@pytest.mark.parametrize("unit", [" ", "\n", " \n", "A", "\u0301", "-"])
def test_a_text_below_the_promised_length_is_never_refused(unit):
    tokenizer = engine()
    assert tokenizer.count((unit * tokenizer.never_refuses_up_to)[: tokenizer.never_refuses_up_to - 1] + "x") > 0
