"""The patterns and markers that go with the bundled rank files. Tests hold them equal to their makers'."""

from typing import NamedTuple


class Definition(NamedTuple):
    file: str
    pattern: str
    special: dict[str, int]
    always_matched: tuple[str, ...] = ()
    """Those of `special` that are single tokens in any text."""
    first_id: int = 0
    composes: bool = False
    added: int = 0


_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_O200K = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_O200K_SPECIAL = {"<|endoftext|>": 199999, "<|endofprompt|>": 200018}
_HARMONY = {
    "startoftext": 199998,
    "return": 200002,
    "constrain": 200003,
    "channel": 200005,
    "start": 200006,
    "end": 200007,
    "message": 200008,
    "call": 200012,
}

OPENAI_ENCODINGS = {
    "o200k_base": Definition("o200k_base", _O200K, _O200K_SPECIAL),
    "o200k_harmony": Definition(
        "o200k_base",
        _O200K,
        _O200K_SPECIAL
        | {f"<|{name}|>": number for name, number in _HARMONY.items()}
        | {f"<|reserved_{number}|>": number for number in range(200000, 201088) if number not in _HARMONY.values()},
    ),
    "cl100k_base": Definition(
        "cl100k_base",
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
        r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
        {
            "<|endoftext|>": 100257,
            "<|fim_prefix|>": 100258,
            "<|fim_middle|>": 100259,
            "<|fim_suffix|>": 100260,
            "<|endofprompt|>": 100276,
        },
    ),
    "gpt2": Definition(
        "r50k_base",
        r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
        {"<|endoftext|>": 50256},
    ),
}

_QWEN = rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|{_LEAD}\p{{L}}+|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
_QWEN_FIRST_MARKER = 151643
_QWEN_2_CONTROL = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
_QWEN_CONTROL = (
    *_QWEN_2_CONTROL,
    *("<|object_ref_start|>", "<|object_ref_end|>", "<|box_start|>", "<|box_end|>", "<|quad_start|>", "<|quad_end|>"),
    *("<|vision_start|>", "<|vision_end|>", "<|vision_pad|>", "<|image_pad|>", "<|video_pad|>"),
)
_QWEN_2_5_MATCHED = (
    *("<tool_call>", "</tool_call>", "<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|fim_pad|>"),
    *("<|repo_name|>", "<|file_sep|>"),
)
_QWEN_3_MATCHED = (*_QWEN_2_5_MATCHED, "<tool_response>", "</tool_response>", "<think>", "</think>")


def _qwen(control: tuple[str, ...], matched: tuple[str, ...]) -> Definition:
    ids = {text: token_id for token_id, text in enumerate((*control, *matched), _QWEN_FIRST_MARKER)}
    return Definition("qwen", _QWEN, ids, matched, composes=True)


_TEKKEN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+|{_LEAD}{_UPPER}+{_LOWER}*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_TEKKEN_FIRST_ID = 1000
EARLY_TEKKEN_CONTROL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"),
    *("[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"),
    *("[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
_TEKKEN_SPECIAL = {text: token_id for token_id, text in enumerate(EARLY_TEKKEN_CONTROL_TOKENS)}
_TEKKEN_SPECIAL |= {f"<SPECIAL_{token_id}>": token_id for token_id in range(len(_TEKKEN_SPECIAL), _TEKKEN_FIRST_ID)}

ENCODINGS = OPENAI_ENCODINGS | {
    "qwen": _qwen(_QWEN_CONTROL, _QWEN_3_MATCHED),
    "qwen2.5": _qwen(_QWEN_CONTROL, _QWEN_2_5_MATCHED),
    "qwen2": _qwen(_QWEN_2_CONTROL, ()),
    "mistral": Definition("tekken", _TEKKEN, _TEKKEN_SPECIAL, first_id=_TEKKEN_FIRST_ID, added=1),
}
