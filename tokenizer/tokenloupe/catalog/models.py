"""Models by name: how gateways and clouds spell them, and their context windows."""

import re
from typing import NamedTuple


class ModelFamily(NamedTuple):
    spellings: str
    """A pattern for the maker's own names, in lower case."""
    context_window: int | None = None
    page: str | None = None
    """The maker's page that gives the window."""


_OPENAI = "https://platform.openai.com/docs/models"
_DATE = r"(-\d{4}-\d\d-\d\d)?"
MODEL_FAMILIES = (
    ModelFamily(rf"gpt-4o(-mini)?{_DATE}", 128_000, f"{_OPENAI}/gpt-4o"),
    ModelFamily(rf"gpt-4\.1(-mini|-nano)?{_DATE}", 1_047_576, f"{_OPENAI}/gpt-4.1"),
    ModelFamily(rf"gpt-5(-mini|-nano)?{_DATE}", 400_000, f"{_OPENAI}/gpt-5"),
)

_PROVIDER_PREFIX = re.compile(r"(?!ft:|gpt-|claude-|gemini-|o\d)[a-z][a-z0-9_-]*:(?=[a-z])")
_BEDROCK_PREFIX = re.compile(r"([a-z-]+\.)?(anthropic|openai|google)\.")
_BEDROCK_VERSION = re.compile(r"(-v\d+(:\w+)*|-\d:\d)$")


def plain_model_name(name: str) -> str:
    """Return the maker's own lower-case name for a model, however a gateway or a cloud spells it.

    `openrouter/openai/gpt-5` gives `gpt-5`, and `us.anthropic.claude-sonnet-4-5-20250929-v1:0` gives
    `claude-sonnet-4-5-20250929`. A fine-tuned model gives the model that it was made from.
    """
    plain = name.strip().lower().rpartition("/")[2]
    if provider := _PROVIDER_PREFIX.match(plain):
        plain = plain[provider.end() :]
    plain = plain.removeprefix("ft:").removesuffix("[1m]")
    if bedrock := _BEDROCK_PREFIX.match(plain):
        plain = _BEDROCK_VERSION.sub("", plain[bedrock.end() :])
    plain = re.sub(r"^gpt-oss:(?=\d)", "gpt-oss-", plain)  # Ollama's size tag
    plain = plain.partition(":")[0]  # a fine-tune's owner, or a gateway's variant such as `:free`
    plain = re.sub(r"(-v\d)?@(?=\d)", "-", plain).partition("@")[0]  # Vertex's version
    plain = plain.replace("gpt-35-", "gpt-3.5-")  # Azure allows no dot
    if plain.startswith("claude-"):
        return plain.replace(".", "-")
    return plain


def window_of_model(name: str) -> int | None:
    """Return the context window of the model with this name, in any spelling, if it is known."""
    plain = plain_model_name(name)
    for family in MODEL_FAMILIES:
        if re.fullmatch(family.spellings, plain):
            return family.context_window
    return None
