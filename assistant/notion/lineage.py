"""What a page lies in. The mirror is flat, so each file has to tell, for privacy to pass down."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from assistant.notion import note
from assistant.notion.api import Api
from assistant.notion.failures import NotShared, Rejected
from assistant.notion.pages import Json, Page, id_in, read_page
from assistant.notion.reading import Listing
from assistant.vault.parse import marks_private


class Lineage:
    def __init__(self, api: Api, listing: Listing) -> None:
        self._api, self._listing = api, listing
        self._fetch = cache(self._fetched)

    def above(self, data: Json) -> Iterator[tuple[str, Page | None]]:
        """The id of each page and data source around it, the nearest first, as far as they are shared."""
        parent, seen = data.get("parent") or {}, set()
        while (key := id_in(str(parent.get(kind := parent.get("type", ""))))) and key not in seen:
            seen.add(key)
            if kind == "data_source_id":
                yield key, None
                parent = self._listing.parents.get(key) or {}
                continue
            found = self._fetch(kind, key)
            if kind == "page_id" and found:
                with suppress(Rejected):
                    yield key, read_page(found)
            parent = found.get("parent") or {}

    def _fetched(self, kind: str, key: str) -> Json:
        listed = self._listing.pages.get(key, {})
        with suppress(NotShared):
            if kind == "page_id":
                return listed if "parent" in listed else self._api.page(key)
            if kind == "block_id":  # A column or a toggle.
                return self._api.block(key)
        return {}


def is_private(page: Page) -> bool:
    """By its properties, read as those of any note are."""
    return bool(page.properties) and marks_private(note.note_bytes(page, None, "").decode())
