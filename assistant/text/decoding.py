"""Bytes to text, for notes and for `.env`. Beautiful Soup finds the encoding; this file checks the result."""

import codecs
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass

from assistant.locales import t

_SAMPLE = 20_000
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_NULS = re.compile("\0+")
# The encodings that can write Chinese, which a mark of privacy may be in.
_CHINESE = ("utf-8", "utf-16-le", "utf-16-be", "gb18030", "cp950", "cp932", "euc_jp", "cp949")

# It would print a line for every empty or damaged file.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


@dataclass(frozen=True, slots=True)
class Decoded:
    """A file's text, NULs included. If the file is whole, `encode(text)` gives its bytes back."""

    text: str
    encoding: str
    bom: bytes = b""
    # NULs, or bytes that the encoding has no character for.
    damaged: bool = False

    def encode(self, text: str) -> bytes:
        """Raises UnicodeError for a character that the file's encoding lacks."""
        return ("\ufeff" + text if self.bom else text).encode(self.encoding, "surrogateescape")

    @property
    def readable(self) -> str:
        return self.text.replace("\0", "")

    @property
    def warning(self) -> str:
        """Empty for plain UTF-8."""
        if self.encoding == "utf-8" and not self.damaged:
            return ""
        return t("vault.damaged" if self.damaged else "vault.encoding", encoding=self.encoding)


def recognise(data: bytes) -> Decoded:
    """Raises UnicodeError for binary data."""
    # Importing it takes a tenth of a second, which a command that reads no file need not pay.
    from bs4.dammit import UnicodeDammit

    found = UnicodeDammit(data, user_encodings=["utf-8"])
    whole = found.unicode_markup
    if whole is None or found.original_encoding is None or _is_binary(whole):
        raise UnicodeError(t("vault.not_text"))
    encoding = codecs.lookup(found.original_encoding).name
    # It takes off the byte order marks of UTF-8, 16 and 32, and leaves GB18030's in the text.
    text = whole.removeprefix("\ufeff")
    bom = data[: len(data) - len(found.markup)] or ("\ufeff".encode(encoding) if text != whole else b"")
    return Decoded(
        text, encoding, bom, bool(text) and (found.contains_replacement_characters or "\0" in text)
    )


def decode(data: bytes) -> str:
    """The text to read. Raises UnicodeError for binary data."""
    return recognise(data).readable


def decode_exactly(data: bytes) -> Decoded:
    """The text to edit. A few legacy characters have two codes, so a writer checks the round trip.

    Also raises UnicodeError where new text would be written in another encoding than the old.
    """
    decoded = recognise(data)
    # UTF-16 with no mark passes for UTF-8 with NULs all through it. A crash leaves only one run of them.
    if decoded.damaged and len(_NULS.findall(decoded.text)) > 1:
        raise UnicodeError(t("vault.not_text"))
    # UTF-8 with a stray byte passes for a legacy encoding.
    if decoded.encoding != "utf-8" and not decoded.bom:
        as_utf8 = data.decode("utf-8", "replace")
        if 0 < 2 * as_utf8.count("\ufffd") <= sum(not character.isascii() for character in as_utf8):
            raise UnicodeError(t("vault.not_text"))
    return decoded


def other_readings(data: bytes, decoded: Decoded) -> Iterator[str]:
    """What the bytes say if they were misread. Never shown: it is for rules that keep notes private."""
    if decoded.damaged or decoded.encoding != "utf-8":
        for encoding in _CHINESE:
            yield data.decode(encoding, "ignore").replace("\0", "").removeprefix("\ufeff")


def _is_binary(text: str) -> bool:
    sample = text[:_SAMPLE].replace("\0", "")
    return len(_CONTROL.findall(sample)) > 2 + len(sample) // 50 or (bool(text) and not text.strip("\0"))
