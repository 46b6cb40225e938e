"""Outside text, made inert for the two places it can go: a Streamlit label, or HTML of ours."""

import re
import string
from html import escape

_ESCAPES = {ord(mark): f"\\{mark}" for mark in string.punctuation}
# Streamlit replaces `:emoji:`, `:material/icon:` and `->` after it has undone the escapes.
_REPLACED_LATE = re.compile(r":(?=[\w/+-]+:|material/)|(?<!\S)[-<>~](?=(?:[->=]|->)(?!\S))")
_WORD_JOINER = "\u2060"
_ENTITIES = {ord(mark): f"&#{ord(mark)};" for mark in "\n\r:$`"}


def literal(text: str) -> str:
    """One line of Markdown that shows as `text`. For labels, titles, captions and alerts."""
    return _REPLACED_LATE.sub(rf"\g<0>{_WORD_JOINER}", " ".join(text.split())).translate(_ESCAPES)


def html_text(text: str) -> str:
    """It has no line break, so it can't end an HTML block and be read as Markdown."""
    return escape(text).translate(_ENTITIES)


def tag(name: str, style: str, text: str) -> str:
    """An element with one class from style.css, holding only text."""
    return f'<{name} class="fn-{style}">{html_text(text)}</{name}>'


def without_password(address: str) -> str:
    return re.sub(r"//[^/]*@", "//", address)
