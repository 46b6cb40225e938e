"""The time that a query names, and how well a note's date fits it."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import NamedTuple

from assistant.text.dates import DAY, MONTH, WEEKDAYS, YEAR, month_number, months_from
from assistant.text.dictionary import relative_dates, simplified

# A question may leave out the day or the year.
_IN_A_QUESTION = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"\b{YEAR}[-/._](?P<m>[01]?\d)(?!\d)(?:[-/._]{DAY}(?!\d))?",
        rf"(?:{YEAR} ?年 ?)?(?P<m>[01]?\d|十[一二]?|[一二三四五六七八九]) ?月(?: ?{DAY} ?[日号])?",
        rf"\b{DAY} (?:of )?{MONTH}\b\.?(?:,? {YEAR}(?!\d))?",
        rf"\b{MONTH}\.? {DAY}(?!\d)(?:,? {YEAR}(?!\d))?",
        rf"\b{MONTH}\.?,? (?:of )?{YEAR}(?!\d)",
        # Alone, "may" and "march" are other words too.
        rf"\b(?:in|from|during|of|last|this|early|mid|late)[ -]{MONTH}\b\.?",
        rf"\b(?P<season>spring|summer|autumn|fall|winter),? (?:of )?{YEAR}(?!\d)",
        rf"{YEAR} ?年的?(?P<season>[春夏秋冬])[天季]?",
        rf"\b(?:in|during|of) {YEAR}\b|(?P<year>[12]\d{{3}}) ?年",
    )
]
# The first month of each, in the north. A year has some winter at both ends, so all of it counts.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 0, "春": 3, "夏": 6, "秋": 9, "冬": 0}
_AGO = {
    "day before yesterday": ("day", 2),
    "前天": ("day", 2),
    **dict.fromkeys(("yesterday", "last night", "昨天", "昨晚", "昨日"), ("day", 1)),
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), ("day", 0)),
    **dict.fromkeys(("今天", "今日", "今早", "今晚"), ("day", 0)),
    **dict.fromkeys(("this week", "这周", "本周", "这个星期"), ("week", 0)),
    **dict.fromkeys(("last week", "上周", "上个星期", "上星期"), ("week", 1)),
    **dict.fromkeys(("this month", "这个月", "本月"), ("month", 0)),
    **dict.fromkeys(("last month", "上个月"), ("month", 1)),
    **dict.fromkeys(("this year", "今年"), ("year", 0)),
    **dict.fromkeys(("last year", "去年"), ("year", 1)),
}
_UNITS = {
    **{unit: unit for unit in ("day", "week", "month", "year")},
    "天": "day",
    "周": "week",
    "个月": "month",
}
_COUNTS = {
    word: n
    for words in ("a two three four five six", "一 两 三 四 五 六")
    for n, word in enumerate(words.split(), 1)
}
_COUNTED = re.compile(rf"(?<![a-z\d十])(\d\d?|one|{'|'.join(_COUNTS)}) ?({'|'.join(_UNITS)})(?:s? ago\b|前)")
_WEEKDAY = re.compile(
    rf"\b(?:last|on) ({'|'.join(WEEKDAYS)})\b|(?<!上)(上|这|本)个?(?:周|星期)([一二三四五六日天])"
)
# "目前天气" and "上上个月" only look like these, and "the last week of" a holiday is no date.
_RELATIVE = re.compile(rf"(?<![a-z上大目当之以])(?:{'|'.join(_AGO)})(?![a-z]| of\b)")
# A leap year, for a time that may be in any year.
_ANY_YEAR = 2000
# The fit within a time of up to so many days. A short time says more of a note than a long one does.
_WITHIN = ((1, 2), (31, 1.3), (100, 1), (1000, 0.3))
# People write things up afterwards, and plan them before: the share just outside, and the days that halve it.
_AFTER, _BEFORE = (0.75, 10), (0.55, 7)


class When(NamedTuple):
    # As the query has it.
    text: str
    first: date
    last: date
    in_any_year: bool = False

    @property
    def patterns(self) -> tuple[str, ...]:
        """For SQLite's GLOB: the ISO dates of its months, and of the days just after it."""
        days = (self.first + timedelta(n) for n in range((self.last - self.first).days + _AFTER[1]))
        return tuple({f"{'????' if self.in_any_year else day.year}-{day.month:02}-??" for day in days})

    def fit(self, day: date) -> float:
        peak = next(fit for days, fit in _WITHIN if (self.last - self.first).days < days)
        at = day.toordinal()
        if self.in_any_year:
            at = day.replace(year=_ANY_YEAR).toordinal()
            at = min((at - 366, at, at + 366), key=lambda other: abs(other - self.first.toordinal()))
        late, early = at - self.last.toordinal(), self.first.toordinal() - at
        if late <= 0 and early <= 0:
            return peak
        share, half_life = _AFTER if late > 0 else _BEFORE
        return float(peak * share * 0.5 ** (max(late, early) / half_life))

    def holds(self, day: date) -> bool:
        """Whether a note of that day may well be of this time."""
        return self.fit(day) >= 0.4 * self.fit(self.first)


