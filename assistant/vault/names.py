"""What a file's name says about the note in it."""

import re
import unicodedata
from urllib.parse import unquote

SUFFIXES = (".md", ".markdown", ".txt", ".pdf")
_NOTION_ID = re.compile(r" [0-9a-f]{32}$")


def is_note(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def is_attachment(path: str) -> bool:
    """It can't be marked, as a note can."""
    return not path.lower().endswith((".md", ".markdown", ".txt"))


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if is_note(path) else path


def is_from_notion(path: str) -> bool:
    return _NOTION_ID.search(without_suffix(path)) is not None


def clean_name(path: str) -> str:
    """The name as its app shows it: without Notion's id, and with Logseq's escapes undone."""
    name = path.rpartition("/")[2]
    stem = _NOTION_ID.sub("", without_suffix(name)).removesuffix(".excalidraw")
    return unicodedata.normalize("NFC", percent_decoded(stem.replace("___", "/"))).strip() or name


def percent_decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeError:
        # The sign was meant: "50%discount".
        return text


def folded(text: str) -> str:
    """The form in which names are compared: macOS decomposes accents, and people ignore case."""
    return unicodedata.normalize("NFC", text).casefold()
