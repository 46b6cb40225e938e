"""Finding what is shared, reading a page whole, and knowing what it lies in."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from assistant.locales import t
from assistant.notion import note
from assistant.notion.api import Api
from assistant.notion.limits import NotShared, Rejected, Unavailable
from assistant.notion.pages import Json, Page, Problem, Progress, id_in, plain_text, read_page
from assistant.vault.notes import marks_private

_MAX_PARTS = 200
_LISTS = ("relation", "people", "rich_text", "title")
_LISTED = 25
_SUBPAGE = re.compile(r'^\t*<page url="\{*([^"{}]+)', re.MULTILINE)


@dataclass
class Listing:
    pages: dict[str, Json] = field(default_factory=dict)
    # The titles of the data sources, by id.
    sources: dict[str, str] = field(default_factory=dict)
    # What the database of each data source lies in.
    parents: dict[str, Json | None] = field(default_factory=dict)
    failed: list[Problem] = field(default_factory=list)

    def add(self, item: Json) -> None:
        if not isinstance(item, dict) or not (key := id_in(str(item.get("id")))):
            return
        if item.get("object") == "page":
            self.pages[key] = item
        elif item.get("object") == "data_source" and not item.get("in_trash"):
            self.sources[key] = plain_text(item.get("title"))
            self.parents[key] = item.get("database_parent")


def list_shared(api: Api, on_progress: Callable[[Progress], None]) -> Listing:
    """Search lags and omits pages, so each database is asked for its rows as well."""
    listing = Listing()
    for item in api.search():
        listing.add(item)
        on_progress(Progress("listing", len(listing.pages)))
    for source, title in list(listing.sources.items()):
        try:
            for item in api.rows(source):
                listing.add(item)
                on_progress(Progress("listing", len(listing.pages)))
        except (Rejected, Unavailable) as error:
            listing.failed.append(Problem(source, title, None, str(error)))
    return listing


def with_whole_lists(api: Api, page: Json) -> Json:
    """A page comes with only the first 25 entries of each property that is a list."""
    try:
        fields = dict(page["properties"])
        for name, value in fields.items():
            if (kind := value.get("type")) in _LISTS and value.get("has_more", len(value[kind]) >= _LISTED):
                items = api.property_items(page["id"].replace("-", ""), value["id"])
                fields[name] = value | {kind: [item[kind] for item in items]}
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Rejected(t("notion.malformed")) from None
    return page | {"properties": fields}


def read_content(api: Api, page: str) -> str:
    """Notion cuts a very long page short, and names the blocks that it left out."""
    text, waiting = _part(api, page)
    seen = {page}
    while waiting:
        if (block := waiting.pop(0)) in seen:
            continue
        seen.add(block)
        if len(seen) > _MAX_PARTS:
            raise Rejected(t("notion.too_many_parts", limit=_MAX_PARTS))
        with suppress(NotShared):
            part, more = _part(api, block)
            text = _spliced(text, block, part)
            waiting += more
    return text


def subpages(content: str) -> list[str]:
    return list(filter(None, map(id_in, _SUBPAGE.findall(content))))


class Lineage:
    """The mirror is flat, so each file has to tell what its page lies in, for privacy to pass down."""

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


def _part(api: Api, block: str) -> tuple[str, list[str]]:
    reply = api.markdown(block)
    if not isinstance(reply.get("markdown"), str):
        raise Rejected(t("notion.malformed"))
    left_out = (id_in(str(item)) for item in reply.get("unknown_block_ids") or ())
    return reply["markdown"], list(filter(None, left_out))


def _spliced(text: str, block: str, part: str) -> str:
    for mark in re.finditer(r"^(\t*)<unknown [^>\n]*/>$", text, re.MULTILINE):
        if block in mark[0].replace("-", ""):
            nested = "\n".join(mark[1] + line for line in part.split("\n"))
            return text[: mark.start()] + nested + text[mark.end() :]
    return f"{text}\n{part}"
