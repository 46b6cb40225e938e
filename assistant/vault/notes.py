"""A note, and reading one from its file."""

import datetime
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.text.decoding import other_readings, recognise
from assistant.text.lines import plain_ends, split_lines
from assistant.vault.chunks import Chunk, chunks_of
from assistant.vault.context import Context
from assistant.vault.dating import date_of, entry_dates, heading_days
from assistant.vault.files import digest_of, read_bytes
from assistant.vault.formats import Format, Grid, Sheet
from assistant.vault.markdown.blobs import without_blobs
from assistant.vault.markdown.header import Header
from assistant.vault.markdown.inline import Link
from assistant.vault.markdown.scan import Scan
from assistant.vault.names import BY_MODEL, clean_name, format_of
from assistant.vault.parts import parts_of
from assistant.vault.properties import aliases_of, is_private, properties_of, tags_of

_ALONE = Context()
# A template's line is no valid header or date until its app has filled this in, and needs no mending.
_BLANK = re.compile(r"{{|<%")
_TELLING = {"notion_gone": "vault.gone_from_notion", BY_MODEL: "vault.by_model"}
_EXCALIDRAW_HEADINGS = ("Excalidraw Data", "Text Elements")


@dataclass(frozen=True, slots=True)
class Note:
    path: str
    title: str
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    properties: dict[str, tuple[str, ...]]
    date: datetime.date | None
    private: bool
    scan: Scan = field(compare=False, repr=False)
    chunks: tuple[Chunk, ...]
    warnings: tuple[str, ...]
    digest: str
    # Of a note for a week, a month or a quarter.
    last_date: datetime.date | None = None
    # Scanned pages that are still to be read.
    waiting: int = 0

    @property
    def is_document(self) -> bool:
        """It comes from no notes app, so what looks like a link, a tag or a task in it is only text."""
        return (kind := format_of(self.path)) is not None and not kind.is_note

    @property
    def lines(self) -> Sequence[str]:
        """One for each line of the file, with embedded images and drawing data taken out."""
        return self.scan.lines

    @property
    def links(self) -> list[Link]:
        """To notes and to other files."""
        return [] if self.is_document else self.scan.links

    def chunk_at(self, line: int) -> Chunk:
        """The last that begins by this line."""
        return self.chunks[max(bisect_right(self.chunks, line, key=lambda chunk: chunk.start_line) - 1, 0)]


def read_note(root: Path, path: str, context: Context = _ALONE) -> Note:
    data = read_bytes(root, path)
    if kind := format_of(path):
        return _converted(path, kind, data, context)
    try:
        decoded = recognise(data)
    except UnicodeError:
        raise Unreadable(t("vault.binary")) from None
    note = parse_note(path, decoded.readable, digest_of(data), context)
    if not decoded.warning:
        return note
    warning = t("vault.about", path=path, reason=decoded.warning)
    # A wrong guess at the encoding garbles 私密, and must not make the note public.
    private = note.private or any(map(marks_private, other_readings(data, decoded)))
    return replace(note, private=private, warnings=(warning, *note.warnings))


def parse_note(path: str, text: str, digest: str, context: Context = _ALONE) -> Note:
    scan = Scan(without_blobs(plain_ends(text).removesuffix("\n") + "\n")[:-1].split("\n"), app=context.app)
    properties, title_line = properties_of(path, scan), scan.title_line
    titles = [", ".join(properties.get("title") or properties.get("标题", ()))]
    if title_line is not None:
        titles.append(scan.headings[title_line].text)
    date, last_date, faults = date_of(path, properties, scan.lines, context.is_day_first(path))
    days, unclear = heading_days(scan, context.is_day_first(path))
    title = next((" ".join(title.split()) for title in titles if _is_title(title)), "") or clean_name(path)
    return Note(
        path=path,
        # The title goes wherever a passage does: to the model, and into each citation.
        title=next((t(text, title=title) for name, text in _TELLING.items() if name in properties), title),
        aliases=aliases_of(properties) if properties else (),
        tags=tags_of(properties, scan),
        properties=properties,
        date=date,
        private=is_private(scan),
        scan=scan,
        chunks=tuple(chunks_of(scan, title_line, entry_dates(path, scan, days, date is not None)))
        or (Chunk("", 1, 1, ""),),
        warnings=tuple(
            t("vault.warning", path=path, line=fault.line, reason=fault.reason)
            for fault in (scan.header.fault, *faults, *unclear)
            if fault and not any(map(_BLANK.search, scan.lines[fault.line - 1 : fault.line]))
        ),
        digest=digest,
        last_date=last_date,
    )


def marks_private(text: str) -> bool:
    """What `parse_note` would say, without the cost of cutting passages."""
    return is_private(Scan(split_lines(text)))


def _converted(path: str, kind: Format, data: bytes, context: Context) -> Note:
    digest = digest_of(data)
    parts, warnings, waiting = parts_of(kind, data, context.transcripts.of(len(data), digest))
    lines, chunks, grids = list[str](), list[Chunk](), list[Grid]()
    for number, part in enumerate(parts, 1):
        own, above = split_lines(without_blobs(part.text)), len(lines)
        sheet = Sheet(part.name, above) if part.name else None
        for chunk in chunks_of(Scan(own, Header(), kind.is_markdown, grids=part.grids), title_line=None):
            chunks.append(
                Chunk(
                    " > ".join(filter(None, [part.name, chunk.heading])),
                    chunk.start_line + above,
                    chunk.end_line + above,
                    chunk.text,
                    number if kind.unit not in ("", "row") else None,
                    sheet,
                )
            )
        grids += (g._replace(lines=range(g.lines.start + above, g.lines.stop + above)) for g in part.grids)
        # An empty line keeps a table or a list from running on into the next part.
        lines += [*own, *[""] * (kind.is_markdown and number < len(parts))]
    dating = date_of(path, {}, (), context.is_day_first(path))
    note = Note(
        path=path,
        # A file's own title is too often "Microsoft Word - Document1".
        title=clean_name(path),
        aliases=(),
        tags=(),
        properties={},
        date=dating.first,
        private=False,
        scan=Scan(lines, Header(), kind.is_markdown, grids=grids),
        chunks=tuple(chunks) or (Chunk("", 1, 1, ""),),
        warnings=(),
        digest=digest,
        last_date=dating.last,
    )
    if kind.is_note:
        own_note = parse_note(path, "\n".join(lines), digest, context)
        is_marked = any(marks_private(part.text) for part in parts)
        note = replace(own_note, private=is_marked, chunks=note.chunks if kind.unit else own_note.chunks)
    said = (t("vault.about", path=path, reason=warning) for warning in warnings)
    return replace(note, warnings=(*said, *note.warnings), waiting=waiting)


def _is_title(text: str) -> bool:
    """A template's placeholder is not, nor is the heading that Excalidraw gives every drawing."""
    return bool(text) and not text.startswith(("{{", "<%")) and text not in _EXCALIDRAW_HEADINGS
