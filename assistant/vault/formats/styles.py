"""What a workbook's styles add to its values: a number's unit, and bold headers. calamine reads none."""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple
from xml.etree.ElementTree import Element

from assistant.vault.formats.cells import Row

# The formats that a file gives only a number. Those for money mean another currency in each country.
_BUILT_IN = {"9": "0%", "10": "0.00%"}
# Text in quotes, a currency in brackets, an escaped sign, then padding and colours, then any other sign.
_PIECE = re.compile(r'"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\\(.)|[_*].|\[[^\]]*\]|(.)')
_UNITS = re.compile(r"(?P<before>[$€£¥]?)#|#(?P<after>[%$€£元]|[A-Z]{3})|(?P<code>[A-Z]{3})#")
_ADDRESS = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d+)""")
_NO_NUMBER = re.compile(rb"""\st=["'](?!n)""")


class NumberFormat(NamedTuple):
    before: str = ""
    after: str = ""
    scale: int = 1
    # It is filled up with zeros to so many, as a postcode is.
    digits: int = 0

    def shown(self, number: float) -> str:
        """With every digit, though the sheet may round it."""
        figure = plain_number(abs(number) * self.scale).zfill(self.digits)
        return "-" * (number < 0) + self.before + figure + self.after


class Styles:
    def __init__(self, root: Element) -> None:
        codes = _BUILT_IN | {
            own.get("numFmtId"): own.get("formatCode", "") for own in root.iterfind("{*}numFmts/*")
        }
        bold_fonts = {
            str(number)
            for number, font in enumerate(root.iterfind("{*}fonts/*"))
            if any(mark.get("val") not in ("0", "false") for mark in font.iterfind("{*}b"))
        }
        self._formats: dict[int, NumberFormat] = {}
        self._bold: set[int] = set()
        for number, style in enumerate(root.iterfind("{*}cellXfs/*")):
            if (own := _format_of(codes.get(style.get("numFmtId", ""), ""))) != NumberFormat():
                self._formats[number] = own
            if style.get("fontId") in bold_fonts:
                self._bold.add(number)

    def apply(self, markup: bytes, rows: list[Row]) -> set[int]:
        """Writes each number of a sheet as its format has it, and returns the rows that are all bold."""
        if not (wanted := "|".join(map(str, {*self._formats, *self._bold}))):
            return set()
        bold = Counter[int]()
        # A parser would take many times as long as calamine does, to visit cells that mostly have no style.
        for tag in re.finditer(rf"""<(?:\w+:)?c\b[^<>]*?\ss=["']({wanted})["'][^<>]*""".encode(), markup):
            if not (address := _ADDRESS.search(tag[0])):
                continue
            at, column = int(address[2]) - 1, _column_of(address[1])
            if not (0 <= at < len(rows) and column < len(rows[at]) and rows[at][column]):
                continue
            bold[at] += int(tag[1]) in self._bold
            if (own := self._formats.get(int(tag[1]))) and not _NO_NUMBER.search(tag[0]):
                with suppress(ValueError):  # calamine took it for a date.
                    rows[at][column] = own.shown(float(rows[at][column]))
        return {at for at, count in bold.items() if count == len(rows[at]) - rows[at].count("")}


def plain_number(value: float) -> str:
    """As many digits as Excel keeps, so that 0.1 + 0.2 is 0.3."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"


def _format_of(code: str) -> NumberFormat:
    """By its part for positive numbers. It keeps only a unit that a CSV file's number may have too."""
    if re.fullmatch("00+", code):
        return NumberFormat(digits=len(code))
    shape, scale = "", 1
    for *literal, sign in _PIECE.findall(code):
        if sign == ";":
            break
        scale = 100 if sign == "%" else scale
        shape += "".join(literal) + re.sub("[0#?,.]", "#", sign)
    if not (found := _UNITS.fullmatch(re.sub("#+", "#", "".join(shape.split())).replace("￥", "¥"))):
        return NumberFormat(after="%", scale=100) if scale == 100 else NumberFormat()
    unit = found["after"] or found["code"] or ""
    return NumberFormat(found["before"] or "", unit if unit in ("", "%") else f" {unit}", scale)


def _column_of(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1
