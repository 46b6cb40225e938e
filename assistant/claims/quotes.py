"""The quotes and numbers in a piece of text, in a form that ignores how they are spelled."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal

from assistant.text.dates import MONTH_NAME, month_number
from assistant.text.terms import UNSPACED, fold

_QUOTE = re.compile(
    r'"([^"\n]+)"|“([^“”\n]+)”|「([^「」\n]+)」|『([^『』\n]+)』|«([^«»\n]+)»|‘([^‘’\n]+)’(?!\w)'
    r"|(?<!\S)'([A-Za-z][^'\n]*\S)'(?!\w)"
)
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")
# It never starts inside a number, which would read a long one again from each digit.
_SCALED = re.compile(
    rf"(?<!\d)(?!(?<=\d,)\d{{3}},)({_NUMBER.pattern}) ?(k\b|thousand|million|billion|千|万|亿)"
)
_SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "hundred": 100}
_SCALES |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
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
} | {name: month_number(name) for name in MONTH_NAME.split("|")}


def quotes(text: str) -> list[str]:
    return [next(filter(None, match.groups())) for match in _QUOTE.finditer(text)]


def rewrite_quotes(text: str, rewrite: Callable[[str], str]) -> str:
    """The quotation marks stay."""
    return _QUOTE.sub(lambda match: match[0][0] + rewrite(match[0][1:-1]) + match[0][-1], text)


def has_quote(source: str, quote: str, gaps: bool = True) -> bool:
    """Letter case, spacing, punctuation and Markdown may differ, and with `gaps`, … may skip words."""
    links = r"\]\([^()\s]*\)"
    pieces = [
        _words(piece) for piece in (re.split(r"…+|\.{3}", quote) if gaps else [re.sub(links, "", quote)])
    ]
    source = re.sub(links, "", source)
    # A wikilink may be quoted as it is written, or as it reads.
    return any(_in_order(_words(text), pieces) for text in (source, re.sub(r"\[\[[^\]|]*\|", "", source)))


def missing_numbers(claim: str, source: str) -> list[str]:
    """The claim's numbers in digits that the source has in no spelling."""
    stated = _numbers(fold(re.sub(r"\bmay\b", "", source)))
    claim = re.sub(r"(?<=\d):00\b", "", fold(claim))
    scaled = [match[0] for match in _SCALED.finditer(claim) if _scaled(match) not in stated]
    return scaled + [
        number for number in _NUMBER.findall(_SCALED.sub("", claim)) if _value(number) not in stated
    ]


def _words(text: str) -> str:
    """A space around each word, and each character of a script that has none, so "safe" isn't in "unsafe"."""
    text = re.sub(r"(?<=\d)\.(?=\d)", "dot", re.sub(r"[*_`']|(?<=\d),(?=\d)", "", fold(text)))
    kept = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in text)
    return " ".join(["", *re.sub(f"[{UNSPACED}]", r" \g<0> ", kept).split(), ""])


def _in_order(text: str, pieces: list[str]) -> bool:
    position = 0
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece) - 1
    return True


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))


def _scaled(match: re.Match[str]) -> Decimal:
    return _value(match[1]) * _SCALES[match[2]]


def _numbers(text: str) -> set[Decimal | int]:
    found: set[Decimal | int] = {*map(_value, _NUMBER.findall(text)), *map(_scaled, _SCALED.finditer(text))}
    for date_or_time in re.findall(
        r"\d+\.\d+\.\d+|\b(?:19|20)\d\d\.\d\d?\b|\b\d\d?\.[0-5]\d(?= ?[ap]\.?m)", text
    ):
        found.update(map(Decimal, date_or_time.split(".")))
    for hour in re.findall(r"\b(1[3-9]|2[0-3]):[0-5]\d", text):
        found.add(int(hour) - 12)
    found.update(_in_english(text))
    afternoon = r"(\d\d?)(?::\d\d)? ?p\.?m|(?:下午|晚上) ?(\d\d?|[一两二三四五六七八九十]+)"
    found.update(_chinese_number(one or other) % 12 + 12 for one, other in re.findall(afternoon, text))
    # Digits count here only beside a Chinese numeral, or 0.5 would also state 5.
    runs = re.findall(r"(?:\d[.,](?=\d)|[0-9零〇一二两三四五六七八九十百千万亿]){1,20}", text)
    found.update(_chinese_number(run) for run in runs if run.isalnum() and not run.isascii())
    return found


def _in_english(text: str) -> Iterator[int]:
    """Each word's own value, and that of the number so far."""
    total = section = 0
    for word in re.findall(r"[a-z]+|[^a-z\s-]", text):
        if word in _WORDS:
            value, tens = _WORDS[word], section % 100
            goes_on = not tens or (tens >= 20 and tens % 10 == 0 and value < 10)
            total, section = (total, section + value) if goes_on else (0, value)
            yield from (value, total + section)
        elif word == "hundred":
            yield total + (section := (section or 1) * 100)
        elif word in _SCALES and word.isascii():
            total, section = total + (section or 1) * _SCALES[word], 0
            yield total
        elif word != "and":
            total = section = 0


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
