"""Hosted models by name: how gateways and clouds spell them, their vocabularies and their context windows."""

import re
from functools import lru_cache
from typing import NamedTuple


class ModelFamily(NamedTuple):
    spellings: str
    """A pattern for the maker's own names, in lower case."""
    vocabulary: str
    """The name of a tokenizer."""
    context_window: int | None = None
    page: str | None = None
    """The maker's page that gives the window. Where each model of a row has its own page, this is one of them."""


_OPENAI = "https://developers.openai.com/api/docs/models/"
_ANTHROPIC = "https://platform.claude.com/docs/en/build-with-claude/context-windows"
_GOOGLE = "https://ai.google.dev/gemini-api/docs/models/"
_DATE = r"(-\d{4}-\d\d-\d\d)?"
_SNAPSHOT = r"(-\d{8}|-latest)?"
_TIER = "(opus|sonnet|haiku)"
_CLAUDE = "claude-([a-z]+-)?"
_ANY_ENDING = "([-@][a-z0-9:-]+)?"
_RELEASE = r"(-\d{3}|-(preview|exp)(-\d\d-\d+)?)?"
_GEMMA_4 = "hf:google/gemma-4-E4B-it"

# The first row that fits wins. A row with no window takes the rest of a family, whose window is left unknown.
MODEL_FAMILIES = (
    ModelFamily(
        rf"gpt-5\.[45](-pro)?{_DATE}|gpt-5\.6(-sol|-terra|-luna)?", "o200k_base", 1_050_000, _OPENAI + "gpt-5.4"
    ),
    ModelFamily(
        rf"gpt-5(-mini|-nano|-codex|\.[12]|\.3-codex|\.4-mini)?{_DATE}", "o200k_base", 400_000, _OPENAI + "gpt-5"
    ),
    ModelFamily(r"gpt-5(\.[123])?-chat-latest", "o200k_base", 128_000, _OPENAI + "gpt-5-chat-latest"),
    ModelFamily(rf"gpt-4\.1(-mini|-nano)?{_DATE}", "o200k_base", 1_047_576, _OPENAI + "gpt-4.1"),
    ModelFamily(rf"gpt-4o(-mini)?{_DATE}|chatgpt-4o-latest", "o200k_base", 128_000, _OPENAI + "gpt-4o"),
    ModelFamily(rf"(o1|o3|o3-mini|o4-mini){_DATE}", "o200k_base", 200_000, _OPENAI + "o3"),
    ModelFamily(rf"gpt-4-turbo{_DATE}", "cl100k_base", 128_000, _OPENAI + "gpt-4-turbo"),
    ModelFamily("gpt-4(-0314|-0613)?", "cl100k_base", 8_192, _OPENAI + "gpt-4"),
    ModelFamily(r"gpt-3\.5-turbo(-0125|-1106)?", "cl100k_base", 16_385, _OPENAI + "gpt-3.5-turbo"),
    ModelFamily("gpt-oss-(20|120)b", "o200k_harmony", 131_072, _OPENAI + "gpt-oss-20b"),
    ModelFamily("gpt-oss", "o200k_harmony"),
    # tiktoken's table, which is asked last, lacks some of these, and takes a fine-tuned GPT-4.1 for a GPT-4.
    ModelFamily(r"(ft:)?(gpt-4\.[15]|o[134]|chatgpt-4o|codex-mini|gpt-realtime|gpt-audio)([-:].+)?", "o200k_base"),
    ModelFamily(
        f"claude-(opus-4-8|{_TIER}-5-5|(opus|sonnet)-5|(fable|mythos)-5(-1)?){_SNAPSHOT}",
        "claude-4.8",
        1_000_000,
        _ANTHROPIC,
    ),
    ModelFamily(f"claude-opus-4-7{_SNAPSHOT}", "claude-4.7", 1_000_000, _ANTHROPIC),
    ModelFamily(f"claude-(opus|sonnet)-4-6{_SNAPSHOT}", "claude-3", 1_000_000, _ANTHROPIC),
    ModelFamily(f"claude-({_TIER}-4(-[015])?|3(-[57])?-{_TIER}){_SNAPSHOT}", "claude-3", 200_000, _ANTHROPIC),
    ModelFamily(rf"{_CLAUDE}(4[-.]([89]|[1-9]\d)|[5-9]([-.]\d\d?)?){_ANY_ENDING}", "claude-4.8"),
    ModelFamily(rf"{_CLAUDE}4[-.]7{_ANY_ENDING}", "claude-4.7"),
    ModelFamily(rf"{_CLAUDE}[34]([-.]\d\d?)?{_ANY_ENDING}", "claude-3"),
    # Google's SDK counts Gemini with Gemma 3's vocabulary, and from Gemini 3.1 on with Gemma 4's.
    ModelFamily(rf"gemini-(3\.1-pro|3\.8-flash){_RELEASE}", _GEMMA_4, 1_048_576, _GOOGLE + "gemini-3.1-pro-preview"),
    ModelFamily(
        rf"gemini-((2\.5|3)-(pro|flash)|2\.0-flash|2\.[05]-flash-lite){_RELEASE}",
        "gemma",
        1_048_576,
        _GOOGLE + "gemini-2.5-pro",
    ),
    ModelFamily(r"gemini-(3\.[1-9]|[4-9])[a-z0-9.-]*", _GEMMA_4),
    ModelFamily(r"gemini-[a-z0-9.-]+", "gemma"),
)