def when_in(query: str, languages: Iterable[str] = ()) -> When | None:
    for pattern in _IN_A_QUESTION:
        if match := pattern.search(query):
            try:
                return _named(match)
            except ValueError:  # There is no such day.
                continue
    return _relative(simplified(query.lower()), languages)


def _relative(query: str, languages: Iterable[str]) -> When | None:
    if found := _WEEKDAY.search(query):
        today, _ = _span_ago("day", 0)
        if found[1]:
            day = today - timedelta(
                (today.weekday() - WEEKDAYS.index(found[1])) % 7 or 7 * found[0].startswith("last")
            )
        else:
            day = _span_ago("week", found[2] == "上")[0] + timedelta(
                min("一二三四五六日天".index(found[3]), 6)
            )
        return When(found[0], day, day)
    if found := _COUNTED.search(query):
        count = int(found[1]) if found[1].isdecimal() else _COUNTS.get(found[1], 1)
        return When(found[0], *_span_ago(_UNITS[found[2]], count))
    if found := _RELATIVE.search(query):
        return When(found[0], *_span_ago(*_AGO[found[0]]))
    meanings = {
        phrase: meaning for name in sorted(languages) for phrase, meaning in relative_dates(name).items()
    }
    for phrase in sorted(meanings, key=len, reverse=True):
        ago = re.fullmatch(r"(\d) (day|week|month|year) ago", meanings[phrase])
        if ago and phrase in query and re.search(rf"(?<![a-zà-ӿ]){re.escape(phrase)}(?![a-zà-ӿ])", query):
            return When(phrase, *_span_ago(ago[2], int(ago[1])))
    return None


def _named(match: re.Match[str]) -> When:
    parts = {name: text.lower() for name, text in match.groupdict().items() if text}
    given = parts.get("y") or parts.get("year")
    year = int(given or _ANY_YEAR)
    if "d" in parts:
        first = last = date(year, month_number(parts["m"]), int(parts["d"]))
    elif "m" in parts:
        first, last = months_from(date(year, month_number(parts["m"]), 1), 1)
    elif "season" in parts:
        month = _SEASONS[parts["season"]]
        first, last = (
            months_from(date(year, month, 1), 3) if month else months_from(date(year - 1, 12, 1), 15)
        )
    else:
        first, last = months_from(date(year, 1, 1), 12)
    return When(match[0], first, last, in_any_year=not given)


def _span_ago(unit: str, count: int) -> tuple[date, date]:
    today = datetime.now().astimezone().date()
    if unit == "day":
        return (day := today - timedelta(count)), day
    if unit == "week":
        return (monday := today - timedelta(today.weekday() + 7 * count)), monday + timedelta(6)
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 - count, 12)
        return months_from(date(year, month + 1, 1), 1)
    return months_from(date(today.year - count, 1, 1), 12)
