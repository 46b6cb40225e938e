"""Each slide of a PowerPoint file, with its speaker's notes and its comments."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from assistant.vault.formats import Part
from assistant.vault.formats.package import Package
from assistant.vault.formats.sheets import row_line

MAX_MARKUP_MB = 100


def read(data: bytes) -> list[Part]:
    package = Package(data, MAX_MARKUP_MB)
    deck = Presentation(io.BytesIO(data))
    # The library renames the parts as soon as it is asked for the slides.
    names = {
        rel.target_part: rel.target_part.partname for rel in deck.part.rels.values() if not rel.is_external
    }
    return [_slide(slide, package, names[slide.part].lstrip("/")) for slide in deck.slides]


def _slide(slide: Any, package: Package, name: str) -> Part:
    try:
        title = slide.shapes.title
        blocks = [f"## {' '.join(title.text.split())}"] if title is not None and title.text.strip() else []
        blocks += _blocks(shape for shape in slide.shapes if shape != title)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        remarks = [*(notes.text.splitlines() if notes else ())]
        blocks += [*package.words_around(name, comments=True), *(f"> {line}" for line in remarks if line)]
    except Exception:  # A damaged slide raises nearly any type.
        return Part("", is_damaged=True)
    return Part("\n\n".join(filter(None, blocks)))


def _blocks(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _blocks(shape.shapes)
        elif getattr(shape, "has_table", False):
            rows = [[cell.text for cell in row.cells] for row in shape.table.rows]
            yield "\n".join(map(row_line, [*rows[:1], ["---"] * len(shape.table.columns), *rows[1:]]))
        elif shape.has_text_frame:
            lines = [(own.level, " ".join(own.text.split())) for own in shape.text_frame.paragraphs]
            lines = [line for line in lines if line[1]]
            yield "\n".join(f"{'  ' * level}- " * (len(lines) > 1) + text for level, text in lines)
