"""The month or day that a query names, as in "what did I cook on 9 March"."""

import re
from dataclasses import dataclass

_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?!\d)"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_CHINESE_MONTHS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"\b{_YEAR}[-/._](?P<month>[01]?\d)(?!\d)(?:[-/._]{_DAY})?",
        rf"(?:{_YEAR} ?年 ?)?(?P<month>[01]?\d|十[一二]?|[一二三四五六七八九]) ?月(?: ?{_DAY} ?[日号])?",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?:,? {_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        # Alone, "may" and "march" are other words too.
        rf"\b(?:in|from|during|of|last|this|early|late) {_MONTH}",
    )
]
_SAME_MONTH = 0.6


@dataclass(frozen=True)
class When:
    # As the query has it.
    text: str
    # Matches the ISO dates of the month, in SQLite's GLOB.
    pattern: str
    day: int | None

    def fit(self, date: str) -> float:
        """People write things up a few days later, so the rest of the month counts too."""
        if date[5:7] != self.pattern[5:7] or self.pattern[:4] not in ("????", date[:4]):
            return 0
        return 1 if self.day in (None, int(date[8:])) else _SAME_MONTH


def when_in(query: str) -> When | None:
    for pattern in _PATTERNS:
        if match := pattern.search(query):
            parts = match.groupdict()
            if 1 <= (month := _month_number(parts["month"])) <= 12:
                day = int(parts["day"]) if parts.get("day") else None
                return When(match[0], f"{parts.get('year') or '????'}-{month:02}-??", day)
    return None


def _month_number(name: str) -> int:
    if name in _CHINESE_MONTHS:
        return _CHINESE_MONTHS.index(name) + 1
    return int(name) if name.isdigit() else _NAMES.index(name[:3].lower()) + 1
