"""Which vocabulary each family of models has, and which bundled one stands in where that is not on this machine."""

import re
from functools import lru_cache
from typing import NamedTuple


class Family(NamedTuple):
    models: str
    """A pattern for the start of the models' plain names."""
    vocabulary: str | None
    """The name of their tokenizer. None if the maker publishes no file that we read, or if the name does not tell."""
    stand_in: str | None = None


_CLAUDE = "claude-([a-z]+-)?"
_END = r"(?![\d.b])"
"""The end of a version, which is not the start of a size such as 8b."""
_ANYWHERE = ".*"
"""For a name such as `dolphin-qwen2`: someone's fine-tune, whose vocabulary may differ from its family's."""
_DEEPSEEK_V3 = r"([a-z]+\.)?deepseek[-_.]?(v[3-9]|r[1-9]|chat|reasoner|flash)"
_BEFORE_TEKKEN = "mistral-(7b|tiny|large-?2|small-2)|mixtral|pixtral-large|codestral-(22b|24|mamba)"
_TEKKEN_SIZES = r"(small|medium)-?(2[5-9]\d\d|[3-9]|24b|latest)|large-(251\d|2[6-9]\d\d|[3-9]|latest)"

# The first row that fits wins. The last row for a maker's line of models also takes the versions that are to come.
FAMILIES = (
    Family(r"gpt-oss(?![a-z])", "o200k_harmony"),
    Family(r"gpt-(4o|4\.[15]|[5-9]|1\d)(?![a-z\d])|(o[1-9]|chatgpt-4o|codex-mini)(-|$)", "o200k_base"),
    Family(r"gpt-(realtime|audio|rosalind|daybreak)|daybreak-|chat-latest$|computer-use-preview", "o200k_base"),
    Family(r"gpt-(4|3\.5)(-|$)", "cl100k_base"),
    Family(rf"{_CLAUDE}4-7(-|$)", "claude-4.7"),
    Family(rf"{_CLAUDE}(4-([89]|[1-9]\d)|[5-9])(-|$)|claude-(opus|sonnet|haiku|fable|mythos)(-[a-z]+)?$", "claude-4.8"),
    Family(rf"{_CLAUDE}[34](-|$)", "claude-3"),
    # Google's SDK counts Gemini with Gemma 3's vocabulary, and from Gemini 3.1 on with Gemma 4's.
    Family(r"gemini-(1\b|gemma|exp-1)", None, "gemma"),
    Family(rf"gemini-(2\b|3{_END}|robotics-er-1)", "gemma"),
    Family(r"gemini-[a-z\d]", "gemma-4"),
    Family(r"(learnlm|medlm|lyria|genie|deep-research)-", None, "gemma"),
    Family(rf"gemma-?2{_END}", "hf:google/gemma-2-9b-it", "gemma"),
    Family(rf"gemma-?3{_END}", "gemma"),
    Family(rf"gemma-?[4-9]{_END}", "gemma-4"),
    Family(r"deepseek.*qwen|deepseek-r1-(1\.5|7|14|32)b", None, "qwen"),  # distilled
    Family(r"deepseek.*(llama|distill)|deepseek-r1-(8|70)b", None, "cl100k_base"),
    Family(_DEEPSEEK_V3, "hf:deepseek-ai/DeepSeek-V3", "cl100k_base"),
    Family(rf"qwen-?(3(\.[5-9]|[p-]?[5-9]{_END})|[4-9]{_END}(?!\d*b))", "hf:Qwen/Qwen3.5-9B", "qwen"),
    Family(rf"qwen-?3{_END}|qwq-32b$", "qwen"),
    Family(rf"qwen-?v?2[.p_-]?5{_END}", "qwen2.5"),
    Family(rf"qwen-?2{_END}", "qwen2"),
    Family(rf"mistral-(nemo|saba|vibe|code|{_TEKKEN_SIZES})(?![\dbx])", "mistral"),
    Family(r"(ministral|magistral|devstral|voxtral)\b|pixtral-12b|codestral-(2[5-9]|latest)", "mistral"),
    Family(r"mistral-7b.*v0[.p]3", "hf:mistralai/Mistral-7B-Instruct-v0.3", "gpt2"),
    Family(r"mistral$", None, "gpt2"),  # Ollama's name for Mistral 7B
    Family(rf"{_ANYWHERE}({_BEFORE_TEKKEN})", None, "gpt2"),
    Family(rf"llama-?v?2{_END}", "hf:meta-llama/Llama-2-7b-chat-hf", "gpt2"),
    Family(rf"{_ANYWHERE}(code-?llama|tinyllama|llama-?2{_END})", None, "gpt2"),
    Family(r"llama-?v?3(?![\db])", "hf:meta-llama/Llama-3.1-8B-Instruct", "cl100k_base"),
    Family(r"llama-?[4-9](?![\db])", "hf:meta-llama/Llama-4-Scout-17B-16E-Instruct", "o200k_base"),
    Family(r"glm-?4[.p-][5-7](?!.*flash)", "hf:zai-org/GLM-4.5", "cl100k_base"),
    Family(r"glm-?[5-9](?![\db])", "hf:zai-org/GLM-5", "cl100k_base"),
    Family(rf"{_ANYWHERE}gemma", None, "gemma"),
    Family(rf"{_ANYWHERE}(qwen|qwq)", None, "qwen"),
    Family(rf"{_ANYWHERE}(mistral|codestral|pixtral|leanstral|mathstral)", None, "mistral"),
    Family(rf"{_ANYWHERE}((?<!o)llama|deepseek|\b(chat|auto)?glm)", None, "cl100k_base"),
    Family(rf"{_ANYWHERE}\b(kimi|grok\b)", None, "o200k_base"),
)


@lru_cache(maxsize=256)
def family_of(model: str) -> Family | None:
    """Return the family of a model, given its plain name."""
    if not re.fullmatch(r"[\w.-]+", model):
        return None
    return next((family for family in FAMILIES if re.match(family.models, model)), None)
