"""Comparing a property's value by what it means: a day, an amount, or else text."""

import operator
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Any

from assistant.text.dates import period_of

SIGNS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, "=": operator.eq}
SIGNS |= {">": operator.gt, "<": operator.lt}
_AMOUNT = re.compile(
    r"(?P<sign>[-−+]?)(?P<before>[a-z]{0,3}\$|[€£¥₹₩]|(?:usd|eur|gbp|cny|rmb|chf|jpy) ?)? ?(?P<minus>[-−]?)"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?P<gap>[, '_]|\.(?=\d{3}[.,]))\d{3}(?:(?P=gap)\d{3})*"
    r"|[1-9]\d?(?:,\d\d)+,\d{3})"
    r"|(?P<plain>\d+|(?=\.)))"
    r"(?:[.,](?P<fraction>\d+))? ?"
    # Without a currency, m is metres.
    r"(?P<scale>(?:[k万亿]|thousand|[mb]illion|(?(before)[mb]n?(?![&/²2-])|(?!)))(?![a-z]))? ?"
    r"(?P<unit>/ ?\d+|[^\d.,:-][^\d]*)?"
)
_SCALES = {None: 1, "k": 10**3, "thousand": 10**3, "万": 10**4, "亿": 10**8}
_SCALES |= {"m": 10**6, "mn": 10**6, "million": 10**6, "b": 10**9, "bn": 10**9, "billion": 10**9}
# As accounts write a sum of money below zero.
_IN_BRACKETS = re.compile(r"\(([$€£¥][\d,.]+|[\d,]+\.\d\d)\)")
# One short word that is no name, a currency's code, or a few signs or Chinese characters.
_UNIT = re.compile(r"[a-zµ][a-zA-Z/²³]{0,7}\.?|[A-Z]{0,4}[a-z]?|[^A-Za-z\s]{1,3}[CF]?")
_TIME = re.compile(r"(?<![\d:+-])(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?")


def holds(value: str, sign: str, wanted: str) -> bool:
    """Both are folded. Values of different kinds are unequal, and neither is less than the other."""
    if sign == "!=":
        return not holds(value, "=", wanted)
    if value == wanted:
        return "=" in sign
    pair = _comparable(value, wanted, exact=sign == "=")
    return pair is not None and bool(SIGNS[sign](*pair))


@lru_cache(maxsize=4096)
def amount_of(text: str) -> tuple[Decimal, str] | None:
    """The number and its unit, as in `$1,200.50`, `1.200,50 €`, `75 kg` or `8/10`."""
    if not (found := _AMOUNT.fullmatch(_signed(text))):
        return None
    whole = re.sub(r"\D", "", found["grouped"] or found["plain"])
    if not (whole or found["fraction"]):
        return None
    number = Decimal(f"{whole or 0}.{found['fraction'] or 0}") * _SCALES[found["scale"]]
    negative = found["minus"] or found["sign"] in ("-", "−") or found["unit"] == "dr"  # A bank's debit.
    return -number if negative else number, (found["before"] or found["unit"] or "").replace(" ", "")


def number_in(text: str) -> float | None:
    """The value of an amount, such as `**$1,200**` or `120 km`. `3 Body Problem` is none."""
    text = _signed(unicodedata.normalize("NFKC", text).strip(" *_=`")) if len(text) <= 60 else ""
    if not (amount := amount_of(text.lower())):
        return None
    return float(amount[0]) if _UNIT.fullmatch(re.sub(r"^.*\d ?|/ ?\d+", "", text)) else None


def _signed(text: str) -> str:
    return f"-{found[1]}" if (found := _IN_BRACKETS.fullmatch(text)) else text


def _comparable(value: str, wanted: str, exact: bool) -> tuple[Any, Any] | None:
    own, asked = amount_of(value), amount_of(wanted)
    if own and asked:
        # A number with no unit asks about any unit. But 007 names something else than 7 does.
        is_name = exact and any(re.match(r"0\d", text) for text in (value, wanted))
        return (own[0], asked[0]) if asked[1] in ("", own[1]) and not is_name else None
    if (days := period_of(value)) and (period := period_of(wanted)):
        if days == period and _TIME.search(wanted):
            return _clock(value), _clock(wanted)
        return (days[0] > period[1]) - (days[1] < period[0]), 0
    if exact or asked or period_of(wanted):
        return None
    return _natural(value), _natural(wanted)


def _clock(text: str) -> tuple[int, int, int]:
    if not (found := _TIME.search(text)):
        return 0, 0, 0
    hour = int(found[1]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[1])
    return hour, int(found[2]), int(found[3] or 0)


def _natural(text: str) -> list[int | str]:
    """So that 9:30 comes before 10:00, and v1.9 before v1.10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text))]
