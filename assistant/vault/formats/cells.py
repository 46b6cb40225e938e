"""Numbers and dates that a spreadsheet wrote out as text, in its country's way, put as SQL compares them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal

from assistant.locales import t
from assistant.text.dates import date_in_name, is_ambiguous, order_in

Row = list[str]

_UNIT = r"(?:[%$€£元]|[A-Z]{3})"
_NUMBER = re.compile(rf"[-−+(]?[$€£¥]? ?[-−]?\d[\d.,' ]*?(?:[Ee][-+]\d\d?)? ?{_UNIT}?[-)]?")
_DATE = re.compile(
    r"(?P<day>\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?"
    r"|(?:\d\d?\.?[ -][^\W\d]{3,9}\.?|[A-Za-z]{3,9} \d\d?,?)[ -](?:\d\d){1,2})"
    r"(?P<time>(?:[ T,].{4,20})?)"
)
# With points, each part has two digits, unlike a version's number.
_SHORT_YEAR = re.compile(
    r"(?=\d\d\.\d\d\.|[^.]*$)(?P<first>\d\d?)([-/. ])(?P<second>\d\d?|[^\W\d]{3,9})\2(?P<year>\d\d)\b"
)
# By the sign before the fraction. Accountants put a minus after the number, or brackets around it.
_STYLES = {
    sign: re.compile(
        rf"(?P<open>\()?(?P<before>[-−+]?[$€£¥]? ?[-−]?)(?P<whole>[1-9]\d{{0,2}}(?:[{gap}' ]\d{{3}})+|\d+)"
        rf"(?:[{sign}](?P<fraction>\d+))?(?P<power>[Ee][-+]\d\d?)?(?P<after>(?: ?{_UNIT})?)"
        r"(?P<minus>(?(open)\)|-?))"
    )
    for sign, gap in (".,", ",.")
}


def kind_of(cell: str) -> Literal["", "date", "number"]:
    if len(cell) > 40:
        return ""
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else ""


def make_plain(rows: list[Row], names: Row, separator: str) -> Iterator[str]:
    """A column tells how it is written, or else the other columns do. Yields a warning where none does."""
    numbers, dates = dict[int, set[str]](), dict[int, set[str]]()
    for column in range(max(map(len, rows), default=0)):
        kinds = {cell: kind_of(cell) for cell in {row[column] for row in rows if len(row) > column} - {""}}
        for kind, columns in (("number", numbers), ("date", dates)):
            if 2 * len(own := {cell for cell in kinds if kinds[cell] == kind}) >= max(len(kinds), 1):
                columns[column] = own

    def name(column: int) -> object:
        return "".join(names[column : column + 1]) or column + 1

    plain: dict[int, dict[str, str]] = {}
    signs = {
        at: {s for s in _STYLES if all(map(_STYLES[s].fullmatch, cells))} for at, cells in numbers.items()
    }
    shown = {min(own) for own in signs.values() if len(own) == 1}
    for column, cells in numbers.items():
        fitting = shown if len(signs[column]) == 2 and len(shown) == 1 else signs[column]
        # Where both fit, the point wins: with three digits after it, that is how programs write a fraction.
        # But semicolons part the cells in countries where a point groups thousands.
        unclear = (cell for cell in cells if "," in cell or ("." in cell and separator == ";"))
        if len(fitting) == 2 and (doubtful := min(unclear, default="")):
            yield t("vault.number_ambiguous", column=name(column), value=doubtful)
        if fitting:
            plain[column] = {cell: _number(cell, max(fitting)) for cell in cells}

    spelled = {at: _with_centuries(cells) for at, cells in dates.items()}
    orders = {at: _orders(set(cells.values())) for at, cells in spelled.items()}
    for column, cells in dates.items():
        known = orders[column] or set[bool]().union(*orders.values())
        plain[column] = {
            cell: _date(spelled[column][cell], min(known) if len(known) == 1 else None) or cell
            for cell in cells
        }
        if doubtful := min(filter(is_ambiguous, plain[column].values()), default=""):
            yield t("vault.column_date_ambiguous", column=name(column), value=doubtful)

    for row in rows:
        row[:] = [plain[at].get(cell, cell) if at in plain else cell for at, cell in enumerate(row)]


def _number(cell: str, sign: str) -> str:
    found = _STYLES[sign].fullmatch(cell)
    # With no fraction, spaces or brackets are more likely those of a phone number.
    if not found or not (found["fraction"] or found["power"] or re.search("[.,']", cell)):
        return cell
    digits = re.sub(r"\D", "", found["whole"]) + f".{found['fraction']}" * bool(found["fraction"])
    digits = f"{Decimal(digits + found['power']):f}" if found["power"] else digits
    return "-" * bool(found["minus"]) + found["before"].replace("−", "-") + digits + found["after"]


def _with_centuries(cells: set[str]) -> dict[str, str]:
    """For 28.03.25, if the column shows that the year comes last. In Japan, 25/03/28 is the same day."""
    short = [found for found in map(_SHORT_YEAR.match, cells) if found]
    firsts, years = ({found[part] for found in short} for part in ("first", "year"))
    is_last = len(years) < len(firsts) or any(
        not f["second"].isdigit() or int(f["second"]) > 12 for f in short
    )
    spelled = {cell: cell for cell in cells}
    for found in short if is_last else ():
        cell, at = found.string, found.start("year")
        spelled[cell] = f"{cell[:at]}{20 if found['year'] < '69' else 19}{cell[at:]}"
    return spelled


def _orders(cells: set[str]) -> set[bool]:
    """Whether days come first, as these show it."""
    return {order.is_day_first for order in map(order_in, cells) if order and order.is_day_first is not None}


def _date(cell: str, is_day_first: bool | None) -> str | None:
    found = _DATE.fullmatch(cell)
    return f"{day}{found['time']}" if found and (day := date_in_name(found["day"], is_day_first)) else None
