"""A page as a note: its text, and a name for its file."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from assistant.edits.splices import Exists, Refused
from assistant.edits.writer import current, new_path
from assistant.notion import ledger
from assistant.notion.dialect import literal
from assistant.notion.pages import Page
from assistant.text.dates import date_in_name

_NAME_LENGTH = 60
_NAME_BYTES = 180
_OWN_KEYS = (
    *("title", "url", "database", "created", "updated"),
    *("notion_id", "notion_checksum", "notion_gone", "notion_private", "notion_within"),
)


def note_bytes(page: Page, database: str | None, body: str) -> bytes:
    header: dict[str, object] = {"title": page.title, "url": page.url, "notion_id": page.id}
    if database:
        header["database"] = database
    header["created"] = page.created.astimezone().isoformat()
    header["updated"] = page.edited.astimezone().isoformat()
    # Without this the note would be dated by `created`.
    day = page.date or date_in_name(page.title)
    if day and not any(name.casefold() in ("date", "日期") for name in page.properties):
        header["date"] = str(day)
    for name, values in page.properties.items():
        key = f"{name} (Notion)" if name.casefold() in (*_OWN_KEYS, "") else name
        header[key] = values[0] if len(values) == 1 and name.casefold() != "tags" else values
    front = yaml.safe_dump(header, allow_unicode=True, sort_keys=False, width=math.inf)
    text = f"---\n{front}---\n\n# {literal(page.title)}\n\n{body}"
    return ledger.sealed((text.rstrip("\n") + "\n").encode(errors="replace"))


def safe_name(title: str) -> str:
    """Legal on every system, not hidden, and usable in a wikilink."""
    name = " ".join(re.sub(r'[\\/:*?"<>|#^\[\]%]', " ", unicodedata.normalize("NFC", title)).split())
    return name.lstrip(". ")[:_NAME_LENGTH].encode()[:_NAME_BYTES].decode(errors="ignore").rstrip(". ")


def database_folder(root: Path, folder: str, title: str, source: str) -> str:
    with suppress(Refused):
        return new_path(root, f"{folder}/{safe_name(title) or source}/{source}").rpartition("/")[0]
    return f"{folder}/{source}"


def free_path(root: Path, folder: str, page: Page, is_taken: Callable[[str], bool]) -> str:
    """A path with no file, or with this very page's note, from a sync whose records are lost."""
    for name in _names(page):
        try:
            path = new_path(root, f"{folder}/{name}.md")
        except Exists as twin:
            path = twin.path
            if not _mirrors(root, path, page):
                continue
        except Refused:
            continue
        if not is_taken(path):
            return path
    return new_path(root, f"{folder}/{page.id}.md")


def _names(page: Page) -> Iterator[str]:
    name = safe_name(page.title) or "Untitled"
    # Pages made at about the same time share the start of their ids.
    yield from (name, f"{name} ({page.id[-8:]})", f"Page ({page.id[-8:]})")


def _mirrors(root: Path, path: str, page: Page) -> bool:
    with suppress(Refused):
        return ledger.page_of(current(root, path) or b"") == page.id
    return False
