"""GGUF, SentencePiece and tekken files, and the files that lie beside a tokenizer."""

import json
import lzma
import struct
from importlib.resources import files

import pytest
import sentencepiece
from hypothesis import given
from mistral_common.tokens.tokenizers.tekken import Tekkenizer
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tests.support import ATOMS, awkward_text, engine, shared
from tests.tokenizer import model_files
from tests.tokenizer.homemade import suffixed
from tests.tokenizer.model_files import MODEL_FILES, gguf, gguf_byte_level
from tokenloupe import TokenizedText, TokenloupeError, load
from tokenloupe.engines.base import ChatTemplate
from tokenloupe.formats import model_file
from tokenloupe.formats.gguf_splits import SPLITS
from tokenloupe.reports.tracing import trace
from tokenloupe.text.unicode import clean

MISTRAL = files("mistral_common") / "data"
EVERY_PAIR = clean("".join(first + second for first in ATOMS for second in ATOMS))


def ids(tokenizer, text):
    return [token.id for token in tokenizer.encode(text)]


@pytest.fixture
def opened(tmp_path):
    def open_bytes(data, **options):
        (tmp_path / "my-model").write_bytes(data)
        return load(tmp_path / "my-model", **options)

    return open_bytes


@pytest.mark.parametrize(
    "model", ["bert-bge", "deepseek-llm", "gemma-4", "gpt-2", "llama-bpe", "llama-spm", "phi-3", "qwen2"]
)
def test_llama_cpps_published_ids(opened, model):
    def read(suffix):
        return shared(f"vectors/llama.cpp/ggml-vocab-{model}.gguf.{suffix}").read_bytes()

    tokenizer = opened(lzma.decompress(read("xz")))
    separator = "\n__ggml_vocab_test__\n"
    texts = read("inp").decode().removesuffix(separator).split(separator)
    expected = [list(map(int, line.split())) for line in read("out").decode().splitlines()]
    assert [ids(tokenizer, text) for text in texts] == expected


@pytest.mark.parametrize(
    ("split", "words"),
    [
        ("llama4", ["He", "Isn't", " ", "123", "45", " ./\n/", "é大"]),
        ("tekken", ["He", "Isn", "'t", " ", "1", "2", "3", "4", "5", " ./\n/", "é大"]),
        ("deepseek-v3", ["HeIsn", "'t", " ", "123", "45", " ./\n", "/", "é", "大"]),
        ("glm4", ["HeIsn", "'t", " ", "123", "45", " ./\n", "/é大"]),
        ("smollm", ["HeIsn", "'t", " ", "1", "2", "3", "4", "5", " ./", "\n", "/", "é大"]),
    ],
)
def test_splits_that_have_no_published_ids(opened, split, words):
    assert [word.text for word in trace(opened(gguf_byte_level(pre=split)), "".join(words)).words] == words


def test_every_split_keeps_all_of_the_text(opened):
    for split in {pattern: name for name, pattern in SPLITS.items()}.values():
        tokenizer = opened(gguf_byte_level(pre=split))
        assert tokenizer.decode(ids(tokenizer, EVERY_PAIR[:3000])) == EVERY_PAIR[:3000]


def test_settings_that_ollama_writes_wrongly_are_corrected(opened):
    gemma = model_files.gguf_gemma4(**{"model": "llama", "general.architecture": "gemma4"})
    assert ids(opened(gemma), EVERY_PAIR) == ids(opened(model_files.gguf_gemma4()), EVERY_PAIR)
    gpt_oss = opened(gguf_byte_level(**{"pre": "default", "general.architecture": "gptoss"}))
    assert [word.text for word in trace(gpt_oss, "HeIsn't").words] == ["He", "Isn't"]


def test_what_else_a_gguf_tells(opened):
    settings = {"general.architecture": "qwen2", "qwen2.context_length": 4096, "eos_token_id": 0}
    templates = {"tokenizer.chat_template": "plain", "tokenizer.chat_template.tool_use": "tools"}
    tokenizer = opened(gguf_byte_level(**settings, **templates))
    assert (tokenizer.context_window, tokenizer.added, tokenizer.control_tokens) == (4096, 1, ("<|im_end|>",))
    assert tokenizer.chat_template() == ChatTemplate("plain", {"eos_token": "!"}, "tools")
    bare = opened(gguf_byte_level(add_bos_token=False))
    assert (bare.context_window, bare.added, bare.chat_template()) == (None, 0, None)


