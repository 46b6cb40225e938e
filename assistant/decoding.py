"""Bytes to text, for notes and for `.env`."""

import codecs
import re
from dataclasses import dataclass
from functools import cache

from assistant.texts import t

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
_UTF16 = ("utf-16-le", "utf-16-be")
_EAST_ASIAN = ("gb18030", "cp950", "cp932", "cp949")
_ALPHABETIC = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8_r", "cp874"]
# Beyond charset-normalizer's list of frequent ideographs.
_ALSO_FREQUENT = "，。、：；？！（）「」《》“”이다는의에을를하가고지로한기서사은도리자니스일대어시인수정해"
_SAMPLE = 20_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# What Windows-1252 text holds beyond ASCII: an accent or two in a word, and typographic signs.
_WESTERN = re.compile(
    r"(?<=[A-Za-z])[ß-ïñ-öø-üÿ]{1,2}|[ß-ïñ-öø-üÿ]{1,2}(?=[a-z])|œ(?=[uil])"
    r"|[À-ÏÑ-ÖØ-ÜŒ](?=[A-Za-z])|(?<=[A-Z])[À-ÏÑ-ÖØ-Ü]{1,2}|\b[àéèÀÉÈåáíó]\b"
    r"|[‘’“”„–—…•€™\xa0]|(?<![^\x00-\x7f\xa0])[£¥°©®«»¿¡§±µ·×÷¼½¾²³ºª](?![^\x00-\x7f\xa0])"
)


@dataclass(frozen=True, slots=True)
class Decoded:
    """A file's exact text, NULs and stray bytes included, so that `encode(text)` gives its bytes back."""

    text: str
    encoding: str
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        """Raises UnicodeError for a character that the file's encoding lacks."""
        return self.bom + text.encode(self.encoding, "surrogateescape")


def decode(data: bytes) -> str:
    """The text to read. Raises UnicodeError for binary or undecodable data."""
    text = decode_exactly(data).text.replace("\0", "")
    return text if text.isascii() else _STRAY_BYTE.sub("\ufffd", text)


def decode_exactly(data: bytes) -> Decoded:
    """The text to edit. A few legacy characters have two codes, so a writer checks the round trip."""
    if b"\0" not in data and not data.startswith(codecs.BOM_UTF8):
        try:
            return Decoded(data.decode(), "utf-8")
        except UnicodeError:
            pass
    bom, encoding = next((pair for pair in _BOMS if data.startswith(pair[0])), (b"", None))
    encoding = encoding or _detect(data)
    try:
        text = data[len(bom) :].decode(encoding, "surrogateescape" if encoding == "utf-8" else "strict")
    except UnicodeError:
        raise UnicodeError(t("vault.not_text")) from None
    if _is_binary(text):
        raise UnicodeError(t("vault.not_text"))
    return Decoded(text, encoding, bom)


def _is_binary(text: str) -> bool:
    # A crash or a sync tool can leave a run of NULs in a good note, so a run counts once.
    sample = re.sub("\0+", "\0", text[:_SAMPLE])
    return len(_CONTROL.findall(sample)) > 2 + len(sample) // 50 or (bool(text) and not text.strip("\0"))


def _detect(data: bytes) -> str:
    """charset-normalizer needs a few sentences, so the encodings of short notes are tried first."""
    if b"\0" in data and (encoding := _most_familiar(data, _UTF16)):
        return encoding
    if _is_utf8(data):
        return "utf-8"
    data = data.replace(b"\0", b"")
    western = _western_share(data)
    if western == 1:
        return "cp1252"
    if encoding := _most_familiar(data, _EAST_ASIAN + _UTF16):
        return encoding
    if western > 0.9:
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=[*_ALPHABETIC, *_EAST_ASIAN, "mac_roman"]).best()
    if best is None:
        raise UnicodeError(t("vault.not_text"))
    return best.encoding


def _is_utf8(data: bytes) -> bool:
    """One damaged character must not turn the rest of a note into another encoding's nonsense."""
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    return damaged * 10 <= len(text) - len(text.encode("ascii", "ignore"))


def _western_share(data: bytes) -> float:
    text = _sample(data, "cp1252")
    if _CONTROL.search(text.rstrip("\x1a")):
        return 0
    return sum(map(len, _WESTERN.findall(text))) / max(1, len(_NOT_ASCII.findall(text)))


def _most_familiar(data: bytes, encodings: tuple[str, ...]) -> str | None:
    """The encoding that yields everyday characters. A wrong one yields rare ones."""
    best, best_score = None, 0.0
    for encoding in encodings:
        text = _sample(data, encoding)
        characters = text if encoding in _UTF16 else _NOT_ASCII.findall(text)
        weights = [_familiarity(character, encoding) for character in characters]
        if not weights or weights.count(0) > 0.2 * len(weights):
            continue
        # A few letters of an alphabet can pass for ideographs, but a sentence has frequent ones.
        if len(weights) >= 12 and weights.count(2) < 0.1 * len(weights):
            continue
        if (score := sum(weights) / len(weights)) > best_score:
            best, best_score = encoding, score
    return best


def _sample(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)[:_SAMPLE]
    except UnicodeError:
        return ""


@cache
def _familiarity(character: str, encoding: str) -> int:
    """2 for a frequent character, 1 for one in everyday use, 0 for a rare one."""
    from charset_normalizer.constant import COMMON_CJK_CHARACTERS

    if encoding in _UTF16:
        if character < "\u1100":
            return 2 if character.isprintable() or character.isspace() else 0
        return max(_familiarity(character, legacy) for legacy in _EAST_ASIAN)
    code = character.encode(encoding, "ignore")
    if len(code) != 2:
        return 0
    if character in _ALSO_FREQUENT:
        return 2
    # Each standard lists its signs and everyday characters first.
    match encoding:
        case "gb18030":
            everyday = code[1] >= 0xA1 and (0xA1 <= code[0] <= 0xA3 or 0xB0 <= code[0] <= 0xD7)
            # Traditional characters were added later, in no such order.
            everyday = everyday or (min(code) < 0xA1 and _familiarity(character, "cp950") > 0)
        case "cp950":
            everyday = code[0] == 0xA1 or 0xA4 <= code[0] <= 0xC5
        case "cp932":
            if "ぁ" <= character <= "ヿ":
                return 2
            everyday = code[0] <= 0x98
        case _:
            everyday = code[1] >= 0xA1 and 0xB0 <= code[0] <= 0xC8
    return everyday * (1 + (character in COMMON_CJK_CHARACTERS))
