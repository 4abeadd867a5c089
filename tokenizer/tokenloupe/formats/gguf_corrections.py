"""Corrects the tokenizer settings that Ollama's converter has written wrongly, as Ollama does when it loads a file."""

from tokenloupe.formats.gguf_metadata import Metadata

_KINDS = {("gemma4", "llama"): "gemma4", ("gemma3n", "gpt2"): "llama"}
"""The right kind of vocabulary, by the architecture and the kind that is written."""
_SPLITS_IN_PLACE_OF_DEFAULT = {"gptoss": "gpt-4o", "mistral3": "tekken", "lfm2": "lfm2", "glm4moelite": "glm4"}
"""The right split, by the architecture, for a file that names the default one."""
_LLAMA3_MARKER = "<|start_header_id|>"


def vocabulary_kind(metadata: Metadata) -> str:
    """Return `tokenizer.ggml.model`, or an empty string if the file has no vocabulary."""
    architecture = metadata.get("general.architecture", str, "")
    written = metadata.get("tokenizer.ggml.model", str, "")
    return _KINDS.get((architecture, written), written)


def split_name(metadata: Metadata) -> str:
    """Return `tokenizer.ggml.pre`, the name of the patterns that split text into words."""
    written = metadata.get("tokenizer.ggml.pre", str, "") or "default"
    if written != "default":
        return written
    architecture = metadata.get("general.architecture", str, "")
    # Early files of Llama 3 name no split. Ollama corrects that, but llama.cpp does not.
    is_run_by_ollama = metadata.name.startswith("ollama:")
    if (
        is_run_by_ollama
        and architecture == "llama"
        and _LLAMA3_MARKER in metadata.get_list("tokenizer.ggml.tokens", str)
    ):
        return "llama-bpe"
    return _SPLITS_IN_PLACE_OF_DEFAULT.get(architecture, written)
