"""Finds a model's tokenizer file, and opens it in the format that its content shows."""

import os
import re
from functools import partial
from pathlib import Path

from tokenloupe.engines.base import Engine, Marker
from tokenloupe.errors import TokenloupeError
from tokenloupe.formats import companions
from tokenloupe.formats.gguf_metadata import MAGIC

LARGEST_FILE = 200_000_000
"""In bytes, for any format but GGUF."""
_GIT_LFS_POINTER = b"version https://git-lfs"

# What a folder is searched for, in order. GGUFs of picture encoders, and later parts of a split model, are left out.
_FILES_IN_A_FOLDER = (
    r"tokenizer\.json",
    r"tekken\.json",
    r"tokenizer\.model",
    r".*\.model(\.v\w+)?",
    r"(?!.*mmproj)(?!.*-(?!00001)\d{5}-of-\d{5}\.).*\.gguf",
)


def find_tokenizer_file(path: Path) -> Path:
    """Return the path itself, or the tokenizer file in it if it is a folder."""
    if not os.path.isdir(path):
        return path
    try:
        names = sorted(entry.name for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise TokenloupeError(f"cannot read the folder {path}: {error.strerror}") from error
    for file_pattern in _FILES_IN_A_FOLDER:
        found = [name for name in names if re.fullmatch(file_pattern, name, re.IGNORECASE)]
        if len(found) > 1:
            raise TokenloupeError(f"{path} holds several models; name one, such as {path / found[0]}")
        if found:
            return path / found[0]
    raise TokenloupeError(
        f"there is no tokenizer file in {path}: no tokenizer.json, tekken.json, SentencePiece model or GGUF"
    )


def holds_tokenizer(path: Path) -> bool:
    """Return whether a file or a folder looks like a model's, by its names or its first bytes."""
    try:
        if os.path.isdir(path):
            names = [entry.name for entry in path.iterdir()]
            return any(re.fullmatch(each, name, re.IGNORECASE) for each in _FILES_IN_A_FOLDER for name in names)
        if not os.path.isfile(path):
            return False
        with path.open("rb") as file:
            return re.match(rb"GGUF|\n|(\xef\xbb\xbf)?\s*\{", file.read(100)) is not None
    except OSError:
        return True  # so that opening it is tried, and reports the error


def open_model_file(
    path: Path, name: str, special: bool, merges: int | None, files: companions.Files | None = None
) -> Engine:
    """Open a tokenizer file. The model's chat template and context window are in `files`, or else beside it."""
    try:
        if not path.is_file():
            raise TokenloupeError(f"there is no tokenizer file at {path}")
        with path.open("rb") as file:
            is_gguf = file.read(len(MAGIC)) == MAGIC
        if is_gguf:
            from tokenloupe.formats.gguf import open_gguf

            return open_gguf(path, name, special, merges)
        if path.stat().st_size > LARGEST_FILE:
            raise TokenloupeError(f"{path} is not a tokenizer file: it is no GGUF, and is over {LARGEST_FILE:,} bytes")
        data = path.read_bytes()
    except OSError as error:
        raise TokenloupeError(f"cannot read the tokenizer {path}: {error.strerror}") from error

    if data.startswith(_GIT_LFS_POINTER):
        raise TokenloupeError(f"{path} is only a Git LFS pointer; to download the file, run `git lfs pull`")
    files = companions.files_in(path.parent) if files is None else files
    engine = _open_by_content(data, name, companions.read_markers(files), special, merges)
    engine.context_window = companions.read_context_window(files)
    engine.chat_template = partial(companions.read_chat_template, files, name)
    return engine


def _open_by_content(data: bytes, name: str, markers: list[Marker], special: bool, merges: int | None) -> Engine:
    # A SentencePiece model starts with the tag of its first piece, which is the same byte as a line feed.
    if data.startswith(b"\n") and not re.match(rb"\s*\{", data):
        return _open_sentencepiece(data, name, markers, special, merges)
    try:
        json_text = companions.decode(data)
    except UnicodeDecodeError:
        json_text = ""
    if not re.match(r"\s*\{", json_text):
        raise TokenloupeError(f"{name} is not a tokenizer.json, a tekken.json, a SentencePiece model or a GGUF")
    if '"default_num_special_tokens"' in json_text:
        from tokenloupe.formats.tekken import open_tekken

        return open_tekken(json_text, name, special, merges)

    from tokenloupe.engines.json_file import JsonEngine

    return JsonEngine(name, json_text, special, merges, markers)


def _open_sentencepiece(data: bytes, name: str, markers: list[Marker], special: bool, merges: int | None) -> Engine:
    from google.protobuf.message import DecodeError

    from tokenloupe.engines.sentencepiece_model import open_sentencepiece
    from tokenloupe.engines.sentencepiece_schema import markers_of_model, schema

    cut_off = TokenloupeError(f"{name} is not a usable SentencePiece model: it is cut off or damaged")
    try:
        model = schema.ModelProto.FromString(data)
    except DecodeError as error:
        raise cut_off from error
    # A file that is cut between two pieces still parses, but lacks the settings that follow them.
    if not model.HasField("trainer_spec") or not model.HasField("normalizer_spec"):
        raise cut_off
    if not all(isinstance(piece.piece, str) and piece.piece for piece in model.pieces):
        raise cut_off
    return open_sentencepiece(name, model, markers_of_model(model, markers), special, merges)
