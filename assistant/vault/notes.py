"""A note, and reading one from its file."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.text.decoding import other_readings, recognise
from assistant.text.lines import plain_ends, split_lines
from assistant.vault.chunks import Chunk, chunks_of
from assistant.vault.files import digest_of, read_bytes
from assistant.vault.formats import Format
from assistant.vault.markdown.blobs import without_blobs
from assistant.vault.markdown.header import Header
from assistant.vault.markdown.inline import Link
from assistant.vault.markdown.scan import Scan
from assistant.vault.names import BY_MODEL, clean_name, format_of, is_note
from assistant.vault.properties import aliases_of, date_of, is_private, properties_of, tags_of

_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|heic|tiff?|mp[34]|m4a|wav|ogg|flac|mov|webm|mkv"
    r"|canvas|base|csv|zip|docx?|xlsx?|pptx?)$",
    re.IGNORECASE,
)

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

    @property
    def lines(self) -> Sequence[str]:
        """One for each line of the file, with embedded images and drawing data taken out."""
        return self.scan.lines

    @property
    def links(self) -> list[Link]:
        """Those that may lead to another note."""
        return [
            link for link in self.scan.links if not _ATTACHMENT.search(link.target) or is_note(link.target)
        ]


def read_note(root: Path, path: str) -> Note:
    data = read_bytes(root, path)
    if kind := format_of(path):
        return _converted(path, kind, kind.read(data), digest_of(data))
    try:
        decoded = recognise(data)
    except UnicodeError:
        raise Unreadable(t("vault.binary")) from None
    note = parse_note(path, decoded.readable, digest_of(data))
    if decoded.encoding == "utf-8" and not decoded.damaged:
        return note
    warning = t(
        "vault.damaged" if decoded.damaged else "vault.encoding", path=path, encoding=decoded.encoding
    )
    # A wrong guess at the encoding garbles 私密, and must not make the note public.
    private = note.private or any(map(marks_private, other_readings(data, decoded)))
    return replace(note, private=private, warnings=(warning, *note.warnings))


def parse_note(path: str, text: str, digest: str) -> Note:
    scan = Scan(without_blobs(plain_ends(text).removesuffix("\n") + "\n")[:-1].split("\n"))
    properties, title_line = properties_of(path, scan), scan.title_line
    titles = [", ".join(properties.get("title") or properties.get("标题", ()))]
    if title_line is not None:
        titles.append(scan.headings[title_line].text)
    date, faults = date_of(path, properties, scan.lines)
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
        chunks=tuple(chunks_of(scan, title_line)) or (Chunk("", 1, 1, ""),),
        warnings=tuple(
            t("vault.warning", path=path, line=fault.line, reason=fault.reason)
            for fault in (scan.header.fault, *faults)
            if fault
        ),
        digest=digest,
    )


def marks_private(text: str) -> bool:
    """What `parse_note` would say, without the cost of cutting passages."""
    return is_private(Scan(split_lines(text)))


def _converted(path: str, kind: Format, parts: list[str], digest: str) -> Note:
    lines: list[str] = []
    chunks: list[Chunk] = []
    for number, text in enumerate(parts, 1):
        own, offset = split_lines(text), len(lines)
        for chunk in chunks_of(Scan(own, Header(), kind.is_markdown), title_line=None):
            start, end = chunk.start_line + offset, chunk.end_line + offset
            page = number if kind.has_pages else None
            chunks.append(replace(chunk, start_line=start, end_line=end, page=page))
        lines += own
    blank = [number for number, text in enumerate(parts, 1) if kind.has_pages and not text]
    return Note(
        path=path,
        # A file's own title is too often "Microsoft Word - Document1".
        title=clean_name(path),
        aliases=(),
        tags=(),
        properties={},
        date=date_of(path, {}, ())[0],
        private=False,
        scan=Scan(lines, Header(), kind.is_markdown),
        chunks=tuple(chunks) or (Chunk("", 1, 1, ""),),
        warnings=(t("vault.pdf_blank", path=path, count=len(blank), first=blank[0]),) if blank else (),
        digest=digest,
    )


def _is_title(text: str) -> bool:
    """A template's placeholder is not, nor is the heading that Excalidraw gives every drawing."""
    return bool(text) and not text.startswith(("{{", "<%")) and text not in _EXCALIDRAW_HEADINGS
