"""Rows as people lay them out, with titles, gaps and their own way of writing numbers. A row is a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.vault.formats import Grid, Part

MAX_ROWS, MAX_CELLS = 300_000, 5_000_000
_SAMPLE = 200
_NUMBER = re.compile(r"[-−+(]?[$€£¥]? ?[-−]?\d[\d.,' ]*? ?(?:[%$€£元]|[A-Z]{3})?\)?")
_DATE = re.compile(r"\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}.{0,15}")
_YEAR = re.compile(r"(?:19|20)\d\d")
# By the sign of the fraction: a whole number, maybe in groups of three, then the fraction.
_STYLES = {
    sign: re.compile(
        rf"([-−+]?[$€£¥]? ?[-−]?)([1-9]\d{{0,2}}(?:[{gap}' ]\d{{3}})+|\d+)"
        rf"(?:[{sign}](\d+))?( ?(?:[%$€£元]|[A-Z]{{3}})|)"
    )
    for sign, gap in (".,", ",.")
}

Row = list[str]


def row_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"


class Allowance:
    """The rows and cells that one file may still have. Empty rows are free."""

    def __init__(self) -> None:
        self._rows, self._cells = MAX_ROWS, MAX_CELLS

    def rows(self, rows: Iterable[Sequence[str]]) -> list[Row]:
        """Each without its empty cells at the end."""
        kept = []
        for cells in rows:
            row = [" ".join(cell.split()) for cell in cells] if any(cells) else []
            while row and not row[-1]:
                row.pop()
            kept.append(row)
            self._rows, self._cells = self._rows - bool(row), self._cells - len(row)
            if self._rows < 0 or self._cells < 0:
                raise Unreadable(t("vault.too_many_rows", rows=MAX_ROWS, cells=MAX_CELLS))
        return kept


def sheet_of(rows: list[Row], name: str = "", is_typed: bool = False) -> Part:
    """`is_typed` says that its numbers were written out as text, in some country's way."""
    while rows and not rows[-1]:
        rows.pop()
    lines, grids, warnings = [" · ".join(filter(None, row)) for row in rows], [], list[str]()
    for first, stop in pairwise([*_table_starts(rows), len(rows)]):
        # A table ends before the title of the next.
        while stop < len(rows) and stop > first + 1 and _filled(rows[stop - 1]) < 2:
            stop -= 1
        own = rows[first:stop]
        margin, width = min(_margin(row) for row in own if row), max(map(len, own))
        has_header = not _is_data(own[0], next(filter(None, own[1:]), []))
        if is_typed:
            warnings += _make_numbers_plain(own[has_header:], own[0] if has_header else [])
        for at, row in enumerate(own, first):
            lines[at] = row_line(
                [*row, *[""] * (width - len(row))][margin:] if at == first else row[margin:]
            ) * bool(row)
        grids.append(Grid(range(first, stop), has_header))
    return Part("\n".join(lines), name, tuple(grids), warnings=tuple(warnings))


def _table_starts(rows: list[Row]) -> Iterator[int]:
    """The first row that is as wide as the data, and any later row of names that follows a gap."""
    sample = list(islice(filter(None, rows), _SAMPLE))
    if not sample:
        return
    wide = [row for row in sample if _filled(row) > 1]
    is_one_column = len(wide) < 2 and len(sample) > 2
    margin = min(map(_margin, wide or sample))
    widths = sorted(len(row) - margin for row in wide)

    def is_full(row: Row) -> bool:
        width = len(row) - margin
        return _filled(row) > max(1, width / 2) and width >= 0.75 * widths[len(widths) * 3 // 4]

    filled = [at for at, row in enumerate(rows) if row]
    if is_one_column or not wide:  # A title is set off from the column by a gap.
        yield (
            filled[1]
            if len(filled) > 2 and filled[1] > filled[0] + 1 and filled[2] == filled[1] + 1
            else filled[0]
        )
        return
    first = next((at for at in filled[:_SAMPLE] if is_full(rows[at])), filled[0])
    yield first
    figures: set[int] = set()
    for at, below in pairwise(at for at in filled if at > first):
        row = rows[at]
        if _filled(rows[at - 1]) < 2 <= _filled(row) and _heads(row, rows[below], figures, len(rows[first])):
            yield (first := at)
            figures = set()
        elif at < first + _SAMPLE:
            figures.update(column for column, cell in enumerate(row) if _kind(cell))


def _heads(row: Row, below: Row, figures: set[int], width: int) -> bool:
    """It is all words, above figures, and does not fit the table so far."""
    if any(map(_kind, row)) or not any(name and _kind(cell) for name, cell in zip(row, below, strict=False)):
        return False
    named = {
        column for column, cell in enumerate(row) if len(cell) > 1 and cell.lower() not in ("n/a", "tbd")
    }
    return len(row) > width or bool(figures & named)


def _is_data(row: Row, below: Row) -> bool:
    """A table with no header begins with figures where its next row has them. Years may head columns."""
    pairs = [
        (_kind(own), _kind(other))
        for own, other in zip(row, below, strict=False)
        if not _YEAR.fullmatch(own) and own
    ]
    return any(own and own == other for own, other in pairs) and not any(
        other and not own for own, other in pairs
    )


def _make_numbers_plain(rows: list[Row], names: Row) -> Iterator[str]:
    """`1.234,50` and `1,234.50` become `1234.50`. Yields a warning for each column that could be either."""
    doubtful: dict[int, str] = {}
    signs: dict[int, str] = {}
    for column in range(max(map(len, rows), default=0)):
        cells = {row[column] for row in rows if len(row) > column}
        numbers = [cell for cell in cells if ("," in cell or "." in cell) and _kind(cell) == "number"]
        if numbers and 2 * len(numbers) >= sum(not _kind(cell) for cell in cells if cell):
            fitting = [sign for sign, style in _STYLES.items() if all(map(style.fullmatch, numbers))]
            if len(fitting) == 1:
                signs[column] = fitting[0]
            elif fitting:
                doubtful[column] = min(numbers)
    if len(shown := set(signs.values())) == 1:
        signs |= dict.fromkeys(doubtful, shown.pop())
    for column, sign in signs.items():
        for row in rows:
            if len(row) > column and (found := _STYLES[sign].fullmatch(row[column])):
                before, whole, fraction, after = found.groups()
                row[column] = before + re.sub(r"\D", "", whole) + f".{fraction}" * bool(fraction) + after
    for column, value in doubtful.items():
        # A point with three digits after it is how programs write a fraction.
        if column not in signs and "," in value:
            yield t(
                "vault.number_ambiguous",
                column="".join(names[column : column + 1]) or column + 1,
                value=value,
            )


def _kind(cell: str) -> str:
    if len(cell) > 40:
        return ""
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else ""


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _margin(row: Row) -> int:
    return next(at for at, cell in enumerate(row) if cell)
