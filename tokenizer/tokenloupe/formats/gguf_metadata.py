"""Reads the metadata at the start of a GGUF file. The weights after it are never touched."""

import os
import struct
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from tokenloupe.errors import TokenloupeError

MAGIC = b"GGUF"
# The largest real vocabulary that was run, Gemma 4's, has 16 MB of metadata and 1.3 million values.
MOST_BYTES = 200_000_000
MOST_VALUES = 8_000_000
MOST_KEYS = 10_000

_STRING = 8
_ARRAY = 9
_NUMBER_FORMATS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}

Value = TypeVar("Value")


class Metadata:
    """The keys and values of one file, each checked for its type when it is asked for."""

    def __init__(self, name: str, values: dict[str, Any]) -> None:
        self.name = name
        self._values = values

    def get(self, key: str, kind: type[Value], default: Value) -> Value:
        value = self._values.get(key, default)
        if not isinstance(value, kind):
            raise self.damaged(f"{key} has the wrong type")
        return value

    def get_list(self, key: str, kind: type[Value]) -> list[Value]:
        """Return an array, or an empty list if the key is absent. Integers may stand for floats."""
        values: list[Value] = self.get(key, list, [])
        if values and not isinstance(values[0], (int, float) if kind is float else kind):
            raise self.damaged(f"{key} has the wrong type")
        return values

    def get_merges(self) -> list[str]:
        merges = self.get_list("tokenizer.ggml.merges", str)
        if not merges:
            raise self.damaged("it has no merges")
        return merges

    def damaged(self, reason: str) -> TokenloupeError:
        return _damaged(self.name, reason)


def read_metadata(path: Path, name: str) -> Metadata:
    """Return the metadata of a GGUF file. Errors call the file `name`."""
    with path.open("rb") as file:
        return Metadata(name, _Reader(file, name).all_values())


def _damaged(name: str, reason: str) -> TokenloupeError:
    return TokenloupeError(f"{name} is not a usable GGUF file: {reason}")


def _ends_in_zeros(value: object) -> bool:
    last = value[-1] if isinstance(value, list) and value else value
    if isinstance(last, str):
        return last.endswith("\0") or (isinstance(value, list) and not last)
    return isinstance(value, list) and type(last) is int and last == 0


class _Reader:
    """Checks each size that the file declares before it reads that much."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file = file
        self._name = name
        self._bytes_left = min(os.fstat(file.fileno()).st_size, MOST_BYTES)
        self._values_left = MOST_VALUES

    def all_values(self) -> dict[str, Any]:
        magic, version, tensor_count, key_count = self._unpack("4sIQQ")
        if magic != MAGIC:
            raise _damaged(self._name, "it does not start as one")
        if version not in (2, 3):
            raise _damaged(self._name, f"its version is {version}, and only little-endian versions 2 and 3 are read")
        if key_count > MOST_KEYS:
            raise _damaged(self._name, f"it declares {key_count:,} keys")
        values = {}
        for _ in range(key_count):
            (key,) = self._strings(1)
            (value_type,) = self._unpack("I")
            if value_type == _ARRAY:
                values[key] = self._values(*self._unpack("IQ"))
            else:
                values[key] = self._values(value_type, 1)[0]
        # A download that stops in a preallocated file leaves zeros, which read as empty keys, names and strings.
        last_value = next(reversed(values.values()), None)
        if "" in values or _ends_in_zeros(last_value) or (tensor_count and self._file.read(8) == bytes(8)):
            raise _damaged(self._name, "its end is only zeros, as when a download has stopped; download it again")
        return values

    def _values(self, value_type: int, count: int) -> list[Any]:
        self._values_left -= count
        if self._values_left < 0:
            raise _damaged(self._name, f"it declares more than {MOST_VALUES:,} values")
        if value_type == _STRING:
            return self._strings(count)
        if value_type not in _NUMBER_FORMATS:
            raise _damaged(self._name, f"it has a value of the unknown type {value_type}")
        return list(self._unpack(f"{count}{_NUMBER_FORMATS[value_type]}"))

    def _strings(self, count: int) -> list[str]:
        # This loop runs up to a million times, so it avoids calls to other methods.
        read = self._file.read
        bytes_left = self._bytes_left
        strings = []
        for _ in range(count):
            length = int.from_bytes(read(8), "little")
            bytes_left -= 8 + length
            if bytes_left < 0:
                raise self._past_the_end(length)
            strings.append(read(length).decode("utf-8", "replace"))
        self._bytes_left = bytes_left
        return strings

    def _unpack(self, layout: str) -> tuple[Any, ...]:
        little_endian = struct.Struct(f"<{layout}")
        self._bytes_left -= little_endian.size
        if self._bytes_left < 0:
            raise self._past_the_end(little_endian.size)
        return little_endian.unpack(self._file.read(little_endian.size))

    def _past_the_end(self, length: int) -> TokenloupeError:
        if self._file.tell() + length > MOST_BYTES:
            return _damaged(self._name, f"it declares more than {MOST_BYTES:,} bytes of metadata")
        return _damaged(self._name, "it is cut off; download it again")
