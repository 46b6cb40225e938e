"""What a file's name says about the note in it."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import accumulate, filterfalse
from urllib.parse import unquote

from assistant.locales import t
from assistant.vault.formats import FORMATS, PICTURE, Format

TRASH, CANVAS = ".trash", ".canvas"
# The property that says which model wrote a note.
BY_MODEL = "generated_by"
MARKDOWN = (".md", ".markdown", ".txt")
_SAVE_AS = {
    ".docx": ".doc .odt .rtf .pages .wps",
    ".xlsx": ".xls .xlsb .ods .numbers .et",
    ".pptx": ".ppt .odp .key .dps",
    ".jpg": ".heic .heif",
    ".html": ".mht .mhtml .webarchive",
}
SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", *_SAVE_AS[".xlsx"].split())
_NOTION_ID = re.compile(r" [0-9a-f]{32}$")


def why_no_format(path: str) -> str:
    """Why such a file is not read, and what to do about it."""
    name = path.rpartition("/")[2].lower()
    if name == "db.sqlite":
        return t("vault.logseq_database")
    suffix = name[name.rfind(".") :]
    if modern := next((modern for modern, others in _SAVE_AS.items() if suffix in others.split()), None):
        return t("vault.save_as", suffix=modern)
    return t("vault.wrong_type", suffixes=", ".join([*MARKDOWN, *filterfalse(is_picture, FORMATS)]))


def is_note(name: str) -> bool:
    return is_markdown(name) or format_of(name) is not None


def is_markdown(name: str) -> bool:
    """Only such a note can be edited."""
    return name.lower().endswith(MARKDOWN)


def format_of(name: str) -> Format | None:
    return FORMATS.get(name[name.rfind(".") :].lower())


def is_picture(name: str) -> bool:
    return (kind := format_of(name)) is not None and kind.file == PICTURE.file


def is_plain(name: str) -> bool:
    """Its text has no markup, as that of a PDF."""
    return (kind := format_of(name)) is not None and not kind.is_markdown and kind.unit != "row"


def without_suffix(path: str) -> str:
    """A picture always goes by its whole name."""
    return path.rpartition(".")[0] if is_note(path) and not is_picture(path) else path


def without_notion_id(stem: str) -> str:
    return _NOTION_ID.sub("", stem)


def is_from_notion(path: str) -> bool:
    return _NOTION_ID.search(without_suffix(path)) is not None


def clean_name(path: str) -> str:
    """The name as its app shows it: without Notion's id, and with Logseq's escapes undone."""
    name = path.rpartition("/")[2]
    stem = without_notion_id(without_suffix(name)).removesuffix(".excalidraw")
    return unicodedata.normalize("NFC", percent_decoded(stem.replace("___", "/"))).strip() or name


def places_along(path: str) -> list[str]:
    """`a`, `a/b` and `a/b/c.md`, for the last of them."""
    return list(accumulate(path.split("/"), "{}/{}".format))


def is_within(path: str, place: str) -> bool:
    """It is that file or folder, or lies in that folder."""
    return f"{path}/".startswith(f"{place}/")


def moved(path: str, places: Mapping[str, str]) -> str:
    """Where it is, once each of these files and folders has gone to its new place."""
    old = next((place for place in places_along(path) if place in places), None)
    return path if old is None else places[old] + path[len(old) :]


def percent_decoded(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeError:
        # The sign was meant: "50%discount".
        return text
