"""Dates as people write them, in English and Chinese, or with the month's name in another language."""

import calendar
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from assistant.text.dictionary import MONTHS, foreign_months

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
        # The 1 of "Q1 March 2031" is no day.
        rf"(?<!(?<![a-z])[a-z]){DAY}(?: of)?{_GAP}{MONTH}{_GAP}{YEAR}",
        rf"{MONTH}{_GAP}{DAY}[-_/., ]{{1,3}}{YEAR}",
        rf"{YEAR}{_GAP}{MONTH}{_GAP}{DAY}",
        # With a time, this is a Zettelkasten id.
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?",
    )
]
_YEAR_LAST = re.compile(rf"(?<!\d)(\d\d?)([-_/.]) ?(\d\d?)\2 ?{YEAR}(?!\d)")
# The end of 15-03-2031-10-30 is a time, though it could pass for a date.
_TIME_AFTER_YEAR = re.compile(
    rf"(?<![a-z\d])((?:\d\d?|{MONTH_NAME})([-_. ])(?:\d\d?|{MONTH_NAME})\2[12]\d{{3}})\2[01]\d\2[0-3]\d(?!\d)"
)
_WORD = r"(?P<word>[^\W\d_]{3,12})"
_OTHER_LANGUAGES = [
    re.compile(rf"(?<![^\W_]){pattern}(?![^\W_])")
    for pattern in (
        rf"(?P<d>\d\d?)(?:er|º|o)?[-_. ]{{1,2}}(?:de )?{_WORD}[-_., ]{{1,2}}(?:de )?{YEAR}",
        rf"{YEAR}[-_. ]{{1,2}}{_WORD}[-_. ]{{1,2}}(?P<d>\d\d?)",
    )
]
_PERIODS = [
    re.compile(rf"(?<![^\W_])(?<!\d[-_.]){pattern}(?![^\W_]|[-_.]\d)")
    for pattern in (
        rf"{YEAR}[-_ ]?(?:w|week ?|kw ?)(?P<week>\d\d?)",
        rf"(?:w|week ?|kw ?)(?P<week>\d\d?)[-_, ]{{1,2}}{YEAR}",
        rf"{YEAR} ?年? ?第? ?(?P<week>\d\d?) ?周\w*",
        rf"{YEAR}[-_ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-_ ]{YEAR}",
        rf"{YEAR}[-_.](?P<m>[01]\d)",
        rf"{YEAR} ?年 ?(?P<m>\d\d?) ?月\w*",
        rf"{MONTH}[-_, ]{{1,2}}{YEAR}",
        rf"{YEAR}[-_ ]{MONTH}",
        rf"^{_WORD}(?: de)?[-_ ]{YEAR}$",
    )
]
# What may stand before the date in the name of a day's note: a weekday or a sign.
_OPENING = re.compile(
    rf"\W*(?:[^\W\d]+, |(?:{'|'.join(day[:3] for day in WEEKDAYS)})[a-z]*\W+)?(?:\d|{MONTH}\b)"
)
_SHORT_YEAR = re.compile(r"\d\d?([-/.])(?:\d\d?|[a-z]{3})\1\d\d(?!\d)")
_TIMESTAMP = re.compile(r"(1\d{9})(?:\d{3})?")
_NUMERALS = str.maketrans("〇○零一二三四五六七八九–‐‑−", "000123456789----")


class Order(NamedTuple):
    """Of a date that has its year last."""

    gap: str
    # None if both ways name a day.
    is_day_first: bool | None


def parse_date(text: str) -> date | None:
    """The day that `text` names, whatever time or weekday comes with it. None if it is ambiguous."""
    if stamp := _TIMESTAMP.fullmatch(text.strip()):
        return datetime.fromtimestamp(int(stamp[1]), UTC).astimezone().date()
    return date_in_name(text)


def date_in_name(name: str, is_day_first: bool | None = None) -> date | None:
    """Like `parse_date`, but a long number in a file name is an id and not a timestamp."""
    readings = _readings(_plain(name))
    if len(readings) == 2 and is_day_first is not None:
        return readings[is_day_first]
    return readings[0] if len(readings) == 1 else None


def order_in(name: str) -> Order | None:
    if not (found := _YEAR_LAST.search(name)):
        return None
    first, second = int(found[1]), int(found[3])
    return Order(found[2], first > 12 if min(first, second) <= 12 < max(first, second) <= 31 else None)


def opens_with_date(name: str) -> bool:
    return _OPENING.match(_plain(name)) is not None


def period_in_name(name: str, whole: bool = False) -> tuple[date, date] | None:
    """The first and last day of the week, month or quarter that it names. Weeks count as in ISO 8601."""
    plain = _plain(name)
    for found in filter(None, (p.fullmatch(plain) if whole else p.search(plain) for p in _PERIODS)):
        parts, year = found.groupdict(), int(found["y"])
        with suppress(ValueError):
            if "week" in parts:
                return (monday := date.fromisocalendar(year, int(parts["week"]), 1)), end_of_week(monday)
            if "quarter" in parts:
                return months_from(date(year, 3 * int(parts["quarter"]) - 2, 1), 3)
            month = month_number(parts["m"]) if "m" in parts else foreign_months(False).get(parts["word"], 0)
            return months_from(date(year, month, 1), 1)
    return None


def months_from(first: date, count: int) -> tuple[date, date]:
    """That day, and the last of so many months."""
    years, month = divmod(first.month + count - 2, 12)
    return first, date(year := first.year + years, month + 1, calendar.monthrange(year, month + 1)[1])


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
        return months_from(date(int(match[1]), int(match[2] or 1), 1), 1 if match[2] else 12)
    return (day, day) if (day := parse_date(text)) else None


def _plain(text: str) -> str:
    text = text[:300].strip().lower()
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).translate(_NUMERALS)
    return re.sub(r"(\d?)十(\d?)", lambda tens: (tens[1] or "1") + (tens[2] or "0"), text)


def _readings(text: str) -> list[date]:
    """Of two, the one with its month first comes first."""
    if not re.search(r"\d{4}", text):
        return []
    if (timed := _TIME_AFTER_YEAR.search(text)) and (days := _readings(text[: timed.end(1)])):
        return days
    for spelling in _SPELLINGS:
        if (found := spelling.search(text)) and (day := _day(found["y"], found["m"], found["d"])):
            return [day]
    if found := _YEAR_LAST.search(text):
        first, _, second, year = found.groups()
        return list(dict.fromkeys(filter(None, (_day(year, first, second), _day(year, second, first)))))
    for found in filter(None, (spelling.search(text) for spelling in _OTHER_LANGUAGES)):
        if day := _day(found["y"], str(foreign_months(True).get(found["word"], 0)), found["d"]):
            return [day]
    return []


def _day(year: str, month: str, day: str) -> date | None:
    try:
        return date(int(year), month_number(month), int(day))
    except ValueError:
        return None
