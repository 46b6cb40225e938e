"""The text of each page of a PDF."""

import io
import logging
import re

from assistant.errors import Unreadable
from assistant.locales import t

MAX_PAGES = 5000
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def read(data: bytes) -> list[str]:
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
    texts = [re.sub("[\0\ud800-\udfff]", "", text).translate(_LIGATURES).strip() for text in texts]
    if not any(texts):
        raise Unreadable(t("vault.pdf_scan"))
    return texts
