"""The text of each page of a PDF, with its comments and what was typed into its form."""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.text.dictionary import is_english
from assistant.text.lines import plain_ends
from assistant.vault.formats import Part

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PAGES = 5000
# A scan may have a page number, or its scanner's name, as real text.
_FEW_CHARACTERS = 100
_SAMPLED = 40
# Of a page that is drawn in order to be read: pixels to a point, and the most pixels in all.
_SCALE, _PIXELS = 2.5, 16e6
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
# PDFium joins the lines around a hyphen, and leaves this sign in its place.
_BROKEN_WORD = re.compile(r"\b(\w{1,40})[\ufffe\x02](\w{1,40})")
# PDFium must not be entered by two threads.
_turn = threading.Lock()


def read(data: bytes) -> list[Part]:
    with _opened(data) as document:
        if len(document) > MAX_PAGES:
            raise Unreadable(t("vault.too_many_pages", limit=MAX_PAGES))
        return [_page(document, index) for index in range(len(document))]


def picture(data: bytes, page: int) -> "Image":
    with _opened(data) as document, closing(document[page - 1]) as own:
        scale = min(_SCALE, (_PIXELS / (own.get_width() * own.get_height())) ** 0.5)
        with closing(own.render(scale)) as drawn:
            image: Image = drawn.to_pil().copy()
            return image


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    with _turn:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise Unreadable(t("vault.locked" if is_locked else "vault.damaged_file")) from None
        with closing(document):
            if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
                document.init_forms()
            yield document


def _page(document: Any, index: int) -> Part:
    try:
        with closing(document[index]) as page, closing(page.get_textpage()) as letters:
            is_nonsense = _is_nonsense(letters)
            text = "" if is_nonsense else _plain(letters.get_text_range())
            is_scan = is_nonsense or (len(text) < _FEW_CHARACTERS and _is_drawn(page, bool(text)))
            added = map(_plain, _annotations(document, page))
            return Part("\n".join(filter(None, [text, *added])), is_scan=is_scan)
    except pdfium.PdfiumError:
        return Part("", is_damaged=True)


def _plain(text: str) -> str:
    def joined(word: re.Match[str]) -> str:
        return word[1] + "-" * (not is_english(word[1] + word[2])) + word[2]

    text = _BROKEN_WORD.sub(joined, plain_ends(text).translate(_LIGATURES))
    return re.sub("[\0-\x08\ud800-\udfff\ufffe]", "", text).strip()


def _is_nonsense(letters: Any) -> bool:
    """A font may draw its letters without saying which they are. What comes out then is only their codes."""
    sample = range(0, count := letters.count_chars(), count // _SAMPLED + 1)
    return 2 * sum(raw.FPDFText_HasUnicodeMapError(letters, at) == 1 for at in sample) > len(sample)


def _is_drawn(page: Any, has_text: bool) -> bool:
    """With no text, anything on it may be writing. Beside some text, only a picture of half its size."""
    if not has_text:
        return next(page.get_objects(), None) is not None
    bounds = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(2 * covered > page.get_width() * page.get_height())


def _annotations(document: Any, page: Any) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if not (note := raw.FPDFPage_GetAnnot(page, index)):
            continue
        try:
            if (kind := raw.FPDFAnnot_GetSubtype(note)) == raw.FPDF_ANNOT_WIDGET:
                yield _field(document.formenv, note)
            elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                yield _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        finally:
            raw.FPDFPage_CloseAnnot(note)


def _field(form: Any, widget: Any) -> str:
    """A widget has its name and value itself, or shares those of a field of the form."""
    name, value = (
        _string(raw.FPDFAnnot_GetStringValue, widget, key) or (_string(of_form, form, widget) if form else "")
        for key, of_form in ((b"T", raw.FPDFAnnot_GetFormFieldName), (b"V", raw.FPDFAnnot_GetFormFieldValue))
    )
    return "" if value in ("", "Off") else f"{name}: {value}".removeprefix(": ")


def _string(get: Callable[..., int], *whose: object) -> str:
    buffer = ctypes.create_string_buffer(size := get(*whose, None, 0))
    get(*whose, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "ignore").rstrip("\0")
