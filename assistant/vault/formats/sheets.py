"""Rows as people lay them out, with titles, gaps and totals. A row is a line."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice, pairwise, takewhile
from math import isclose

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.text.values import number_in
from assistant.vault.formats import Grid, Part
from assistant.vault.formats.cells import Row, kind_of, make_plain

MAX_ROWS, MAX_CELLS = 300_000, 5_000_000
_SAMPLE = 200
# So many rows at each end of a table are compared with what follows it.
_NEAR = 20
# In rows, with its header.
_SHORTEST_LIST = 3
# In characters.
_SHORTEST_REMARK = 10
_YEAR = re.compile(r"(?:19|20)\d\d")
_TOTAL = re.compile(
    r"(?:.{0,40} )?(?:(?:sub-?)?totals?|sum(?:me)?|gesamt\w*)(?P<rest>:? .{1,40})?|.{0,20}[合总總小][计計]",
    re.IGNORECASE,
)
_MISSING = re.compile(
    r".?|\W+|n/?a|tb[acd]|unknown|none|null|missing|pending|未知|不详|待定|暂无", re.IGNORECASE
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


def sheet_of(rows: list[Row], name: str = "", separator: str = "", marked: Set[int] = frozenset()) -> Part:
    """With a `separator`, its numbers and dates were written out as text, in some country's way.

    The `marked` rows look like headers, whatever they say.
    """
    while rows and not rows[-1]:
        rows.pop()
    lines, grids, warnings = [" · ".join(filter(None, row)) for row in rows], [], list[str]()
    for first, stop in _tables(rows, marked):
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


def _tables(rows: list[Row], marked: Set[int]) -> Iterator[tuple[int, int]]:
    """Where each starts and stops. Single cells after a gap are rows, remarks, or the next one's title."""
    for first, stop in pairwise([*_table_starts(rows, marked), len(rows)]):
        end = next((at + 1 for at in reversed(range(first, stop)) if _filled(rows[at]) > 1), stop)
        gap = next((at for at in range(end, stop) if not rows[at]), None)
        if stop < len(rows):
            yield first, gap or end
        else:
            yield first, gap if gap and _are_remarks(rows[gap:], rows[first:gap]) else stop


def _are_remarks(below: list[Row], table: list[Row]) -> bool:
    """Each is much longer than anything in its column, so it is no row that has only its name yet."""
    columns = {len(row) - 1 for row in below if row}
    longest = {at: max(map(len, _column(table, at)), default=0) for at in columns}
    return all(len(row[-1]) > max(2 * longest[len(row) - 1], _SHORTEST_REMARK) for row in below if row)


def _table_starts(rows: list[Row], marked: Set[int]) -> Iterator[int]:
    """The first row that is as wide as the data, and any other row of names that follows a gap."""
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
        has_title = len(filled) > 2 and filled[1] > filled[0] + 1 and filled[2] == filled[1] + 1
        first = filled[has_title]
    else:
        first = next((at for at in filled[:_SAMPLE] if is_full(rows[at])), filled[0])
        first = _narrower_header(rows, first)
        above = rows[:first]
        yield from (at for at in range(first) if _heads_narrow_table(above, at, marked))
    yield first
    for at, below in pairwise(at for at in filled if at > first):
        # Under a table of several columns, a single cell is a title or a label.
        follows_gap = _filled(rows[at - 1]) < 2 <= _filled(rows[at]) if wide else not rows[at - 1]
        if follows_gap and not any(map(kind_of, rows[at])):
            table = rows[first : min(at, first + _NEAR)] + rows[max(first + _NEAR, at - _NEAR) : at]
            block = _block_below(rows, at)
            if (
                (at in marked and below not in marked and not _repeats(rows[at], table[1:]))
                or (wide and _heads_figures(rows[at], rows[below], table))
                or (wide and block and _heads_words(rows[at], block, table))
            ):
                yield (first := at)


def _narrower_header(rows: list[Row], first: int) -> int:
    """If the last columns have no names, the first row that fills them is data, and the header is above."""
    block = [row for row in _block_below(rows, first) if row != rows[first]]
    if block and (_is_data(rows[first], block[0]) or _repeats(rows[first], block)):
        for at in reversed(range(first)):
            pairs = list(zip(rows[at + 1], rows[first], strict=False))
            if _opens_with_words(rows, at) and pairs and all(_sort_of(a) == _sort_of(b) for a, b in pairs):
                return at
    return first


def _opens_with_words(rows: list[Row], at: int) -> bool:
    follows_gap = not at or _filled(rows[at - 1]) < 2
    return follows_gap and _filled(rows[at]) > 1 and not any(map(_sort_of, rows[at]))


def _heads_narrow_table(rows: list[Row], at: int, marked: Set[int]) -> bool:
    """Above the widest table. A bank's statement has names and values there, which are no table."""
    if not _opens_with_words(rows, at):
        return False
    block = _block_below(rows, at)
    if block and at in marked and at + 1 not in marked:
        return True
    kinds = ({*map(kind_of, _column(block, column))} for column in _named(rows[at]))
    return len(block) >= _SHORTEST_LIST and any(own in ({"number"}, {"date"}) for own in kinds)


def _heads_figures(row: Row, below: Row, table: list[Row]) -> bool:
    """It stands above figures, and does not fit the table so far."""
    if not (heading := {at for at, cell in enumerate(below[: len(row)]) if row[at] and kind_of(cell)}):
        return False
    columns = {at: set(_column(table[1:], at)) - {""} for at in _named(row)}
    return len(row) > len(table[0]) or any(
        any(map(kind_of, cells)) or (at in heading and cells and row[at] not in cells)
        for at, cells in columns.items()
    )


def _heads_words(row: Row, block: list[Row], table: list[Row]) -> bool:
    """It and the `block` below do not fit the table so far."""
    names, *above = table
    if any(map(_sort_of, row)) or _repeats(row, above + block):
        return False
    sorts = ([_sort_of(cell) for cell in _column(above, at) if cell] for at in range(len(names)))
    figures = {at for at, own in enumerate(sorts) if 2 * own.count("") < len(own)}
    lost = {at for at in figures if not any(map(_sort_of, _column(block, at)))}
    return bool(
        min(len(row), len(block[0])) > len(names)
        or {row[at].casefold() for at in _named(row)}.intersection(map(str.casefold, names))
        or any(any(_column(block, at)) for at in lost & _named(row))
    )


def _repeats(row: Row, others: list[Row]) -> bool:
    """A column's name is not among its values."""
    return any(cell and cell in _column(others, at) for at, cell in enumerate(row))


def _block_below(rows: list[Row], at: int) -> list[Row]:
    return list(takewhile(bool, rows[at + 1 : at + _NEAR]))


def _named(row: Row) -> set[int]:
    """The columns in which it has more than a mark for a missing value."""
    return {at for at, cell in enumerate(row) if not _MISSING.fullmatch(cell)}


def _column(rows: list[Row], at: int) -> Iterator[str]:
    return (row[at] for row in rows if at < len(row))


def _sort_of(cell: str) -> str:
    """Empty for words."""
    return kind_of(cell) or "address" * bool(_ADDRESS.fullmatch(cell))


def _is_data(row: Row, below: Row) -> bool:
    """A table with no header begins with figures or addresses, like its next row. Years may head columns."""
    pairs = [
        (_sort_of(own), _sort_of(other))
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