# What LiteLLM, OpenRouter, LangChain, Pydantic AI, promptfoo, Genkit and the clouds put before a model's name.
_PROVIDER = re.compile(
    r"(openai|azure|anthropic|bedrock|vertex|google|gemini|openrouter|github|litellm|vercel|groq|gateway"
    r"|together|fireworks|cerebras|deepinfra|sambanova)"
    r"(ai)?([-_][a-z]+)*[/:]|models/(?=gemini)|(projects/.+/)?publishers/|arn:aws[a-z-]*:bedrock:"
)
_NAMES_BEFORE_COLONS = re.compile(r"((?!ft:|gpt-|chatgpt-|codex-|claude-|gemini-|o\d)[a-z][a-z0-9_-]*:(?=[a-z]))+")
_BEDROCK_PREFIX = re.compile(r"([a-z-]+\.)?(anthropic|openai|google)\.")
_BEDROCK_VERSION = re.compile(r"(-v\d+(:\w+)*|-\d:\d)$")
_MILLION_SUFFIX = "[1m]"
"""Claude Code asks for a window of a million tokens with this."""


def plain_model_name(name: str) -> str:
    """Return the maker's own lower-case name for a model, however a gateway or a cloud spells it.

    `openrouter/openai/gpt-5` gives `gpt-5`, and `us.anthropic.claude-sonnet-4-5-20250929-v1:0` gives
    `claude-sonnet-4-5-20250929`. A fine-tuned model gives the model that it was made from.
    """
    plain = name.strip().lower().rpartition("/")[2]
    if provider := _NAMES_BEFORE_COLONS.match(plain):
        plain = plain[provider.end() :]
    plain = plain.removeprefix("ft:").removesuffix(_MILLION_SUFFIX)
    if bedrock := _BEDROCK_PREFIX.match(plain):
        plain = _BEDROCK_VERSION.sub("", plain[bedrock.end() :])
    plain = re.sub(r"^gpt-oss:(?=\d)", "gpt-oss-", plain)  # Ollama's size tag
    plain = plain.partition(":")[0]  # a fine-tune's owner, or a gateway's variant such as `:free`
    plain = re.sub(r"(-v\d)?@(?=\d)", "-", plain).partition("@")[0]  # Vertex's version
    plain = plain.replace("gpt-35-", "gpt-3.5-")  # Azure allows no dot
    if plain.startswith("claude-"):
        return plain.replace(".", "-")
    return plain


def names_a_provider(name: str) -> bool:
    """Return whether a name starts with a gateway or a cloud, as `openai/gpt-4o` does and `models/gpt2` does not."""
    return _PROVIDER.match(name.lower()) is not None


@lru_cache(maxsize=64)
def window_of_model(name: str) -> int | None:
    """Return the context window of the model with this name, in any spelling, if it is known."""
    family = _family(plain_model_name(name))
    if family is None:
        return None
    if family.vocabulary.startswith("claude-") and name.lower().endswith(_MILLION_SUFFIX):
        return 1_000_000
    return family.context_window


def vocabulary_of_model(model: str) -> str | None:
    """Return the name of the tokenizer for a model, given the maker's own lower-case name for it."""
    if family := _family(model):
        return family.vocabulary

    from tokenloupe.engines.tiktoken_bpe import encoding_for_model

    return encoding_for_model(model)


def _family(model: str) -> ModelFamily | None:
    return next((family for family in MODEL_FAMILIES if re.fullmatch(family.spellings, model)), None)
