"""The quotes and numbers in a piece of text, in a form that ignores how they are spelled."""

import re
import unicodedata
from decimal import Decimal

from assistant.search.terms import fold

_QUOTE = re.compile(r'"([^"\n]+)"|“([^”\n]+)”|「([^」\n]+)」|『([^』\n]+)』|«([^»\n]+)»|‘([^‘’\n]+)’(?!\w)')
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")
_SCALED = re.compile(rf"({_NUMBER.pattern}) ?(k\b|thousand|million|billion|千|万|亿)")
_SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "hundred": 100}
_SCALES |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
_CHINESE_DIGITS = dict(zip("零一二三四五六七八九〇两", (*range(10), 0, 2), strict=True))
_WORD_LISTS = (
    (0, 1, "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"),
    (16, 1, "sixteen seventeen eighteen nineteen"),
    (20, 10, "twenty thirty forty fifty sixty seventy eighty ninety"),
    (1, 1, "first second third fourth fifth sixth seventh eighth ninth tenth"),
    (1, 1, "once twice"),
    (1, 1, "january february march april may june july august september october november december"),
    (1, 1, "jan feb mar apr may jun jul aug sep oct nov dec"),
)
_WORDS = {
    word: first + step * at for first, step, words in _WORD_LISTS for at, word in enumerate(words.split())
}


def quotes(text: str) -> list[str]:
    return [next(filter(None, match.groups())) for match in _QUOTE.finditer(text)]


def has_quote(source: str, quote: str, gaps: bool = True) -> bool:
    """Letter case, spacing, punctuation and Markdown may differ, and with `gaps`, … may skip words."""
    source, quote = (re.sub(r"\]\([^()\s]*\)", "", text) for text in (source, quote))
    text, position = _letters(source), 0
    for piece in map(_letters, re.split(r"…+|\.{3}", quote) if gaps else [quote]):
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True


def missing_numbers(claim: str, source: str) -> list[str]:
    """The claim's numbers in digits that the source has in no spelling."""
    stated = _numbers(fold(source))
    claim = _SCALED.sub(lambda match: "" if _scaled(match) in stated else match[0], fold(claim))
    return [number for number in _NUMBER.findall(claim) if _value(number) not in stated]


def _letters(text: str) -> str:
    text = re.sub(r"(?<=\d)\.(?=\d)", "dot", fold(text))  # 4.5 is not 45.
    return "".join(char for char in text if unicodedata.category(char)[0] in "LNM")


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))


def _scaled(match: re.Match[str]) -> Decimal:
    return _value(match[1]) * _SCALES[match[2]]


def _numbers(text: str) -> set[Decimal | int]:
    found: set[Decimal | int] = {*map(_value, _NUMBER.findall(text)), *map(_scaled, _SCALED.finditer(text))}
    for dotted_date in re.findall(r"\d+\.\d+\.\d+", text):
        found.update(map(Decimal, dotted_date.split(".")))
    for hour in re.findall(r"\b(1[3-9]|2[0-3]):[0-5]\d", text):
        found.add(int(hour) - 12)
    before = 0
    for word in re.findall(r"[a-z]+", text):
        value = _WORDS.get(word, 0)
        if word in _WORDS:
            found |= {value, before + value if before >= 20 and value < 10 else value}
        elif word in _SCALES:
            found.add((before or 1) * _SCALES[word])
        before = value
    found.update(map(_chinese_number, re.findall("[零〇一二两三四五六七八九十百千万亿]{1,20}", text)))
    return found


def _chinese_number(text: str) -> int:
    total = section = digits = 0
    for char in text:
        if char in _CHINESE_DIGITS:
            digits = digits * 10 + _CHINESE_DIGITS[char]
        elif _SCALES[char] < 10**4:
            section, digits = section + (digits or 1) * _SCALES[char], 0
        else:
            total, section, digits = total + ((section + digits) or 1) * _SCALES[char], 0, 0
    return total + section + digits
