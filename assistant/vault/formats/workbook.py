"""Each sheet of an Excel file, with its comments and charts below it. A formula gives its last result."""

import io
from datetime import datetime, time

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from assistant.vault.formats import Part
from assistant.vault.formats.cells import Row
from assistant.vault.formats.package import Package
from assistant.vault.formats.sheets import Allowance, sheet_of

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
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        for sheet in book.sheets_metadata:
            try:
                rows = (
                    _rows(book.get_sheet_by_name(sheet.name), allowance)
                    if sheet.typ == SheetTypeEnum.WorkSheet
                    else []
                )
            except CalamineError:
                parts.append(Part("", sheet.name, is_damaged=True))
                continue
            part = sheet_of(rows, sheet.name)
            remarks = package.words_around(homes.get(sheet.name, ""), comments=True)
            parts.append(part._replace(text="\n".join([part.text, *[""] * bool(remarks), *remarks])))
    return parts


def _rows(sheet: CalamineSheet, allowance: Allowance) -> list[Row]:
    """A cell that is merged down several rows belongs to each of them."""
    if sheet.start is None:
        return []
    margin = [""] * sheet.start[1]
    rows = allowance.rows(
        [*margin, *map(_text, row)] if row.count("") < len(row) else [] for row in sheet.iter_rows()
    )
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in filter(None, rows[top + 1 : bottom + 1]):
            row += [""] * (column + 1 - len(row))
            row[column] = "".join(rows[top][column : column + 1])
    return rows


def _text(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():  # As many digits as Excel keeps, so that 0.1 + 0.2 is 0.3.
            return str(int(value)) if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
        case datetime() if value.time() == time():
            return str(value.date())
    return str(value)
