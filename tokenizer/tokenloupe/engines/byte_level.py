"""GPT-2's spelling of bytes as visible characters, in which a space is Ġ and a line feed is Ċ."""

import codecs

UTF8_BYTES = bytes([*range(0xC0), *range(0xC2, 0xF5)])
"""Every byte that can stand in UTF-8."""
_VISIBLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_INVISIBLE = [byte for byte in range(256) if byte not in _VISIBLE]
_TO_SPELLING = {byte: 256 + number for number, byte in enumerate(_INVISIBLE)}
_ALPHABET = "".join(chr(_TO_SPELLING.get(byte, byte)) for byte in range(256))
_TO_BYTE = codecs.charmap_build(_ALPHABET)


def spelling(data: bytes) -> str:
    """Return bytes as a byte-level vocabulary spells them."""
    return data.decode("latin-1").translate(_TO_SPELLING)


def raw(entry: str) -> bytes:
    """Return the bytes that an entry spells."""
    try:
        return codecs.charmap_encode(entry, "strict", _TO_BYTE)[0]
    except UnicodeEncodeError:  # an entry that was added to the vocabulary as plain text
        return entry.encode()


def readable(data: bytes) -> str:
    """Return bytes as text, with an escape for each byte that is only part of a character."""
    return data.decode(errors="backslashreplace")


def readable_entry(entry: str) -> str:
    return readable(raw(entry))
