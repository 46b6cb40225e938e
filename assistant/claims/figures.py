"""The numbers, dates and times in a text, in a form that ignores how they are spelled."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from assistant.text.dates import MONTH_NAME, WEEKDAYS, month_number
from assistant.text.dictionary import MONTHS

Kind = Literal["amount", "year", "month", "day", "weekday", "time"]
Value = Decimal | int | str

_SCALES = {"hundred": 100, "k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "dozen": 12}
_SCALES |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
_SCALES_OF_MONEY = {"m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_CHINESE_DIGITS = dict(zip("零一二三四五六七八九〇两", (*range(10), 0, 2), strict=True))
_WORD_LISTS = (
    (0, 1, "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"),
    (16, 1, "sixteen seventeen eighteen nineteen"),
    (20, 10, "twenty thirty forty fifty sixty seventy eighty ninety"),
    (1, 1, "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"),
    (14, 1, "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"),
    (1, 1, "once twice"),
)
_WORDS = {
    word: first + step * at for first, step, words in _WORD_LISTS for at, word in enumerate(words.split())
}

_WORD = rf"(?:{'|'.join([*_WORDS, 'hundred', 'thousand', 'million', 'billion', 'dozen'])})\b"
_HAN = "[零〇一二两三四五六七八九十百千万亿]"
_FIGURE = re.compile(
    rf"""(?<![\d.-])(?P<iso>(?:19|20)\d\d(?P<gap>[-/._])(?:1[0-2]|0?[1-9])(?:(?P=gap)[0-3]?\d)?)(?![\d]|[-.]\d)
    | (?<![\d.-])(?P<either>[0-3]?\d(?P<dot>[-/.])[0-3]?\d(?P=dot)(?:19|20)?\d\d)(?![\d]|[-.]\d)
    | (?P<hour>(?<!\d)[0-2]?\d)
      (?::(?P<minute>[0-5]\d)(?::\d\d)?(?!\d)|(?:\.(?P<dotted>[0-5]\d))?(?=\ ?[ap]\.?m\b))
    | (?P<han>(?<!\d)\d{{1,4}}|{_HAN}{{1,4}})\ ?(?P<part>[年月日号点])
    | (?:周|星期|礼拜)(?P<han_weekday>[一二三四五六日天])
    | (?<![a-z])(?P<weekday>{"|".join(WEEKDAYS)}|(?-i:Mon|Tues?|Wed|Thu(?:rs)?|Fri|Sat|Sun))s?(?![a-z])
    | (?<![a-z])(?P<month>{MONTH_NAME})(?![a-z])
    | (?P<digits>(?:(?<![^\s(=$])\.(?=\d++(?![.,]\d)))?\d{{1,30}}+(?:[.,]\d{{1,30}}+){{0,6}}+)
      (?:\ ?(?P<scale>(?:k|thousand|million|billion)\b|[百千万亿]{{1,2}}))?
    | \b(?P<words>{_WORD}(?:(?:[- ]|(?<=dred)\ and\ ){_WORD}){{0,12}})
    | (?P<numerals>{_HAN}{{1,20}})""",
    re.VERBOSE | re.IGNORECASE,
)
_MINUS = re.compile(r"(?:[^\w)%-] ?|[\u3400-\u9fff]|^)[-−][$€£¥]?$")
_AFTER = re.compile(r"(?:st|nd|rd|th)?[ -]?(?:of )?([a-z]+|[%\u3400-\u9fff])?", re.IGNORECASE)
_BEFORE_A_DAY = re.compile(rf"(?<![a-z])(?:{MONTH_NAME})\.? (?:the )?$", re.IGNORECASE)
_BEFORE_A_YEAR = re.compile(
    rf"(?:\b(?:{MONTH_NAME}|in|since|until|by|from|during|early|late|year)|\d(?:st|nd|rd|th)?)[ ,.:]{{1,3}}$",
    re.IGNORECASE,
)
# A phone or an account number, however it is spaced.
_LONG_NUMBER = re.compile(r"\d(?:[ ()-]{0,2}\d){6,30}")
# Each unit's spellings. The same number in two of them is two different things.
_UNIT_NAMES = (
    "mg milligram, g gram, kg kilo kilogram, lb pound, oz ounce, ml, l litre liter, mm, cm, mile, "
    "km kilometre kilometer, sec second, min minute, h hr hour, day, week, month, year, dollar usd, euro eur"
)
_UNITS = {name: names for names in _UNIT_NAMES.split(", ") for name in names.split()}
_EUROS = ("eur", "euro", "euros")
_CHINESE_MINUTES = re.compile(rf" ?(?:(?P<part>半|[一三]刻)|(?P<number>\d\d?|{_HAN}{{1,3}})(?P<unit> ?分)?)")
# Whatever the case, patterns take these for an i, which nothing else does.
_DOTTED = str.maketrans("İı", "Ii")


class Figure(NamedTuple):
    text: str
    # What it may stand for. Two figures agree if they share one.
    values: frozenset[Value]
    kind: Kind
    start: int
    # The word after it, which is often its unit.
    after: str = ""
    in_words: bool = False
    # For each part of a time: the minutes since midnight that the whole may stand for.
    clock: frozenset[int] = frozenset()

    @property
    def amount(self) -> Decimal | int | None:
        numbers = [value for value in self.values if not isinstance(value, str)]
        return max(numbers) if numbers and self.kind == "amount" else None

    def is_another_thing(self, other: "Figure") -> bool:
        """Whatever their numbers are, as 5 g is beside 5 mg, and 9 pm beside 9:45 am."""
        if self.clock and other.clock:
            return self.clock.isdisjoint(other.clock)
        units = {_UNITS.get(figure.after.removesuffix("s")) for figure in (self, other)}
        return len(units) == 2 and None not in units


def figures_in(text: str) -> list[Figure]:
    """A date gives one for each of its parts. `start` is an index into the text in NFKC."""
    text = unicodedata.normalize("NFKC", text).translate(_DOTTED)
    runs = {
        at: "#" + re.sub(r"\D", "", run[0])
        for run in _LONG_NUMBER.finditer(text)
        for at in range(*run.span())
    }
    figures = []
    for found in _FIGURE.finditer(text):
        before, following = text[max(found.start() - 16, 0) : found.start()], _AFTER.match(text, found.end())
        after = (following[1] or "").lower() if following else ""
        in_words = bool(
            found["words"] or found["numerals"] or (found["han"] and not found["han"].isdecimal())
        )
        for kind, values in _readings(found, before, after, text[found.end() : found.end() + 3]):
            if kind == "amount" and found.start() in runs:
                values.add(runs[found.start()])
            clock = _clock(found, before) if kind == "time" else frozenset()
            figures.append(Figure(found[0], frozenset(values), kind, found.start(), after, in_words, clock))
    return figures


def _readings(found: re.Match[str], before: str, after: str, next_: str) -> Iterator[tuple[Kind, set[Value]]]:
    if found["iso"]:
        year, month, *day = map(int, found["iso"].split(found["gap"]))
        # 1915.5 is more likely a sum than May of that year.
        amount: set[Value] = {Decimal(found["iso"])} if found["gap"] == "." and not day else set()
        yield "year", {year, *amount}
        yield "month", {MONTHS[month - 1], *amount}
        if day:
            yield "day", {day[0]}
    elif found["either"]:
        *parts, year = map(int, found["either"].split(found["dot"]))
        yield "year", {year, 2000 + year % 100}
        yield "month", {MONTHS[part - 1] for part in parts if 1 <= part <= 12} or set(parts)
        yield "day", set(parts)
    elif found["hour"]:
        yield "time", _hours(int(found["hour"]))
        if minute := int(found["minute"] or found["dotted"] or 0):
            yield "time", {minute}
    elif found["han"]:
        yield _in_a_chinese_date(_chinese_number(found["han"]), found["part"])
    elif found["han_weekday"]:
        yield "weekday", {WEEKDAYS[min("一二三四五六日天".index(found["han_weekday"]), 6)]}
    elif found["weekday"]:
        yield "weekday", {day for day in WEEKDAYS if day.startswith(found["weekday"][:3].lower())}
    elif name := found["month"]:
        # In lower case and with no number beside them, "may", "march" and "mar" are other words.
        is_plain = name.lower() in MONTHS and name.lower() not in ("may", "march")
        if is_plain or name[0].isupper() or re.search(r"\d", before[-4:] + next_):
            yield "month", {MONTHS[month_number(name) - 1]}
    elif found["digits"]:
        yield from _in_digits(found["digits"], (found["scale"] or "").lower(), before, after, next_)
    else:
        numbers = _in_english(found["words"]) if found["words"] else [_chinese_number(found["numerals"])]
        for number in numbers:
            yield "amount", {number}


def _hours(hour: int) -> set[Value]:
    return {hour, (hour + 12) % 24}


def _clock(found: re.Match[str], before: str) -> frozenset[int]:
    written, following = found["hour"] or found["han"], found.string[found.end() : found.end() + 6].lower()
    hour, minutes = _chinese_number(written), {int(found["minute"] or found["dotted"] or 0)}
    if found["han"] and (more := _CHINESE_MINUTES.match(following)):
        minutes = {{"半": 30, "一刻": 15, "三刻": 45}.get(more["part"]) or _chinese_number(more["number"])}
        if more["number"] and not more["unit"]:  # It may count something else, as in 8点10个人.
            minutes.add(0)
    if hour > 12:
        hours = [hour % 24]
    elif half := re.match(r" ?([ap])\.?m\b", following):
        hours = [hour % 12 + 12 * (half[1] == "p")]
    elif hour < 12 and (part := re.search("(下午|傍晚|晚上|今晚|上午|早上|早晨|凌晨) ?$", before)):
        hours = [hour + 12 * (part[1] == "下午" or ("晚" in part[1] and hour > 4))]
    else:
        hours = [hour] if written.startswith("0") else [hour, (hour + 12) % 24]
    return frozenset(60 * own + minute for own in hours for minute in minutes)


def _in_a_chinese_date(number: int, part: str) -> tuple[Kind, set[Value]]:
    if part == "月" and 1 <= number <= 12:
        return "month", {MONTHS[number - 1]}
    if part == "点" and number <= 24:
        return "time", _hours(number)
    return "year" if part == "年" and number > 1000 else "day" if part in "日号" else "amount", {number}


def _in_digits(
    digits: str, scale: str, before: str, after: str, next_: str
) -> Iterator[tuple[Kind, set[Value]]]:
    unit = (scale + next_).lstrip()[:1]
    if digits.isdecimal() and not scale:
        if re.fullmatch(r"1[5-9]\d\d|20\d\d", digits) and _BEFORE_A_YEAR.search(before):
            yield "year", {int(digits)}
            return
        if 1 <= int(digits) <= 31 and (re.fullmatch(MONTH_NAME, after) or _BEFORE_A_DAY.search(before)):
            yield "day", {int(digits)}
            return
    if re.fullmatch(r"(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?", digits):
        readings = [[digits.replace(",", "")]]
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits) and ("€" in (before[-1:], unit) or after in _EUROS):
            readings[0].append(digits.replace(".", ""))
    elif re.fullmatch(r"(?:\d{1,3}(?:\.\d{3})+|\d+),\d+", digits):  # A decimal comma, or a list.
        readings = [
            [digits.replace(".", "").replace(",", "."), *digits.split(",")[: 2 * ("." not in digits)]]
        ]
    else:
        readings = [[part] for part in re.split("[.,]", digits)]
    factor = _SCALES.get(scale) or (_chinese_number(scale) if scale else 1)
    # Also without it, since it may be the B of "£80 B&B".
    more = _SCALES_OF_MONEY.get(after, 1) if before.endswith(tuple("$€£¥")) else 1
    is_range = unit and re.search(rf"\d ?{re.escape(unit)}[-−]$", before)  # As in 3万-5万.
    factor *= -1 if _MINUS.search(before) and not is_range else 1
    for numbers in readings:
        yield "amount", {Decimal(number) * factor * times for number in numbers for times in (1, more)}


def _in_english(text: str) -> Iterator[int]:
    total = section = 0
    for count, word in enumerate(word for word in re.findall("[a-z]+", text.lower()) if word != "and"):
        if word in _WORDS:
            value, tens = _WORDS[word], section % 100
            if count and tens and not (tens >= 20 and tens % 10 == 0 and value < 10):  # Another number.
                yield total + section
                total = section = 0
            section += value
        elif _SCALES[word] <= 100:
            section = (section or 1) * _SCALES[word]
        else:
            total, section = total + (section or 1) * _SCALES[word], 0
    yield total + section


def _chinese_number(text: str) -> int:
    total = section = digits = 0
    for char in text:
        if char not in _SCALES:
            digits = digits * 10 + (int(char) if char.isdecimal() else _CHINESE_DIGITS[char])
        elif _SCALES[char] < 10**4:
            section, digits = section + (digits or 1) * _SCALES[char], 0
        else:
            total, section, digits = total + ((section + digits) or 1) * _SCALES[char], 0, 0
    # In 两万五, the last digit counts thousands.
    return total + section + digits * (_SCALES.get(text[-2:-1], 10) // 10)


def without_figures(text: str) -> str:
    return _FIGURE.sub(" ", text)
