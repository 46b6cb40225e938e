"""Dates as people write them, in English and Chinese."""

import calendar
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# A month's name or its abbreviation, in lower case.
MONTH_NAME = "|".join([*MONTHS, "sept", *(name[:3] for name in MONTHS)])
MONTH = rf"(?<![a-z])(?P<m>{MONTH_NAME})"
DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?"
YEAR = r"(?P<y>[12]\d{3})"
_GAP = r"[-_/., ]{0,3}"
_SPELLINGS = [
    re.compile(rf"(?<!\d){pattern}(?!\d)")
    for pattern in (
        rf"{YEAR}(?P<gap>[-_/. ]) ?(?P<m>\d\d?)(?P=gap) ?(?P<d>\d\d?)",
        rf"{YEAR} ?年 ?(?P<m>\d\d?) ?月 ?(?P<d>\d\d?)",
        rf"{DAY}(?: of)?{_GAP}{MONTH}{_GAP}{YEAR}",
        rf"{MONTH}{_GAP}{DAY}[-_/., ]{{1,3}}{YEAR}",
        rf"{YEAR}{_GAP}{MONTH}{_GAP}{DAY}",
        # With a time, this is a Zettelkasten id.
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?",
    )
]
_YEAR_LAST = re.compile(rf"(?<!\d)(\d\d?)([-_/.]) ?(\d\d?)\2 ?{YEAR}(?!\d)")
_SHORT_YEAR = re.compile(r"\d\d?([-/.])(?:\d\d?|[a-z]{3})\1\d\d(?!\d)")
_TIMESTAMP = re.compile(r"(1\d{9})(?:\d{3})?")
_NUMERALS = str.maketrans("〇○零一二三四五六七八九–‐‑−", "000123456789----")


def parse_date(text: str) -> date | None:
    """The day that `text` names, whatever time or weekday comes with it. None if it is ambiguous."""
    if stamp := _TIMESTAMP.fullmatch(text.strip()):
        return datetime.fromtimestamp(int(stamp[1]), UTC).astimezone().date()
    return date_in_name(text)


def date_in_name(name: str) -> date | None:
    """Like `parse_date`, but a long number in a file name is an id and not a timestamp."""
    readings = _readings(_plain(name))
    return readings.pop() if len(readings) == 1 else None


def is_only_date(text: str) -> bool:
    plain = _plain(text).removesuffix("日")
    return any(spelling.fullmatch(plain) for spelling in _SPELLINGS)


def is_ambiguous(text: str) -> bool:
    """True for 01/02/2024 and 01/02/24, which mean different days in different countries."""
    plain = _plain(text)
    return len(_readings(plain)) > 1 or _SHORT_YEAR.match(plain) is not None


def with_weekday(text: str) -> str:
    """For a model, which can't tell "last Friday" from a date. The text begins with an ISO day, or stays."""
    with suppress(ValueError):
        return f"{WEEKDAYS[date.fromisoformat(text[:10]).weekday()][:3].title()} {text}"
    return text


def end_of_week(day: date) -> date:
    """A week ends on Sunday."""
    return day + timedelta(6 - day.weekday())


def month_number(month: str) -> int:
    """From its name or abbreviation, or from digits or Chinese numerals."""
    if (plain := _plain(month)).isdecimal():
        return int(plain)
    return [name[:3] for name in MONTHS].index(plain[:3]) + 1


@lru_cache(maxsize=4096)
def period_of(text: str) -> tuple[date, date] | None:
    """The first and last day of a day, a month (2031-04) or a year."""
    if match := re.fullmatch(r"([1-9]\d{3})(?:[-/.年](0?[1-9]|1[0-2])月?|年)?", text.strip()):
        year, last_month = int(match[1]), int(match[2] or 12)
        last_day = calendar.monthrange(year, last_month)[1]
        return date(year, int(match[2] or 1), 1), date(year, last_month, last_day)
    return (day, day) if (day := parse_date(text)) else None


def _plain(text: str) -> str:
    text = text[:300].strip().lower()
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).translate(_NUMERALS)
    return re.sub(r"(\d?)十(\d?)", lambda tens: (tens[1] or "1") + (tens[2] or "0"), text)


def _readings(text: str) -> set[date]:
    if not re.search(r"\d{4}", text):
        return set()
    for spelling in _SPELLINGS:
        if (found := spelling.search(text)) and (day := _day(found["y"], found["m"], found["d"])):
            return {day}
    if found := _YEAR_LAST.search(text):
        first, _, second, year = found.groups()
        return {day for day in (_day(year, first, second), _day(year, second, first)) if day}
    return set()


def _day(year: str, month: str, day: str) -> date | None:
    try:
        return date(int(year), month_number(month), int(day))
    except ValueError:
        return None
