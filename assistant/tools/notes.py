"""Tools that read the notes."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from assistant.llm.tokens import estimate_tokens
from assistant.search.filters import Filters, make_filters
from assistant.search.results import Hit, NoteSummary
from assistant.tools.context import ToolContext
from assistant.tools.formatting import PASSAGE_OVERHEAD, one_line
from assistant.tools.sources import Source
from assistant.tools.tool import Result, ToolError, tool
from assistant.vault.read import read_note
from assistant.vault.records import Chunk, Note

_MOST_PASSAGES = 20
_NEAR_MISSES = 3
_MOST_LISTED = 200
_MOST_RELATED = 30
_TAGS_SHOWN = 30
_TIES = {
    "link": "It links to",
    "backlink": "Linked from",
    "mention": "It mentions",
    "mentioned_by": "Mentioned in",
    "similar": "Similar in meaning",
}

Filename = Annotated[str, "The note's path or title"]
Since = Annotated[str, "First day, YYYY-MM-DD"]
Until = Annotated[str, "Last day"]
Property = Annotated[str, "name or name=value"]
Count = Annotated[int, Field(ge=1)]


@tool(timeout=60)
def search_notes(
    context: ToolContext,
    query: Annotated[str, "Key words or a short question"],
    top_k: Count = 5,
    tag: str = "",
    folder: str = "",
    property: Property = "",
    since: Since = "",
    until: Until = "",
) -> Result:
    """Search the user's notes by words and meaning. Use it first. Returns numbered passages.
    Set a filter only when the user asks for it."""
    filters = _filters(context, tag, folder, property, since, until)
    found = context.index.search(query, min(top_k, _MOST_PASSAGES), filters)
    passages = tuple(map(hit_source, found.hits))
    caveats = "\n".join(found.notices)
    languages = ", ".join(context.index.languages()) or "none"
    if found.relevant:
        text = f"{len(passages)} passages, best first. (Languages of the notes: {languages}.)"
        return Result(text, passages, caveats, notices=found.notices)
    scope = " within these filters" if filters.narrows else ""
    text = f"The notes have nothing relevant to this query{scope}. Languages of the notes: {languages}." + (
        " The nearest passages follow, and are probably off topic." if passages else ""
    )
    return Result(text, passages[:_NEAR_MISSES], caveats, status="empty", notices=found.notices)


@tool()
def read_full_note(context: ToolContext, filename: Filename, page: Count = 1) -> Result:
    """Read one note from the top, as numbered passages. A long note comes in pages."""
    note = open_note(context, filename)
    pages = _pages(note.chunks, context.result_tokens - 100)
    if page > len(pages):
        raise ToolError(f"{note.path} ends at page {len(pages)}.")
    dated = context.index.notes(Filters(paths=(note.path,))).notes
    date = dated[0].date.isoformat() if dated else ""
    passages = tuple(
        Source(
            **{name: getattr(chunk, name) for name in ("text", "heading", "start_line", "end_line", "page")},
            title=note.title,
            path=note.path,
            date=date,
            digest=note.digest,
        )
        for chunk in pages[page - 1]
    )
    more = f"The note goes on: ask for page {page + 1}." if page < len(pages) else "End of the note."
    return Result(f"{one_line(note.path)}, page {page} of {len(pages)}.", passages, more)


@tool()
def list_notes(
    context: ToolContext,
    tag: str = "",
    folder: str = "",
    property: Property = "",
    since: Since = "",
    until: Until = "",
    untagged: bool = False,
    limit: Count = 20,
    offset: Annotated[int, Field(ge=0)] = 0,
) -> Result:
    """List and count notes, newest first, with dates and tags. For "what did I write last week" or
    "how many notes". Also shows the tags in use."""
    filters = replace(_filters(context, tag, folder, property, since, until), untagged=untagged)
    page = context.index.notes(filters, min(limit, _MOST_LISTED), min(offset, 2**31))
    tags = list(context.index.tags(context.visible).items())[:_TAGS_SHOWN]
    in_use = one_line(", ".join(f"{name} ({count})" for name, count in tags), 600) or "none"
    notes = _fitting(page.notes, context.result_tokens - estimate_tokens(in_use) - 100)
    if not notes:
        return Result(f"0 of {page.total} matching notes.\nTags in use: {in_use}", status="empty")
    lines = [f"{len(notes)} of {page.total} matching notes:", *map(_line, notes)]
    if (seen := offset + len(notes)) < page.total:
        lines.append(f"For more, set offset to {seen}.")
    return Result("\n".join([*lines, f"Tags in use: {in_use}"]), notes=tuple(note.path for note in notes))


@tool()
def related_notes(context: ToolContext, filename: Filename) -> Result:
    """Notes that one note links to or mentions, that refer back to it, or that are similar. Use it when
    an answer spans notes."""
    note = open_note(context, filename)
    related = context.index.related(note.path, context.visible)
    lines, paths = [], [note.path]
    for how, title in _TIES.items():
        group = [other.note for other in related if other.how == how]
        if shown := _fitting(tuple(group[:_MOST_RELATED]), context.result_tokens // len(_TIES)):
            lines += [f"{title} ({len(shown)} of {len(group)}):", *map(_line, shown)]
            paths += [other.path for other in shown]
    if not lines:
        return Result(f"No note is related to {one_line(note.path)}.", status="empty", notes=(note.path,))
    return Result("\n".join([f"Related to {one_line(note.path)}.", *lines]), notes=tuple(paths))


def open_note(context: ToolContext, filename: str) -> Note:
    """Only a note that the index knows and the reader may see. A hidden one looks like a missing one."""
    paths = tuple(context.index.resolver().find(filename)[:_MOST_LISTED])
    matches = context.index.notes(replace(context.visible, paths=paths), 10).notes if paths else ()
    if len(matches) > 1:
        raise ToolError(f"Several notes match. Give one path: {'; '.join(one_line(n.path) for n in matches)}")
    if not matches:
        raise ToolError(f"No note is called {one_line(filename)!r}. Find its path with search_notes.")
    return read_note(context.index.root, matches[0].path)


def hit_source(hit: Hit) -> Source:
    names = ("title", "text", "path", "heading", "start_line", "end_line", "page", "digest")
    return Source(**{name: getattr(hit, name) for name in names}, date=hit.date.isoformat())


def _filters(context: ToolContext, tag: str, folder: str, prop: str, since: str, until: str) -> Filters:
    asked = make_filters(tuple(tag.split(",")), folder or None, (prop,), since, until)
    return replace(asked, public=context.visible.public, private_folders=context.visible.private_folders)


def _pages(chunks: tuple[Chunk, ...], budget: int) -> list[list[Chunk]]:
    pages: list[list[Chunk]] = []
    left = 0
    for chunk in chunks:
        cost = estimate_tokens(chunk.text + chunk.heading) + PASSAGE_OVERHEAD * 2
        if cost > left:
            pages.append([])
            left = budget
        pages[-1].append(chunk)
        left -= cost
    return pages


def _line(note: NoteSummary) -> str:
    title = "" if note.path.rpartition("/")[2].startswith(f"{note.title}.") else f" | {note.title}"
    tags = " ".join(f"#{tag}" for tag in note.tags[:8])
    return "- " + one_line(f"{note.path}{title} | {note.date}{' | ' if tags else ''}{tags}", 500)


def _fitting(notes: tuple[NoteSummary, ...], budget: int) -> tuple[NoteSummary, ...]:
    for count, note in enumerate(notes):
        budget -= estimate_tokens(_line(note)) + 1
        if budget < 0:
            return notes[: max(count, 1)]
    return notes
