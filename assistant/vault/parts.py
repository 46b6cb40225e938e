"""The parts of a file that is not Markdown, with what was read off its scans, and what went wrong."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from assistant.errors import NoWords, Unreadable, Untranscribed
from assistant.locales import t
from assistant.vault.formats import Format, Part
from assistant.vault.transcripts import FAILED, can_transcribe

MAX_MILLION_CHARACTERS = 50
_NO_TEXT = re.compile("[\0\ud800-\udfff]")


class Parts(NamedTuple):
    parts: list[Part]
    warnings: list[str]
    # Scanned pages that are still to be read.
    waiting: int


def parts_of(kind: Format, data: bytes, transcripts: Mapping[int, str]) -> Parts:
    """Raises `Unreadable` if something is in the way and no part has any text."""
    parts = [
        _with_transcript(part, transcripts.get(number)) for number, part in enumerate(_read(kind, data), 1)
    ]
    if sum(len(part.text) for part in parts) > MAX_MILLION_CHARACTERS * 10**6:
        raise Unreadable(t("vault.too_much_text", limit=MAX_MILLION_CHARACTERS))
    waiting = [number for number, part in enumerate(parts, 1) if part.is_scan]
    damaged = [part.name or number for number, part in enumerate(parts, 1) if part.is_damaged]
    if not any(part.text.strip() for part in parts):
        if waiting:
            raise Untranscribed(why_waiting())
        if damaged:
            raise Unreadable(t("vault.damaged_file"))
        if not kind.is_note:
            raise NoWords(t("vault.no_words"))
    warnings = [warning for part in parts for warning in part.warnings]
    if damaged:
        first = t(f"places.{kind.unit if kind.unit in ('page', 'slide') else 'part'}", number=damaged[0])
        warnings.append(t("vault.damaged_parts", count=len(damaged), first=first))
    if waiting:
        warnings.append(t("vault.scanned_pages", count=len(waiting), first=waiting[0], reason=why_waiting()))
    return Parts(parts, warnings, len(waiting))


def why_waiting() -> str:
    return t("vault.to_transcribe" if can_transcribe() else "vault.no_ocr")


def _read(kind: Format, data: bytes) -> list[Part]:
    read = kind.code.read
    try:
        parts: list[Part] = read(data)
    except (Unreadable, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # A damaged file raises nearly any type, and Rust one that is no Exception.
        raise Unreadable(t("vault.damaged_file")) from None
    return [part._replace(text=_NO_TEXT.sub("", part.text)) for part in parts]


def _with_transcript(part: Part, transcript: str | None) -> Part:
    """The picture of a page shows its typed words too, but not its comments."""
    if not part.is_scan or transcript is None:
        return part
    if transcript == FAILED:
        return part._replace(is_scan=False, is_damaged=True)
    unseen = (line for line in part.text.split("\n") if line.strip() not in transcript)
    return part._replace(text="\n".join(filter(None, [transcript, *unseen])), is_scan=False)
