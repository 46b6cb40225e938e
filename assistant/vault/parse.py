"""From a note's text to its record."""

from assistant.texts import t
from assistant.vault.blobs import without_blobs
from assistant.vault.chunks import chunk_lines
from assistant.vault.header import parse_header
from assistant.vault.inline import links_in, tags_in
from assistant.vault.names import clean_name, is_from_notion
from assistant.vault.outline import Outline, outline_of
from assistant.vault.properties import aliases_of, date_of, is_private, notion_properties, tags_of
from assistant.vault.records import Chunk, Note

_EXCALIDRAW_HEADINGS = ("Excalidraw Data", "Text Elements")


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them. `str.splitlines` would also split at form feeds and U+2028."""
    return _with_plain_line_ends(text)[:-1].split("\n")


def parse_note(path: str, text: str, digest: str) -> Note:
    lines = without_blobs(_with_plain_line_ends(text))[:-1].split("\n")
    header = parse_header(lines)
    outline = outline_of(lines, header.end)
    title_line = _title_line(lines, header.end, outline)
    properties = header.properties
    if title_line == 0 and is_from_notion(path):
        properties = notion_properties(lines)
    titles = [", ".join(properties.get("title") or properties.get("标题", ()))]
    if title_line is not None:
        titles.append(outline.headings[title_line].text)
    date, faults = date_of(path, properties, lines)
    values = [value for values in properties.values() for value in values]
    title = next((" ".join(title.split()) for title in titles if _is_title(title)), "") or clean_name(path)
    return Note(
        path=path,
        # The title goes wherever a passage does: to the model, and into each citation.
        title=t("vault.gone_from_notion", title=title) if "notion_gone" in properties else title,
        aliases=aliases_of(properties) if properties else (),
        tags=tags_of(properties, tags_in(outline.prose)),
        properties=properties,
        date=date,
        private=is_private(header, lines, outline.prose),
        lines=tuple(lines),
        chunks=tuple(chunk_lines(lines, outline, header.end, title_line)) or (Chunk("", 1, 1, ""),),
        links=links_in("\n".join([*values, outline.prose])),
        warnings=tuple(
            t("vault.warning", path=path, line=fault.line, reason=fault.reason)
            for fault in (header.fault, *faults)
            if fault
        ),
        digest=digest,
    )


def marks_private(text: str) -> bool:
    """What `parse_note` would say, without the cost of cutting passages."""
    lines = split_lines(text)
    header = parse_header(lines)
    return is_private(header, lines, outline_of(lines, header.end).prose)


def _with_plain_line_ends(text: str) -> str:
    """Every line ends in a line feed, the last one too."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"


def _title_line(lines: list[str], body: int, outline: Outline) -> int | None:
    """Where the H1 is, if the text opens with one. In an outline, `- # Name` heads one block only."""
    first = next((index for index in range(body, len(lines)) if lines[index].strip()), -1)
    heading = outline.headings.get(first)
    return first if heading and heading.level == 1 and not lines[first].lstrip().startswith("-") else None


def _is_title(text: str) -> bool:
    """A template's placeholder is not, nor is the heading that Excalidraw gives every drawing."""
    return bool(text) and not text.startswith(("{{", "<%")) and text not in _EXCALIDRAW_HEADINGS
