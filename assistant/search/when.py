"""The month or day that a query names, as in "what did I cook on 9 March" or "yesterday"."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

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
_DAYS_AGO = {"day before yesterday": 2, "yesterday": 1, "last night": 1, "前天": 2, "昨天": 1, "昨晚": 1}
_MONTHS_AGO = {"this month": 0, "last month": 1, "这个月": 0, "本月": 0, "上个月": 1}
# "目前天气" and "上上个月" only look like these.
_RELATIVE = re.compile(rf"(?<![a-z上大目当之以])(?:{'|'.join([*_DAYS_AGO, *_MONTHS_AGO])})(?![a-z])")
_THE_DAY, _SAME_MONTH = 2, 0.6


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
        return 1 if self.day is None else _THE_DAY if self.day == int(date[8:]) else _SAME_MONTH


def when_in(query: str) -> When | None:
    for pattern in _PATTERNS:
        if match := pattern.search(query):
            parts = match.groupdict()
            if 1 <= (month := _month_number(parts["month"])) <= 12:
                day = int(parts["day"]) if parts.get("day") else None
                return When(match[0], f"{parts.get('year') or '????'}-{month:02}-??", day)
    if not (match := _RELATIVE.search(query.lower())):
        return None
    today = datetime.now().astimezone().date()
    then = today - timedelta(_DAYS_AGO.get(match[0]) or _MONTHS_AGO[match[0]] * today.day)
    return When(match[0], f"{then:%Y-%m}-??", then.day if match[0] in _DAYS_AGO else None)


def _month_number(name: str) -> int:
    if name in _CHINESE_MONTHS:
        return _CHINESE_MONTHS.index(name) + 1
    return int(name) if name.isdigit() else _NAMES.index(name[:3].lower()) + 1
