"""Finding what is shared, and reading a page whole."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from assistant.notion.api import Api
from assistant.notion.failures import NotShared, Rejected, Unavailable
from assistant.notion.pages import Json, id_in, plain_text
from assistant.notion.report import Problem, Progress
from assistant.texts import t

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
