"""A file that is not Markdown, in the reader: page by page, slide by slide, card by card or row by row."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import dialect
from assistant.ui.pages.notes.rendering import Renderer
from assistant.workspace import Note, Sheet, format_of, one_line

_PAGES_A_PART = 10
_ROWS_A_PART = 200
_LONGEST_CELL = 2000


class Stretch(NamedTuple):
    """As much as is shown at a time."""

    first_line: int
    # From the line to point out to HTML.
    html: Callable[[int], str]


def stretches_of(note: Note, renderer: Renderer) -> list[Stretch]:
    """Empty for a file that is shown as a Markdown note is."""
    if not (kind := format_of(note.path)) or (kind.is_markdown and not kind.unit):
        return []
    if kind.unit == "row":
        return list(_sheets(note))
    groups = (list(chunks) for _, chunks in groupby(note.chunks, lambda chunk: chunk.page))
    pages = [(chunks[0].page, range(chunks[0].start_line, chunks[-1].end_line + 1)) for chunks in groups]

    def html(own: list[tuple[int | None, range]], target: int) -> str:
        shown = ""
        for number, lines in own:
            name = (
                t(f"places.{kind.unit}", number=number).capitalize() if number else t("notes_page.in_picture")
            )
            label = tag("div", "section" + " fn-target" * (target in lines), name)
            if kind.is_markdown:
                parts = dialect.parts_of(note, range(lines.start - 1, lines.stop - 1))
                shown += f'<div class="fn-part">{label}{"".join(map(renderer.part, parts))}</div>'
            else:
                text = html_text("\n".join(note.lines[lines.start - 1 : lines.stop - 1]))
                shown += f'<div class="fn-pdf-page">{label}{text}</div>'
        return shown

    return [
        Stretch(pages[at][1].start, partial(html, pages[at : at + _PAGES_A_PART]))
        for at in range(0, len(pages), _PAGES_A_PART)
    ]


def _sheets(note: Note) -> Iterator[Stretch]:
    for sheet, own in groupby(note.chunks, lambda chunk: chunk.sheet):
        chunks = list(own)
        filled = [n for n in range(chunks[0].start_line, chunks[-1].end_line + 1) if note.lines[n - 1]]
        for at in range(0, len(filled), _ROWS_A_PART):
            yield Stretch(filled[at], partial(_rows, note, sheet, filled[at : at + _ROWS_A_PART]))


def _rows(note: Note, sheet: Sheet | None, lines: list[int], target: int) -> str:
    """Each with the number that its own program shows, under the header of its table."""
    scan, (name, above) = note.scan, sheet or ("", 0)

    def row(line: int, cell: str) -> str:
        mark = '<span class="fn-target"></span>' * (line == target)
        texts = (one_line(own.text, _LONGEST_CELL) for own in scan.cells(line - 1))
        cells = (f"<{cell}>{html_text(text)}</{cell}>" for text in texts)
        return f'<tr><td class="fn-meta">{mark}{line - above}</td>{"".join(cells)}</tr>'

    html = tag("div", "section", name) if name else ""
    for table, own in groupby(
        lines, lambda n: next((own for own in scan.tables if n - 1 in own.lines), None)
    ):
        if table is None:
            html += "".join(
                tag("div", "paragraph" + " fn-target" * (n == target), note.lines[n - 1]) for n in own
            )
            continue
        head = row(table.lines.start + 1, "th") if table.rows != table.lines else ""
        body = "".join(row(line, "td") for line in own if line - 1 in table.rows)
        html += (
            f'<div class="fn-table fn-sheet" tabindex="0"><table><thead>{head}</thead>{body}</table></div>'
        )
    return html
