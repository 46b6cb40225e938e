"""Which notes a search or a listing may return."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date

from assistant.errors import SettingsError
from assistant.search.rows import label_value
from assistant.search.terms import fold
from assistant.texts import t
from assistant.vault.dates import parse_date


@dataclass(frozen=True)
class Filters:
    """All must hold. A tag covers its children, a folder its subfolders, and a range both end days."""

    tags: tuple[str, ...] = ()
    folder: str | None = None
    # A name with a value, or with None for any value.
    properties: tuple[tuple[str, str | None], ...] = ()
    since: date | None = None
    until: date | None = None
    date_pattern: str | None = None
    untagged: bool = False
    paths: tuple[str, ...] = ()
    # Leaves out private notes: those marked so, and those under `private_folders`.
    public: bool = False
    private_folders: tuple[str, ...] = ()

    def sql(self) -> tuple[str, list[str]]:
        """A condition on the `notes` table, with its parameters."""
        parts: list[tuple[str, *tuple[str, ...]]] = []
        labelled = "notes.id IN (SELECT note FROM labels WHERE name = ? {})"
        for tag in map(label_value, self.tags):
            family = "AND (value = ? OR value >= ? AND value < ?)"
            parts.append((labelled.format(family), "#", tag, *_under(tag)))
        for name, value in self.properties:
            if value is None:
                parts.append((labelled.format(""), fold(name)))
            else:
                parts.append((labelled.format("AND value = ?"), fold(name), label_value(value)))
        if folder := folder_key(self.folder or ""):
            parts.append(("folded_path >= ? AND folded_path < ?", *_under(folder)))
        if self.since:
            parts.append(("date >= ?", self.since.isoformat()))
        if self.until:
            parts.append(("date <= ?", self.until.isoformat()))
        if self.date_pattern:
            parts.append(("date GLOB ? AND NOT date_from_file", self.date_pattern))
        if self.untagged:
            parts.append(("tags = '[]'",))
        if self.paths:
            parts.append((f"path IN ({', '.join('?' * len(self.paths))})", *self.paths))
        if self.public:
            private, values = self.private_sql()
            parts.append((f"NOT ({private})", *values))
        condition = " AND ".join(part[0] for part in parts) or "1"
        return condition, [value for part in parts for value in part[1:]]

    def private_sql(self) -> tuple[str, list[str]]:
        ranges = " OR folded_path >= ? AND folded_path < ?" * len(self.private_folders)
        return f"private = 1{ranges}", [
            end for name in self.private_folders for end in _under(folder_key(name))
        ]

    @property
    def narrows(self) -> bool:
        """Whether it asks for anything besides privacy."""
        return replace(self, public=False, private_folders=()) != Filters()


def make_filters(
    tags: tuple[str, ...] = (),
    folder: str | None = None,
    properties: tuple[str, ...] = (),
    since: str | None = None,
    until: str | None = None,
) -> Filters:
    """From text as a person or a model writes it. A property is `name` or `name=value`."""
    first = _period(since)[0] if since else None
    last = _period(until)[1] if until else None
    if first and last and first > last:
        raise SettingsError(t("search.backward_range", since=first, until=last))
    pairs = (text.replace(":", "=", "=" not in text).partition("=") for text in properties if text.strip())
    return Filters(
        tags=tuple(tag for tag in tags if tag.strip()),
        folder=folder,
        properties=tuple((name.strip(), value.lstrip(": ") if sign else None) for name, sign, value in pairs),
        since=first,
        until=last,
    )


def folder_key(folder: str) -> str:
    return "/".join(
        part for part in fold(folder).strip().replace("\\", "/").split("/") if part not in ("", ".")
    )


def _period(text: str) -> tuple[date, date]:
    """The first and last day of a day, a month (2031-04) or a year."""
    if match := re.fullmatch(r"([1-9]\d{3})(?:[-/.年](0?[1-9]|1[0-2])月?|年)?", text.strip()):
        year, last_month = int(match[1]), int(match[2] or 12)
        last_day = calendar.monthrange(year, last_month)[1]
        return date(year, int(match[2] or 1), 1), date(year, last_month, last_day)
    if (day := parse_date(text)) is None:
        raise SettingsError(t("search.bad_date", value=text))
    return day, day


def _under(parent: str) -> tuple[str, str]:
    """The range of names that start with `parent/`: "0" is the character after "/"."""
    return f"{parent}/", f"{parent}0"
