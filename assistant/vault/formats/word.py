"""A Word file, with its comments, footnotes, text boxes and page headers."""

import io
from typing import Any

import mammoth

from assistant.vault.formats import Part
from assistant.vault.formats.markup import markdown_of, parsed
from assistant.vault.formats.package import Package

MAX_MARKUP_MB = 30
_STYLES = "comment-reference => sup\np[style-name='Title'] => h1:fresh"


def read(data: bytes) -> list[Part]:
    package = Package(data, MAX_MARKUP_MB)
    html = mammoth.convert_to_html(io.BytesIO(data), style_map=_STYLES, convert_image=_described).value
    page = parsed(html)
    for back in page("a", string="↑"):
        back.decompose()
    return [Part("\n\n".join([markdown_of(page), *package.words_around(package.main())]))]


def _described(image: Any) -> list[Any]:
    return [mammoth.html.text(image.alt_text)] if image.alt_text else []
