"""Model names, context windows, Ollama's store and the cache of loaded tokenizers."""

import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, BrokenBarrierError

import pytest

from tests.tokenizer.model_files import add_to_ollama, gguf_byte_level
from tokenloupe import TokenloupeError, load
from tokenloupe.catalog import cache, context_window, ollama, open_engine
from tokenloupe.catalog.cache import TokenizerCache
from tokenloupe.catalog.models import MODEL_FAMILIES, plain_model_name
from tokenloupe.catalog.names import resolve, resolve_name
from tokenloupe.engines.base import UnavailableEngine

GEMMA = "hf:google/gemma-3-4b-it"
SONNET = "claude-sonnet-4-5-20250929"
MODEL = gguf_byte_level(**{"general.architecture": "llama", "llama.context_length": 77})


@pytest.mark.parametrize(
    ("spelled", "plain", "tokenizer", "window"),
    [
        ("OpenRouter/openai/gpt-5", "gpt-5", "o200k_base", 400_000),
        ("openai:gpt-4", "gpt-4", "cl100k_base", 8192),
        ("openai:chat:gpt-4", "gpt-4", "cl100k_base", 8192),
        ("openai:chat:ft:gpt-4o:team::id", "gpt-4o", "o200k_base", 128_000),
        (f"anthropic:messages:{SONNET}", SONNET, "claude-3", 200_000),
        ("googleai/gemini-2.5-flash", "gemini-2.5-flash", GEMMA, 1_048_576),
        ("vertexai/gemini-2.5-pro", "gemini-2.5-pro", GEMMA, 1_048_576),
        ("together_ai/openai/gpt-oss-20b", "gpt-oss-20b", "o200k_harmony", 131_072),
        ("fireworks_ai/accounts/fireworks/models/gpt-oss-120b", "gpt-oss-120b", "o200k_harmony", 131_072),
        ("azure/gpt-35-turbo", "gpt-3.5-turbo", "cl100k_base", 16_385),
        ("ft:gpt-4.1-mini-2025-04-14:team::id", "gpt-4.1-mini-2025-04-14", "o200k_base", 1_047_576),
        ("gpt-4o-transcribe", "gpt-4o-transcribe", "o200k_base", None),
        ("gpt-oss:20b", "gpt-oss-20b", "o200k_harmony", 131_072),
        ("openai.gpt-oss-120b-1:0", "gpt-oss-120b", "o200k_harmony", 131_072),
        (f"bedrock/us.anthropic.{SONNET}-v1:0", SONNET, "claude-3", 200_000),
        (f"arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.{SONNET}-v1:0", SONNET, "claude-3", 200_000),
        ("vertex_ai/claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet-20241022", "claude-3", 200_000),
        ("anthropic/claude-opus-4.7:thinking", "claude-opus-4-7", "claude-4.7", 1_000_000),
        ("claude-sonnet-4-5[1m]", "claude-sonnet-4-5", "claude-3", 1_000_000),
        ("claude-opus-9", "claude-opus-9", "claude-4.8", None),
        ("models/gemini-2.5-pro", "gemini-2.5-pro", GEMMA, 1_048_576),
        ("projects/p/locations/l/publishers/google/models/gemini-2.0-flash", "gemini-2.0-flash", GEMMA, 1_048_576),
        ("google-gla:gemini-3.1-pro-preview", "gemini-3.1-pro-preview", "hf:google/gemma-4-E4B-it", 1_048_576),
    ],
)
def test_spellings(spelled, plain, tokenizer, window):
    assert (plain_model_name(spelled), resolve(spelled).name) == (plain, tokenizer)
    assert context_window(spelled, UnavailableEngine(tokenizer, "")) == window


def test_a_vocabularys_name_has_no_window():
    assert context_window("o200k_base", UnavailableEngine("o200k_base", "")) is None
    gemma = UnavailableEngine(GEMMA, "")
    gemma.context_window = 77
    assert [context_window(name, gemma) for name in ("gemma", GEMMA, "gemini")] == [77, 77, None]


def test_every_window_has_its_page_and_every_vocabulary_exists():
    assert all(bool(family.context_window) == bool(family.page) for family in MODEL_FAMILIES)
    assert all(resolve_name(family.vocabulary) for family in MODEL_FAMILIES)


@pytest.mark.parametrize("name", ["openai/gpt-4o", "gemini-2.5-pro", "gpt-oss", "gpt-oss-20b.gguf"])
def test_a_path_wins_over_a_gateways_name(tmp_path, name):
    (tmp_path / "openai").mkdir()
    (tmp_path / name).write_bytes(MODEL)
    assert context_window(name, open_engine(resolve(name, tmp_path))) == 77


def test_a_makers_own_name_wins_over_a_path(tmp_path):
    (tmp_path / "gpt-4o").mkdir()
    assert resolve("gpt-4o", tmp_path).name == "o200k_base"


