"""Reading the words off pictures and scanned pages, on this machine. It needs the `ocr` extra."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant.errors import FootnoteError, Unreadable
from assistant.locales import t
from assistant.vault.files import digest_of, read_bytes
from assistant.vault.formats import Format
from assistant.vault.names import format_of
from assistant.vault.transcripts import FAILED, Transcripts

if TYPE_CHECKING:
    from PIL.Image import Image

_SMALLEST = 16
# The engine shrinks a picture to 2,000 pixels, so a long screenshot is read in pieces that overlap.
_PIECE, _OVERLAP = 1600, 120


def transcribe(root: Path, path: str, transcripts: Transcripts) -> Iterator[int]:
    """Stores each page that has no transcript yet, and yields its number."""
    kind = format_of(path)
    assert kind
    try:
        data = read_bytes(root, path)
    except Unreadable:  # The next reading of the folder says why.
        return
    size, digest = len(data), digest_of(data)
    known = transcripts.of(size, digest)
    for page in _scans(kind, data):
        if page not in known:
            engine = _engine()
            try:
                text = _text(engine, kind.code.picture(data, page))
            except Exception:  # A damaged picture raises nearly any type.
                text = FAILED
            transcripts.add(size, digest, page, text)
            yield page


def _scans(kind: Format, data: bytes) -> list[int]:
    try:
        return [page for page, part in enumerate(kind.code.read(data), 1) if part.is_scan]
    except Exception:  # It is then stored as failed, and so is not tried for ever.
        return [1]


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR

        return RapidOCR(params={"Global.log_level": "critical"})
    except Exception as error:
        raise FootnoteError(t("vault.ocr_broken", reason=error)) from None


def _text(engine: Any, image: "Image") -> str:
    """Pieces of writing that stand side by side make one line, as a receipt's item and its price do."""
    if min(image.size) < _SMALLEST:
        return ""
    step = max(_PIECE, image.width) if image.height > 2 * max(_PIECE, image.width) * 0.75 else image.height
    lines: list[tuple[float, list[tuple[float, str]]]] = []
    for top in range(0, image.height, step):
        start = max(top - _OVERLAP, 0)
        found = engine(image.crop((0, start, image.width, min(top + step + _OVERLAP, image.height))))
        for box, words in zip(found.boxes, found.txts, strict=True) if found.txts else ():
            middle, height = start + box[:, 1].mean(), box[:, 1].max() - box[:, 1].min()
            if top <= middle < top + step:
                if not lines or abs(middle - lines[-1][0]) > height / 2:
                    lines.append((middle, []))
                lines[-1][1].append((box[:, 0].min(), words))
    return "\n".join(" ".join(words for _, words in sorted(pieces)) for _, pieces in lines)
