"""Pages as Notion describes them, with their properties as plain values, and what a sync reports of them."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from assistant.errors import SettingsError
from assistant.locales import t
from assistant.notion.limits import Rejected

Json = dict[str, Any]
Value = str | int | float

_ID = re.compile(r"(?<![0-9a-f])([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})/?$")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Page:
    id: str
    title: str
    url: str
    created: datetime
    edited: datetime
    trashed: bool
    # The data source that it is a row of.
    source: str | None
    properties: dict[str, list[Value]]
    # Its first date property.
    date: str | None


def id_in(text: str) -> str | None:
    """An id, or a page's address. A row opened over its database is the `p` in the query."""
    address, _, query = text.strip().lower().partition("#")[0].partition("?")
    found = re.search(r"(?:^|&)p=([0-9a-f]{32})(?:&|$)", query) or _ID.search(address)
    return found[1].replace("-", "") if found else None


def page_id(text: str) -> str:
    if found := id_in(text):
        return found
    raise SettingsError(t("notion.bad_page", value=text[:200]))


def address_of(page: str) -> str:
    return f"https://www.notion.so/{page}"


def printable(text: str) -> str:
    """On one line, and with no control character."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def plain_text(runs: list[Json] | None) -> str:
    return printable("".join(run.get("plain_text") or "" for run in runs or ()))


def read_page(data: Json) -> Page:
    try:
        fields = data["properties"]
        titles = (plain_text(field["title"]) for field in fields.values() if field.get("type") == "title")
        dates = (field["date"] for field in fields.values() if field.get("type") == "date")
        values = {printable(name): _values(field) for name, field in fields.items()}
        return Page(
            id=page_id(data["id"]),
            title=next(titles, "") or "Untitled",
            url=printable(data["url"]),
            created=datetime.fromisoformat(data["created_time"]).astimezone(UTC),
            edited=datetime.fromisoformat(data["last_edited_time"]).astimezone(UTC),
            trashed=bool(data.get("in_trash")),
            source=id_in(data["parent"].get("data_source_id", "")),
            properties={name: items for name, items in values.items() if items},
            date=next((date["start"] for date in dates if date), None),
        )
    except (KeyError, TypeError, ValueError, AttributeError, SettingsError):
        raise Rejected(t("notion.malformed")) from None


@dataclass(frozen=True)
class Progress:
    step: Literal["waiting", "listing", "copying"]
    done: int = 0
    total: int = 0

    @property
    def text(self) -> str:
        return t(f"notion.{self.step}", done=self.done, total=self.total)


@dataclass(frozen=True)
class Problem:
    """`path` is None for a page that has no file."""

    id: str
    title: str
    path: str | None
    reason: str

    @property
    def text(self) -> str:
        return f"{self.path or self.title or self.id}: {self.reason}"


@dataclass
class Report:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    # Changed both here and in Notion. The file, or its absence, is kept.
    conflicts: list[Problem] = field(default_factory=list)
    # Deleted or moved here.
    removed: list[str] = field(default_factory=list)
    # In Notion's trash, or no longer shared. The file is kept.
    gone: list[str] = field(default_factory=list)
    failed: list[Problem] = field(default_factory=list)

    @property
    def summary(self) -> str:
        counts = {"created": len(self.created), "updated": len(self.updated), "unchanged": self.unchanged}
        others = {name: len(getattr(self, name)) for name in ("conflicts", "removed", "gone", "failed")}
        counts |= {name: count for name, count in others.items() if count}
        return " · ".join(t(f"notion.count_{name}", count=count) for name, count in counts.items())


def _values(field: Json) -> list[Value]:
    """Kinds that Notion adds later are kept if they hold a plain value or a name."""
    kind = field.get("type", "")
    value = field.get(kind)
    if value is None or kind == "title":
        return []
    found: list[Any]
    match kind:
        case "rich_text":
            found = [plain_text(value)]
        case "date":
            found = [value["start"], value.get("end")]
        case "formula" | "rollup":
            return _values(value)
        case "array":
            found = [v for item in value for v in _values(item) or [plain_text(item.get("title"))]]
        case "relation":
            found = [address_of(page_id(item["id"])) for item in value]
        case "unique_id":
            found = ["-".join(str(value[part]) for part in ("prefix", "number") if value.get(part))]
        case _:
            items = value if isinstance(value, list) else [value]
            found = [
                item.get("name") or item.get("state") if isinstance(item, dict) else item for item in items
            ]
    found = [printable(item) if isinstance(item, str) else item for item in found]
    return [item for item in found if isinstance(item, Value) and item != ""]
