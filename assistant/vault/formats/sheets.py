"""Rows as people lay them out, with titles, gaps and totals. A row is a line."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from math import isclose

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.text.values import number_in
from assistant.vault.formats import Grid, Part
from assistant.vault.formats.cells import Row, kind_of, make_plain

MAX_ROWS, MAX_CELLS = 300_000, 5_000_000
_SAMPLE = 200
_YEAR = re.compile(r"(?:19|20)\d\d")
_TOTAL = re.compile(
    r"(?:.{0,40} )?(?:(?:sub-?)?totals?|sum(?:me)?|gesamt\w*)(?P<rest>:? .{1,40})?|.{0,20}[合总總小][计計]",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"https?://\S+|[^\s@]+@[^\s@.]+\.\S+")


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


def sheet_of(rows: list[Row], name: str = "", separator: str = "") -> Part:
    """With a `separator`, its numbers and dates were written out as text, in some country's way."""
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
        if separator:
            warnings += make_plain(own[has_header:], own[0] if has_header else [], separator)
        totals = {at + has_header for at in _drop_totals(own[has_header:], own[0])}
        for at, row in enumerate([own[0] + [""] * (width - len(own[0])), *own[1:]]):
            lines[first + at] = row_line(row[margin:]) if row and at not in totals else lines[first + at]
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
            figures.update(column for column, cell in enumerate(row) if kind_of(cell))


def _heads(row: Row, below: Row, figures: set[int], width: int) -> bool:
    """It is all words, above figures, and does not fit the table so far."""
    if any(map(kind_of, row)) or not any(
        name and kind_of(cell) for name, cell in zip(row, below, strict=False)
    ):
        return False
    named = {
        column for column, cell in enumerate(row) if len(cell) > 1 and cell.lower() not in ("n/a", "tbd")
    }
    return len(row) > width or bool(figures & named)


def _is_data(row: Row, below: Row) -> bool:
    """A table with no header begins with figures or addresses, like its next row. Years may head columns."""
    pairs = [
        (kind_of(own) or bool(_ADDRESS.fullmatch(own)), kind_of(other) or bool(_ADDRESS.fullmatch(other)))
        for own, other in zip(row, below, strict=False)
        if not _YEAR.fullmatch(own) and own
    ]
    return any(own and own == other for own, other in pairs) and not any(
        other and not own for own, other in pairs
    )


def _drop_totals(rows: list[Row], names: Row) -> Iterator[int]:
    """Yields the rows that hold only totals. In one that a table beside it shares, the totals are emptied."""
    gaps = (at for at, name in enumerate(names) if not name and not any(any(r[at : at + 1]) for r in rows))
    for start, stop in pairwise([-1, *gaps, max(map(len, rows), default=0)]):
        for at in _totals([row[start + 1 : stop] for row in rows]):
            if any(rows[at][: start + 1] + rows[at][stop:]):
                rows[at][start + 1 : stop] = [""] * len(rows[at][start + 1 : stop])
            else:
                yield at


def _totals(rows: list[Row]) -> Iterator[int]:
    """The rows that sum up those since the last such row, or all above them. They would count twice."""
    named = {
        at: found
        for at, row in enumerate(rows)
        if _filled(row) > 1 and (found := _TOTAL.fullmatch(row[_margin(row)].strip(":：")))
    }
    columns = {column for at in named for column, cell in enumerate(rows[at]) if number_in(cell)}
    group, whole, count = defaultdict[int, float](float), defaultdict[int, float](float), 0
    for at, row in enumerate(rows if columns else ()):
        numbers = {c: number for c in columns if c < len(row) and (number := number_in(row[c]))}
        if at in named and any(
            isclose(sums[column], number, abs_tol=0.011)
            for column, number in numbers.items()
            # Total Wine is a shop, and may have cost as much as the one row above it.
            for sums in ((group, whole) if count != 1 or not named[at]["rest"] else ())
        ):
            yield at
            group, count = defaultdict(float), 0
        elif numbers:
            count += 1
            for column, number in numbers.items():
                group[column] += number
                whole[column] += number


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _margin(row: Row) -> int:
    return next(at for at, cell in enumerate(row) if cell)
