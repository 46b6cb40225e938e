"""The date of a note, from its properties and its name, and the dates of the entries in a log."""

import datetime
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from assistant.locales import t
from assistant.text.dates import (
    date_in_name,
    is_ambiguous,
    opens_with_date,
    order_in,
    parse_date,
    period_in_name,
)
from assistant.vault.markdown.header import Fault, Properties
from assistant.vault.markdown.scan import Scan
from assistant.vault.names import clean_name

# Both are in order of preference, without spaces, hyphens and underscores.
_DAY_KEYS = ("date", "日期", "day")
_CREATED_KEYS = (
    *("created", "datecreated", "createdat", "createdon", "createddate"),
    *("createdtime", "creationdate", "createdate", "createtime", "创建", "创建时间", "创建日期"),
    *("建立日期", "建立時間", "published", "datepublished", "publishdate", "pubdate", "发布日期", "发布时间"),
)
_YEAR = re.compile(r"\d{4}|年")
# 2025/04/09, 2025/04-April/09, 2025-04/04-09 and 2025/April/9th.
_DAY_IN_FOLDERS = re.compile(
    r"(?:^|/)(?P<year>\d{4})年?[/-](?:(?P<month>\d\d?)(?:[- ._]+[^\W\d]+|月)?|(?P<name>[^\W\d]+))"
    r"/(?:(?P=month)-)?(?P<day>\d\d?)(?:st|nd|rd|th|日)?(?![^\W_])"
)
_ONLY_A_YEAR = re.compile(r"([12]\d{3}) ?年?")
_YEAR_FOLDER = re.compile(r"(?:^|/)([12]\d{3})/[^/]+$")


class Dating(NamedTuple):
    first: datetime.date | None = None
    # Of a note for a week, a month or a quarter.
    last: datetime.date | None = None
    faults: tuple[Fault, ...] = ()


def date_of(path: str, properties: Properties, lines: Sequence[str], is_day_first: bool | None) -> Dating:
    """A journal is often written up later, so a name that opens with its date beats `created`."""
    faults: list[Fault] = []
    dated = {re.sub("[-_ ]", "", key): values[0] for key, values in properties.items() if values}

    def days(keys: Sequence[str]) -> Iterator[datetime.date]:
        for value in filter(None, map(dated.get, keys)):
            if day := parse_date(value):
                yield day
            # A bare year or a word is a fair value, just not a day.
            elif len(re.findall(r"\d+", value[:100])) >= 3 or is_ambiguous(value):
                line = next((number for number, text in enumerate(lines, 1) if value in text), 1)
                key = "vault.date_ambiguous" if is_ambiguous(value) else "vault.date_invalid"
                faults.append(Fault(line, t(key, value=value[:100])))

    named, is_journal = _in_path(path, is_day_first) if _YEAR.search(path) else (Dating(), False)
    if day := next(days(_DAY_KEYS if is_journal else _DAY_KEYS + _CREATED_KEYS), None):
        return Dating(day, None, tuple(faults))
    return named._replace(faults=(*faults, *named.faults))


def heading_days(scan: Scan, is_day_first: bool | None) -> tuple[dict[int, datetime.date], list[Fault]]:
    """By their lines. Other headings settle what 4/3/2025 means, and give June 18 its year."""
    texts = {line: heading.text for line, heading in scan.headings.items()}
    if not any(map(_YEAR.search, texts.values())):
        return {}, []
    orders = {order.is_day_first for order in map(order_in, texts.values()) if order} - {None}
    is_day_first = orders.pop() if len(orders) == 1 else is_day_first
    days, faults, year, level = {}, [], "", 0
    for line, text in texts.items():
        year = year if scan.headings[line].level > level else ""
        if found := _ONLY_A_YEAR.fullmatch(text):
            year, level = found[1], scan.headings[line].level
        elif year and not _YEAR.search(text):
            text = f"{year}年{text}" if "月" in text else f"{text} {year}"
        if line == scan.title_line or not _YEAR.search(text):
            continue
        if day := date_in_name(text, is_day_first):
            days[line] = day
        elif is_ambiguous(text):
            faults.append(Fault(line + 1, t("vault.date_ambiguous", value=text)))
    return days, faults[:1]


def entry_dates(
    path: str, scan: Scan, days: dict[int, datetime.date], is_dated: bool
) -> Callable[[int], datetime.date | None] | None:
    """If the note is a log with `days` in its headings: from a line, counted from 0, to its entry's day."""
    # In the note of one day, or under one heading of a dated note, a date is what the text is about.
    if len(days) < 1 + is_dated or (is_dated and date_in_name(clean_name(path))):
        return None
    starts, dates, over = [0], list[datetime.date | None]([None]), list[tuple[int, datetime.date]]()
    for line, heading in scan.headings.items():
        over = [entry for entry in over if entry[0] < heading.level]
        over += [(heading.level, days[line])] if line in days else []
        starts.append(line)
        dates.append(over[-1][1] if over else None)
    return lambda line: dates[bisect_right(starts, line) - 1]


def _in_path(path: str, is_day_first: bool | None) -> tuple[Dating, bool]:
    """And whether the note is named for that time, rather than just mentioning it."""
    name = clean_name(path)
    if day := date_in_name(name, is_day_first):
        return Dating(day), opens_with_date(name)
    if _YEAR.search(name) and is_ambiguous(name):
        return Dating(faults=(Fault(1, t("vault.date_ambiguous", value=name)),)), False
    if found := _DAY_IN_FOLDERS.search(path):
        year, month, month_name, number = found.groups()
        if day := date_in_name(f"{year}-{month}-{number}" if month else f"{number} {month_name} {year}"):
            return Dating(day), True
    if period := period_in_name(name):
        return Dating(*period), period == period_in_name(name, whole=True)
    if folder := _YEAR_FOLDER.search(path):
        for whole in (f"{folder[1]}-{name}", f"{name} {folder[1]}"):
            if opens_with_date(whole) and (day := date_in_name(whole)):
                return Dating(day), True
            if period := period_in_name(whole, whole=True):
                return Dating(*period), True
    return Dating(), False