def test_the_weights_are_not_read(tmp_path):
    path = tmp_path / "large.gguf"
    with path.open("wb") as file:
        file.write(gguf_byte_level())
        file.truncate(2 * model_file.LARGEST_FILE)
    assert load(path).count("token") == 1


def header(keys):
    return b"GGUF" + struct.pack("<IQQ", 3, 0, keys)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gguf_byte_level(pre="brand-new"), "pre-tokenizer 'brand-new'"),
        (gguf_byte_level(model="rwkv"), "does not know: 'rwkv'"),
        (gguf_byte_level(tokens=[1, 2]), "tokens has the wrong type"),
        (gguf_byte_level(token_type=[1]), "fewer token types"),
        (gguf({"split.no": 1}), "name the first part"),
        (b"GGUF" + struct.pack(">IQQ", 3, 0, 0), "little-endian"),
        (header(2**60), "keys"),
        (header(1) + struct.pack("<Q", 2**60), "bytes of metadata"),
        (header(1) + struct.pack("<QIIQ", 0, 9, 8, 2**60), "values"),
        (header(1) + struct.pack("<QIIQ", 0, 9, 9, 1), "unknown type"),
        (b"version https://git-lfs.github.com/spec/v1\n", "run `git lfs pull`"),
        (b"\x89PNG\r\n", "is not a tokenizer.json, a tekken.json"),
        (model_files.tekken().replace(b'"AA=="', b'"AQ=="'), "256 bytes"),
        (model_files.tekken().replace(b'"pattern"', b'"other"'), "lacks 'pattern'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_named_with_its_fault(opened, data, message):
    with pytest.raises(TokenloupeError, match=f"my-model.*{message}"):
        opened(data)


@pytest.mark.parametrize("kind", ["gguf_sentencepiece", "sentencepiece_bpe", "tekken"])
def test_a_file_cut_off_anywhere_is_refused(opened, kind):
    data = MODEL_FILES[kind]()
    for size in [*range(70), *range(70, len(data), 97)]:
        with pytest.raises(TokenloupeError, match="my-model"):
            opened(data[:size])


@pytest.mark.parametrize("kind", ["sentencepiece_bpe", "sentencepiece_unigram"])
@given(text=awkward_text().map(clean))
def test_sentencepiece_is_the_reference(homemade, kind, text):
    assert ids(engine(homemade[kind]), text) == sentencepiece.SentencePieceProcessor(homemade[kind]).encode(text)


def test_mistrals_sentencepiece_model():
    path = str(MISTRAL / "mistral_instruct_tokenizer_240323.model.v3")
    tokenizer = load(path)
    expected = sentencepiece.SentencePieceProcessor(path).encode(EVERY_PAIR)
    assert [token.id for token in TokenizedText(EVERY_PAIR, tokenizer).tokens()] == expected
    assert tokenizer.decode(expected) == EVERY_PAIR
    assert ids(load(path, special_tokens="special"), "[INST]Hi") == [3, *ids(tokenizer, "Hi")]


def test_tekken_equals_mistral_common():
    path = str(MISTRAL / "tekken_240911.json")
    theirs, ours = Tekkenizer.from_file(path), load(path)
    expected = theirs.encode(EVERY_PAIR, bos=False, eos=False)
    assert [token.id for token in TokenizedText(EVERY_PAIR, ours).tokens()] == expected
    assert ours.decode(expected) == EVERY_PAIR
    assert ours.vocabulary_size == theirs.n_words
    assert ours.control_tokens == tuple(map(theirs.id_to_piece, range(theirs.num_special_tokens)))


@pytest.mark.parametrize("kind", MODEL_FILES)
def test_a_control_token_is_text_unless_asked(homemade, kind):
    special = engine(homemade[kind], "special")
    marker = special.control_tokens[-1]
    (token,) = special.encode(marker)
    assert (token.entry, token.end, special.decode([token.id])) == (marker, len(marker), marker)
    assert engine(homemade[kind]).count(marker) == special.size_as_text(marker) > 1


def test_phi3s_markers_take_the_space_after_them(homemade):
    tokens = engine(homemade["gguf_sentencepiece"], "special").encode("</s>\n token")
    assert [(token.entry, token.start, token.end) for token in tokens] == [("</s>", 0, 6), ("▁token", 6, 11)]


def test_the_order_of_files_in_a_folder(tmp_path):
    in_order = {
        "tokenizer.json": suffixed().to_str().encode(),
        "tekken.json": model_files.tekken(),
        "spiece.model": model_files.sentencepiece_bpe(),
        "big-00001-of-00002.gguf": gguf_byte_level(),
    }
    for file_name, data in (in_order | {"big-00002-of-00002.gguf": b"", "mmproj-big.gguf": b""}).items():
        (tmp_path / file_name).write_bytes(data)
    for file_name in in_order:
        assert ids(load(tmp_path), "a token") == ids(load(tmp_path / file_name), "a token")
        (tmp_path / file_name).unlink()
    with pytest.raises(TokenloupeError, match="no tokenizer file in"):
        load(tmp_path)
    for file_name in ("a.gguf", "b.gguf"):
        (tmp_path / file_name).write_bytes(gguf_byte_level())
    with pytest.raises(TokenloupeError, match="several models"):
        load(tmp_path)


@pytest.mark.parametrize("data", [suffixed().to_str().encode(), model_files.sentencepiece_bpe()], ids=["json", "model"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_markers_that_only_the_settings_list(opened, tmp_path, data, encoding):
    size = opened(data).vocabulary_size
    numbered = {size + 1: {"content": "<think>"}, size: {"content": "<|turn|>", "special": True}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"added_tokens_decoder": numbered}), encoding)
    (tmp_path / "special_tokens_map.json").write_text(json.dumps({"additional_special_tokens": ["<|x|>"]}), encoding)
    assert ids(opened(data, special_tokens="special"), "<|turn|><think><|x|>") == [size, size + 1, size + 2]
    as_text = opened(data)
    assert ids(as_text, "<think>") == [size + 1]
    assert size not in ids(as_text, "<|turn|>")


def test_markers_with_ids_inside_a_sentencepiece_vocabulary(opened, tmp_path):
    model = ModelProto.FromString(model_files.sentencepiece_bpe())
    size = len(model.pieces)
    model.pieces.add(piece="[SPARE]", type=ModelProto.SentencePiece.USER_DEFINED)
    model.pieces.add(piece="<|end|>")
    numbered = {size: {"content": "<|turn|>", "special": True}, size + 1: {"content": "<|end|>", "special": True}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"added_tokens_decoder": numbered}))
    tokenizer = opened(model.SerializeToString(), special_tokens="special")
    assert ids(tokenizer, "<|turn|><|end|>") == [size, size + 1]
    assert tokenizer.decode([size, size + 1]) == "<|turn|><|end|>"
    assert tokenizer.vocabulary_size == size + 2


def test_the_template_and_window_beside_a_tokenizer(opened, tmp_path):
    data = suffixed().to_str().encode()
    templates = [{"name": "default", "template": "plain"}, {"name": "tool_use", "template": "tools"}]
    settings = {"chat_template": templates, "bos_token": {"content": "?!"}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    (tmp_path / "config.json").write_text('{"text_config": {"max_position_embeddings": 2048}}')
    assert opened(data).context_window == 2048
    assert opened(data).chat_template() == ChatTemplate("plain", {"bos_token": "?!"}, "tools")
    (tmp_path / "chat_template.jinja").write_text("newer", encoding="utf-8-sig")
    assert opened(data).chat_template().source == "newer"

    for file_name in ("tokenizer_config.json", "config.json"):
        (tmp_path / file_name).write_text("[")
    tokenizer = opened(data)
    assert (tokenizer.count("a"), tokenizer.context_window) == (1, None)
    with pytest.raises(TokenloupeError, match="cannot read the chat template"):
        tokenizer.chat_template()
