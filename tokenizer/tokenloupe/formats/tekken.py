"""Opens Mistral's tekken.json, a byte-level BPE whose control tokens take the first IDs."""

import json
from binascii import a2b_base64
from typing import Any

from tokenloupe.engines.base import Engine, Marker
from tokenloupe.engines.cut_finding import find_safe_cuts
from tokenloupe.engines.encodings import EARLY_TEKKEN_CONTROL_TOKENS
from tokenloupe.engines.tiktoken_bpe import BYTE_COUNT, TiktokenEngine
from tokenloupe.errors import TokenloupeError

MOST_CONTROL_TOKENS = 100_000


def open_tekken(json_text: str, name: str, special: bool, merges: int | None) -> Engine:
    try:
        described = json.loads(json_text)
        control_ids = _control_ids(described)
        markers = [Marker(text, token_id, is_control=True) for text, token_id in control_ids.items()]
        entries = tekken_entries(described, len(markers))
        split_pattern = described["config"]["pattern"]
        engine = TiktokenEngine(name, entries, split_pattern, markers, special, merges, first_id=len(markers))
    except KeyError as error:
        raise TokenloupeError(f"{name} is not a usable tekken.json: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise TokenloupeError(f"{name} is not a usable tekken.json: {str(error)[:200]}") from error
    engine.added = 1  # the BOS
    readable_entries = (entry.decode(errors="ignore") for entry in entries)
    engine.cuts = find_safe_cuts(engine, readable_entries, list(control_ids), pre_tokenize=engine.pre_tokenize)
    return engine


def _control_ids(described: Any) -> dict[str, int]:
    count = described["config"]["default_num_special_tokens"]
    if not 0 <= count <= MOST_CONTROL_TOKENS:
        raise ValueError(f"it declares {count:,} control tokens")
    if listed := described.get("special_tokens"):
        names = {token["rank"]: token["token_str"] for token in listed}
    else:
        names = dict(enumerate(EARLY_TEKKEN_CONTROL_TOKENS))  # files up to version 7 list none
    control_ids = {names.get(token_id) or f"<SPECIAL_{token_id}>": token_id for token_id in range(count)}
    if len(control_ids) < count:
        raise ValueError("a control token is listed twice")
    return control_ids


def tekken_entries(described: Any, control_count: int) -> list[bytes]:
    # The file lists more entries than the model uses.
    count = described["config"]["default_vocab_size"] - control_count
    entries = [a2b_base64(entry["token_bytes"]) for entry in described["vocab"][:count]]
    if entries[:BYTE_COUNT] != [bytes([byte]) for byte in range(BYTE_COUNT)]:
        raise ValueError("its vocabulary does not start with the 256 bytes")
    if len(set(entries)) != count:
        raise ValueError(f"its vocabulary does not have {count:,} different entries")
    return entries
