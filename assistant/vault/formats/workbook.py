"""Each sheet of an Excel file, with its comments and charts below it. A formula gives its last result."""

import io
import re
from datetime import datetime, time
from xml.etree.ElementTree import Element

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from assistant.vault.formats import Part
from assistant.vault.formats.cells import Row
from assistant.vault.formats.package import Package
from assistant.vault.formats.sheets import Allowance, sheet_of
from assistant.vault.formats.styles import Styles, plain_number

MAX_MARKUP_MB = 300


def read(data: bytes) -> list[Part]:
    package, allowance, parts = Package(data, MAX_MARKUP_MB), Allowance(), []
    files = package.related(package.main())
    homes = {
        sheet.get("name"): files[value][1]
        for sheet in package.xml(package.main()).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in files
    }
    styles = Styles(
        next((package.xml(part) for kind, part in files.values() if kind == "styles"), Element(""))
    )
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        for sheet in book.sheets_metadata:
            home, part = homes.get(sheet.name, ""), Part("", sheet.name)
            if sheet.typ == SheetTypeEnum.WorkSheet:
                try:
                    rows = _rows(cells := book.get_sheet_by_name(sheet.name), allowance)
                except CalamineError:
                    parts.append(part._replace(is_damaged=True))
                    continue
                bold = styles.apply(package.read(home), rows) if home else set()
                _fill_merged(cells, rows)
                part = sheet_of(rows, sheet.name, marked=bold | _table_headers(package, home))
            remarks = package.words_around(home, comments=True)
            parts.append(part._replace(text="\n".join([part.text, *[""] * bool(remarks), *remarks])))
    return parts


def _rows(sheet: CalamineSheet, allowance: Allowance) -> list[Row]:
    if sheet.start is None:
        return []
    margin = [""] * sheet.start[1]
    return allowance.rows(
        [*margin, *map(_text, row)] if row.count("") < len(row) else [] for row in sheet.iter_rows()
    )


def _fill_merged(sheet: CalamineSheet, rows: list[Row]) -> None:
    """A cell that is merged down several rows belongs to each of them."""
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in filter(None, rows[top + 1 : bottom + 1]):
            row += [""] * (column + 1 - len(row))
            row[column] = "".join(rows[top][column : column + 1])


def _table_headers(package: Package, home: str) -> set[int]:
    """The first row of each range that was formatted as a table."""
    tables = (package.xml(part) for kind, part in package.related(home).values() if kind == "table")
    tops = (re.search(r"\d+", table.get("ref", "")) for table in tables if table.get("headerRowCount") != "0")
    return {int(top[0]) - 1 for top in tops if top}


def _text(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return plain_number(value)
        case datetime() if value.time() == time():
            return str(value.date())
    return str(value)
