"""A note's passages, each followed by what it embeds: notes, sections, blocks and Obsidian's Bases."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from assistant.claims.citations import Source
from assistant.errors import Unreadable
from assistant.privacy.view import View
from assistant.search.filters import Filters
from assistant.search.results import dated
from assistant.text.code import without_spans
from assistant.vault.markdown.inline import Link, split_target, without_bookkeeping
from assistant.vault.names import is_markdown, is_picture
from assistant.vault.notes import Note

_DEEPEST = 3
_MOST_EMBEDS = 50
_LONGEST_BASE = 4000
_EMBED = re.compile(
    r"(?:!|\{\{embed +)\[\[(?P<wiki>[^\[\]\n]+)\]\]|!\[[^\[\]\n]*\]\(<?(?P<plain>[^()<>\n]+)>?\)"
    r"|\(\((?P<block>[0-9a-f-]{36})\)\)"
)


def passages_of(view: View, note: Note, lines: range | None = None) -> Iterator[Source]:
    """Of the whole note, or cut to these lines, which count from 0."""
    date = "".join(map(dated, view.notes(Filters(paths=(note.path,)), 1).notes))
    whole = Source(note.title, "", path=note.path, date=date, digest=note.digest)
    for chunk in note.chunks:
        first, last, text = chunk.start_line, chunk.end_line, without_bookkeeping(chunk.text)
        if lines is not None:
            first, last = max(first, lines.start + 1), min(last, lines.stop)
            text = "\n".join(text.split("\n")[first - chunk.start_line : last - chunk.start_line + 1])
        if lines is None or (first <= last and text.strip()):
            yield replace(
                whole,
                text=text,
                heading=chunk.heading,
                start_line=first,
                end_line=last,
                page=chunk.page,
                sheet=chunk.sheet,
                date=str(chunk.day or date),
            )


def with_embeds(view: View, passages: Iterable[Source], each: int | None = None) -> Iterator[Source]:
    """An embedded passage is cited to its own note. Of each embed, only the first `each` are taken."""
    seen: set[tuple[str, str]] = set()
    notes: dict[str, Note] = {}

    def read(path: str) -> Note:
        return notes.get(path) or notes.setdefault(path, view.read(path))

    def expanded(passage: Source, depth: int) -> Iterator[Source]:
        yield passage
        if not (passage.path and passage.start_line and depth < _DEEPEST and _EMBED.search(passage.text)):
            return
        for line, text in enumerate(without_spans(passage.text).split("\n"), passage.start_line):
            for embed in _EMBED.finditer(text):
                with suppress(Unreadable):
                    if len(seen) < _MOST_EMBEDS and line - 1 not in read(passage.path).scan.code:
                        for inner in embedded(replace(passage, start_line=line, end_line=line), embed)[:each]:
                            yield from expanded(inner, depth + 1)

    def embedded(line: Source, embed: re.Match[str]) -> list[Source]:
        assert line.path
        if embed["block"]:
            path, spot = view.block_home(embed["block"]), f"^{embed['block']}"
        else:
            target, spot = split_target(
                (embed["wiki"] or embed["plain"]).partition("|")[0].removesuffix("\\")
            )
            if target.lower().endswith(".base"):
                if (target, "") in seen or not (definition := view.base(line.path, target)):
                    return []
                seen.add((target, ""))
                text = f"{embed[0]} is this Obsidian Base. Get its rows with query_notes.\n{definition}"
                return [replace(line, text=text[:_LONGEST_BASE])]
            path = view.resolve(line.path, Link(target, wiki=bool(embed["wiki"]))) if target else line.path
        if not (path and (is_markdown(path) or is_picture(path))) or (path, spot) in seen:
            return []
        seen.add((path, spot))
        note = read(path)
        lines = note.scan.lines_at(spot) if spot else range(note.scan.header.end, len(note.lines))
        inner = passages_of(view, note, lines) if lines else ()
        return [replace(passage, embedded_in=line.path) for passage in inner]

    for passage in passages:
        seen.add((passage.path or "", ""))
        yield from expanded(passage, 0)