@pytest.mark.parametrize("name", ["ollama:gpt-oss:20b", "model.gguf", "gpt-4o.model", "./gpt-4o", "models/gpt2"])
def test_what_needs_the_disk_is_not_a_name(name):
    assert resolve_name(name) is None


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Qwen/Qwen3-8B", "write hf:Qwen/Qwen3-8B"),
        ("openai/whisper-tiny", "write hf:openai/whisper-tiny"),
        ("llama3.2:3b", "write ollama:llama3.2:3b"),
        ("ollama/llama3", "write ollama:llama3"),
        ("gemni-2.5-pro", "did you mean gemini-2.5-pro"),
        ("gpt4o", "did you mean gpt-4o"),
        ("Claude Opus 4.5", "did you mean claude-opus-4-5"),
        ("cluade-opus-4-1", "did you mean claude-opus-4-1"),
        ("Sonnet 4.5", "did you mean claude-sonnet-4-5"),
        ("GPT-4 Turbo", "did you mean gpt-4-turbo"),
        ("grok-4", "lists them"),
        ("hf.co/team/Model-GGUF:Q4_K_M", "write ollama:hf.co/team/Model-GGUF:Q4_K_M"),
        ("https://huggingface.co/Qwen/Qwen3-8B", "write hf:Qwen/Qwen3-8B"),
        ("huggingface/Qwen/Qwen3-8B", "write hf:Qwen/Qwen3-8B"),
        ("openai/gpt4o", "did you mean gpt-4o"),
        ("anthropic/claude-opus", "did you mean claude-opus-4-8"),
        ("groq/llama-3.3-70b-versatile", "did you mean llama-3"),
        ("deepseek:deepseek-chat", "did you mean deepseek"),
        ("amazon.nova-pro-v1:0", "lists them"),
        ("llama-2", "That is Llama 3.1 to 3.3; for another model, write hf:"),
    ],
)
def test_advice(name, advice):
    with pytest.raises(TokenloupeError, match=advice):
        load(name)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    monkeypatch.delenv("OLLAMA_CONTEXT_LENGTH", raising=False)
    add_to_ollama(tmp_path, "library/gpt-oss/20b", model=MODEL)
    add_to_ollama(tmp_path, "team/Tuned/latest", model=MODEL, params=b'{"num_ctx": 2000}')
    add_to_ollama(tmp_path, "library/far/cloud")
    add_to_ollama(tmp_path, "library/broken/latest").write_text("{")
    return tmp_path


def test_ollamas_models_are_listed_and_load(store):
    assert ollama.model_names() == ["ollama:gpt-oss:20b", "ollama:team/Tuned"]
    assert load("Ollama:team/tuned:latest").count("token") == 1


def test_a_bare_name_is_told_of_the_model_that_ollama_holds(store):
    add_to_ollama(store, "library/llama2/7b", model=MODEL)
    with pytest.raises(TokenloupeError, match="write ollama:llama2:7b"):
        load("llama2")


def test_ollamas_window(store, monkeypatch):
    def windows():
        return [context_window(name, load(name)) for name in ollama.model_names()]

    assert windows() == [None, 2000]
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "9000")
    assert windows() == [9000, 2000]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ollama:gpt-oss", "did you mean ollama:gpt-oss:20b"),
        ("ollama:gpt", "ollama pull gpt"),
        ("ollama:far:cloud", "no GGUF on this machine"),
        ("ollama:broken", "cannot read Ollama's manifest"),
        ("ollama:../x", "not an Ollama name"),
    ],
)
def test_ollamas_faults(store, name, message):
    with pytest.raises(TokenloupeError, match=message):
        load(name)


def test_a_manifest_cannot_name_a_file_outside_the_store(store):
    manifest = add_to_ollama(store, "library/odd/latest", model=MODEL)
    manifest.write_text(manifest.read_text().replace("sha256:", "sha256:/../"))
    with pytest.raises(TokenloupeError, match="not a SHA-256"):
        load("ollama:odd")


def test_a_model_that_is_pulled_later_is_found(store):
    tokenizers, source = TokenizerCache(), resolve("ollama:new")
    assert isinstance(tokenizers.load_or_unavailable(source), UnavailableEngine)
    add_to_ollama(store, "library/new/latest", model=MODEL)
    assert tokenizers.load(source).count("token") == 1


def test_two_threads_load_a_tokenizer_once(monkeypatch):
    both_loading = Barrier(2)

    def open_slowly(*arguments):
        with pytest.raises(BrokenBarrierError):
            both_loading.wait(timeout=0.2)
        return open_engine(*arguments)

    monkeypatch.setattr(cache, "open_engine", open_slowly)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(TokenizerCache().load, [resolve("bytes")] * 2)
    assert first is second


def test_only_a_tokenizer_that_is_unused_and_idle_is_released():
    tokenizers = TokenizerCache()
    in_use = tokenizers.load(resolve("bytes"))
    unused = weakref.ref(tokenizers.load(resolve("words")))
    tokenizers.release_unused()
    assert unused() is not None
    tokenizers.release_unused(idle_seconds=0)
    assert unused() is None
    assert tokenizers.load(resolve("bytes")) is in_use
