"""A PDF as a note: its extracted lines, cited by page."""

import io
import logging
import re
from dataclasses import replace

from assistant.texts import t
from assistant.vault.chunks import chunk_lines
from assistant.vault.names import clean_name
from assistant.vault.outline import Outline
from assistant.vault.parse import split_lines
from assistant.vault.properties import date_of
from assistant.vault.records import Chunk, Note, Unreadable

MAX_PAGES = 5000
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def parse_pdf(path: str, data: bytes, digest: str) -> Note:
    pages = _page_texts(data)
    blank = [number for number, text in enumerate(pages, 1) if not text]
    if len(blank) == len(pages):
        raise Unreadable(t("vault.pdf_scan"))
    lines: list[str] = []
    chunks: list[Chunk] = []
    for number, text in enumerate(pages, 1):
        page, offset = split_lines(text), len(lines)
        for chunk in chunk_lines(page, Outline({}, set(), ""), body=0, title_line=None):
            start, end = chunk.start_line + offset, chunk.end_line + offset
            chunks.append(replace(chunk, start_line=start, end_line=end, page=number))
        lines += page
    return Note(
        path=path,
        # A PDF's own title is too often "Microsoft Word - Document1".
        title=clean_name(path),
        aliases=(),
        tags=(),
        properties={},
        date=date_of(path, {}, ())[0],
        private=False,
        lines=tuple(lines),
        chunks=tuple(chunks),
        links=(),
        warnings=(t("vault.pdf_blank", path=path, count=len(blank), first=blank[0]),) if blank else (),
        digest=digest,
    )


def _page_texts(data: bytes) -> list[str]:
    import pypdf

    # pypdf logs every flaw that it works around, which would land in the user's terminal.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        texts = [page.extract_text() for page in pages] if len(pages) <= MAX_PAGES else None
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise Unreadable(t("vault.pdf_locked")) from None
    except Exception:  # A damaged file raises nearly any type.
        raise Unreadable(t("vault.pdf_damaged")) from None
    if texts is None:
        raise Unreadable(t("vault.pdf_too_long", limit=MAX_PAGES))
    return [re.sub("[\0\ud800-\udfff]", "", text).translate(_LIGATURES).strip() for text in texts]
