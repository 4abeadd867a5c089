"""Replaces a file so that a failure leaves it whole."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from tokenloupe.errors import TokenloupeError
from tokenloupe_server.files.reading import Decoded


def write_file(path: Path, data: bytes) -> None:
    """Keeps permissions, the owner where we may, and links of both kinds."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise TokenloupeError(f"cannot write {path}: {error.strerror}") from error


def rewrite_text(path: Path, original: Decoded, text: str) -> None:
    """Save a new text just as the original was saved, unless the file is no longer that original."""
    try:
        is_unchanged = path.read_bytes() == original.encode(original.text, path)
    except OSError as error:
        raise TokenloupeError(f"cannot write {path}: {error.strerror}") from error
    if not is_unchanged:
        raise TokenloupeError(f"cannot write {path}: it changed meanwhile, or would not be saved as it was read")
    write_file(path, original.encode(text, path))


def refuse_to_overwrite(output: Path, inputs: Iterable[Path | None]) -> None:
    if output.is_file() and any(path and output.samefile(path) for path in inputs):
        raise TokenloupeError(f"{output} is also an input; name another --output")


def _replace(target: Path, data: bytes) -> None:
    status = target.stat() if target.exists() else None
    if status and not os.access(target, os.W_OK):
        raise PermissionError(0, "it is read-only")
    if status and status.st_nlink > 1:
        _overwrite(target, data)
        return
    draft = target.with_name(f".tokenloupe-{uuid4().hex}")
    try:
        with draft.open("xb") as file:
            if status:
                shutil.copymode(target, draft)
                if hasattr(os, "chown"):
                    with suppress(PermissionError):
                        os.chown(draft, status.st_uid, status.st_gid)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(target: Path, data: bytes) -> None:
    """A rename would part the file from its other names, so write in place, and put the old bytes back on failure."""
    with target.open("r+b", buffering=0) as file:
        original = file.read()
        try:
            file.seek(0)
            if file.write(data) != len(data):
                raise OSError(0, "the disk took only part of it")
            file.truncate()
        except BaseException:
            file.seek(0)
            file.write(original)
            file.truncate(len(original))
            raise
