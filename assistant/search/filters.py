"""Which notes a search or a listing may return."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from assistant.errors import SettingsError
from assistant.locales import t
from assistant.search.indexing.store import IN_LIST, as_list
from assistant.text.dates import is_ambiguous, period_of
from assistant.text.terms import fold, folder_key
from assistant.text.values import SIGNS

_IN_FOLDER = "ifnull(folded_path, path) >= ? AND ifnull(folded_path, path) < ?"
_LONGEST_LABEL = 300
_SIGNS = {sign: sign for sign in SIGNS} | dict.fromkeys(("==", "::", ":"), "=")


@dataclass(frozen=True)
class Condition:
    """On a property. By default, that it has any value."""

    name: str
    sign: str = "!="
    value: str = ""

    def sql(self) -> tuple[str, str, str, str]:
        matching = "SELECT note FROM labels WHERE name = ? AND value != '' AND holds(value, ?, ?)"
        return f"notes.id IN ({matching})", fold(self.name), _SIGNS[self.sign], label_value(self.value)


@dataclass(frozen=True)
class Filters:
    """All must hold. A tag covers its children, a folder its subfolders, and a range both end days."""

    tags: tuple[str, ...] = ()
    folder: str | None = None
    properties: tuple[Condition, ...] = ()
    since: date | None = None
    until: date | None = None
    date_patterns: tuple[str, ...] = ()
    # Notes that could be given a tag, and have none.
    untagged: bool = False
    paths: tuple[str, ...] = ()
    not_tags: tuple[str, ...] = ()
    not_folders: tuple[str, ...] = ()
    # The paths that the reader may not see.
    hidden: frozenset[str] = frozenset()
    # The reader is not the owner, and learns nothing of private files or of secrets.
    is_remote: bool = False

    def sql(self, of_chunks: bool = False) -> tuple[str, list[str]]:
        """A condition on the `notes` table, or on that joined with `chunks`, with its parameters.

        A log passes a range of dates if one of its entries does, and of its chunks only those pass.
        """
        parts: list[tuple[str, ...]] = []
        family = "SELECT note FROM labels WHERE name = '#' AND (value = ? OR value >= ? AND value < ?)"
        for sign, tags in (("IN", self.tags), ("NOT IN", self.not_tags)):
            parts += [(f"notes.id {sign} ({family})", tag, *_under(tag)) for tag in map(label_value, tags)]
        for folder in map(folder_key, self.not_folders):
            parts.append((f"NOT ({_IN_FOLDER})", *_under(folder)))
        parts += [condition.sql() for condition in self.properties]
        if folder := folder_key(self.folder or ""):
            parts.append((_IN_FOLDER, *_under(folder)))

        def dated(of_note: str, of_entry: str, *values: str) -> tuple[str, ...]:
            if of_chunks:
                return f"(day IS NULL AND {of_note} OR {of_entry})", *values, *values
            entries = f"SELECT note FROM chunks WHERE day IS NOT NULL AND {of_entry}"
            return f"({of_note} OR notes.id IN ({entries}))", *values, *values

        if days := self.days:
            parts.append(
                dated("ifnull(last_date, notes.date) >= ? AND notes.date <= ?", "day BETWEEN ? AND ?", *days)
            )
        if self.date_patterns:
            own, entry = (
                " OR ".join([f"{day} GLOB ?"] * len(self.date_patterns)) for day in ("notes.date", "day")
            )
            parts.append(dated(f"NOT notes.date_from_file AND ({own})", f"({entry})", *self.date_patterns))
        if self.untagged:
            parts.append(
                ("tags = '[]' AND (path LIKE '%.md' OR path LIKE '%.markdown' OR path LIKE '%.txt')",)
            )
        if self.paths:
            parts.append((f"path {IN_LIST}", as_list(self.paths)))
        if self.hidden:
            parts.append((f"path NOT {IN_LIST}", as_list(self.hidden)))
        condition = " AND ".join(part[0] for part in parts) or "1"
        return condition, [value for part in parts for value in part[1:]]

    @property
    def days(self) -> tuple[str, str] | None:
        """The first and the last, if it has either."""
        if not (self.since or self.until):
            return None
        return (self.since or date.min).isoformat(), (self.until or date.max).isoformat()

    @property
    def narrows(self) -> bool:
        """Whether it asks for anything besides privacy."""
        return replace(self, hidden=frozenset(), is_remote=False) != Filters()

    def seen_as(self, reader: "Filters") -> "Filters":
        """For that reader."""
        return replace(self, hidden=self.hidden | reader.hidden, is_remote=self.is_remote or reader.is_remote)


def make_filters(
    tags: Sequence[str] | None = None,
    folder: str | None = None,
    properties: Sequence[str] | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Filters:
    """From text as a person or a model writes it. A property is `name`, `name=value` or `name>=7`."""
    first = _period(since)[0] if since else None
    last = _period(until)[1] if until else None
    if first and last and first > last:
        raise SettingsError(t("search.backward_range", since=first, until=last))
    return Filters(
        tags=tuple(tag for tag in tags or () if tag.strip()),
        folder=folder,
        properties=tuple(_condition(text) for text in properties or () if text.strip()),
        since=first,
        until=last,
    )


def label_value(value: str) -> str:
    """A tag or a property's value, as it is stored and compared."""
    return fold(value).strip().removeprefix("#").removeprefix("[[").removesuffix("]]")[:_LONGEST_LABEL]


def _condition(text: str) -> Condition:
    name, *rest = re.split(f"({'|'.join(sorted(_SIGNS, key=len, reverse=True))})", text, maxsplit=1)
    if not rest:
        return Condition(name.strip())
    sign, value = rest[0], re.sub(r"""^(["'])(.*)\1$""", r"\2", rest[1].strip())
    if sign[0] in "<>" and is_ambiguous(value):
        raise SettingsError(t("search.bad_date", value=value))
    return Condition(name.strip(), sign, value)


def _period(text: str) -> tuple[date, date]:
    if (period := period_of(text)) is None:
        raise SettingsError(t("search.bad_date", value=text))
    return period


def _under(parent: str) -> tuple[str, str]:
    """The range of names that start with `parent/`: "0" is the character after "/"."""
    return f"{parent}/", f"{parent}0"
