"""Tools that read the notes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from assistant.claims.citations import Source
from assistant.llm.tokens import clip, estimate_tokens
from assistant.privacy.view import View
from assistant.search.filters import Filters, make_filters
from assistant.search.results import Hit, NoteSummary, Tie
from assistant.text.lines import one_line
from assistant.text.terms import folder_key
from assistant.tools.tool import PASSAGE_OVERHEAD, Budget, Result, ToolError, tool
from assistant.vault.chunks import Chunk
from assistant.vault.notes import Note

_MOST_PASSAGES = 20
_NEAR_MISSES = 3
_LISTED = 20
_MOST_LISTED = 200
_OPENING_TOKENS = 40
_MOST_RELATED = 30
_NAMES_SHOWN = 30
_WORDS_ONLY = (
    "Search by meaning is off or limited, so use the words and the language that the note would use."
)
_TIES: dict[Tie, str] = {
    "link": "It links to",
    "backlink": "Linked from",
    "mention": "It mentions",
    "mentioned_by": "Mentioned in",
    "similar": "Similar in meaning",
}

Filename = Annotated[str, "The note's path or title"]
Since = Annotated[str, "First day, YYYY-MM-DD"]
Until = Annotated[str, "Last day"]
Property = Annotated[str, "Like status=open or rating>=7; join with ;"]
Count = Annotated[int, Field(ge=1)]


@tool(timeout=60, mcp=True)
def search_notes(
    view: View,
    scope: Filters,
    /,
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
    filters = _filters(view, scope, tag, folder, property, since, until)
    found = view.search(query, min(top_k, _MOST_PASSAGES), filters, _NEAR_MISSES)
    passages = tuple(map(_hit_source, found.hits))
    caveats = _WORDS_ONLY if found.notices else ""
    languages = ", ".join(view.languages()) or "none"
    if passages and (found.relevant or filters.paths):
        text = f"{len(passages)} passages, best first. (Languages of the notes: {languages}.)"
        return Result(text, passages, caveats, notices=found.notices)
    within = " within these filters" if filters.narrows else ""
    text = f"The notes have nothing relevant to this query{within}. Languages of the notes: {languages}." + (
        " The nearest passages follow: use one only if it does answer." if passages else ""
    )
    return Result(text, passages, caveats, status="empty", notices=found.notices)


@tool(mcp=True)
def read_full_note(view: View, budget: Budget, /, filename: Filename, page: Count = 1) -> Result:
    """Read one note from the top, as numbered passages. A long note comes in pages."""
    note = open_note(view, filename)
    pages = _pages(note.chunks, budget - 100)
    if page > len(pages):
        raise ToolError(f"{note.path} ends at page {len(pages)}.")
    dated = view.notes(Filters(paths=(note.path,)), 1).notes
    date = _dated(dated[0]) if dated else ""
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


@tool(mcp=True)
def list_notes(
    view: View,
    scope: Filters,
    budget: Budget,
    /,
    tag: str = "",
    folder: str = "",
    property: Property = "",
    since: Since = "",
    until: Until = "",
    untagged: bool = False,
    limit: Count = 0,
    offset: Annotated[int, Field(ge=0)] = 0,
) -> Result:
    """List and count notes, newest first, with dates and tags. For "what did I write last week" or
    "how many notes". With no filter, also shows the folders, tags and properties in use."""
    filters = replace(_filters(view, scope, tag, folder, property, since, until), untagged=untagged)
    page = view.notes(
        filters, min(limit or (_MOST_LISTED if untagged else _LISTED), _MOST_LISTED), min(offset, 2**31)
    )
    paths = [note.path for note in page.notes]
    # To tag a note, the model has to know what it is about, and which tags there are.
    details = view.property_values(paths, [condition.name for condition in filters.properties])
    details = view.openings(paths) if untagged else details
    in_use = [] if filters.narrows else [_in_use(view, "folders")]
    if untagged or not filters.narrows or (tag and not paths):
        in_use.append(_in_use(view, "tags"))
    if not filters.narrows or (property and not paths):
        in_use.append(_in_use(view, "properties"))
    notes = _fitting(page.notes, budget - estimate_tokens(str(in_use)) - 100, details)
    lines = [f"{len(notes)} of {page.total} matching notes.", *notes]
    if notes and (seen := offset + len(notes)) < page.total:
        lines.append(f"For more, set offset to {seen}.")
    if (since or until) and any(note.date_from_file for note in page.notes):
        lines.append("A file time may only show when the note was copied or synced. Say so if it matters.")
    return Result("\n".join([*lines, *in_use]), status="ok" if notes else "empty")


@tool(mcp=True)
def related_notes(view: View, budget: Budget, /, filename: Filename) -> Result:
    """Notes that one note links to or mentions, that refer back to it, or that are similar. Use it when
    an answer spans notes."""
    note = open_note(view, filename)
    related = view.related(note.path, _MOST_RELATED)
    lines = []
    for how, title in _TIES.items():
        if group := related.get(how):
            shown = _fitting(group.notes, budget // len(_TIES), {})
            lines += [f"{title} ({len(shown)} of {group.total}):", *shown]
    if not lines:
        return Result(f"No note is related to {one_line(note.path)}.", status="empty")
    return Result("\n".join([f"Related to {one_line(note.path)}.", *lines]))


def open_note(view: View, filename: str) -> Note:
    return view.read(find_note(view, filename))


def find_note(view: View, filename: str) -> str:
    matches = view.find(filename)
    if len(matches) > 1:
        raise ToolError(f"Several notes match. Give one path: {'; '.join(map(one_line, matches))}")
    if not matches:
        raise ToolError(f"No note is called {one_line(filename)!r}. Find its path with search_notes.")
    return matches[0]


def _hit_source(hit: Hit) -> Source:
    names = ("title", "text", "path", "heading", "start_line", "end_line", "page", "digest")
    return Source(**{name: getattr(hit, name) for name in names}, date=_dated(hit))


def _dated(note: Hit | NoteSummary) -> str:
    return f"{note.date} (file time)" if note.date_from_file else note.date.isoformat()


def _in_use(
    view: View, kind: Literal["folders", "tags", "properties"], wanted: Callable[[str], bool] = bool
) -> str:
    counts = view.in_use(kind, _NAMES_SHOWN, wanted)
    names = (f"{name} ({count})" if count else name for name, count in counts.items())
    return f"{kind.capitalize()} in use: {one_line(', '.join(names), 600) or 'none'}"


def _filters(view: View, scope: Filters, tag: str, folder: str, prop: str, since: str, until: str) -> Filters:
    place = scope.folder or _find_folder(view, folder)
    asked = make_filters(tuple(tag.split(",")), place, tuple(prop.split(";")), since, until)
    return replace(asked, tags=asked.tags + scope.tags, paths=scope.paths)


def _find_folder(view: View, name: str) -> str | None:
    """People call a folder by its last name."""
    if not (key := folder_key(name)):
        return None
    matches = view.folders_named(lambda folder: f"/{folder_key(folder)}".endswith(f"/{key}"))
    if key in map(folder_key, matches):
        return name
    if len(matches) == 1:
        return matches[0]
    choices = _in_use(view, "folders", lambda folder: not matches or folder in matches)
    problem = "Several folders are" if matches else "No folder with notes is"
    raise ToolError(f"{problem} called {one_line(name)!r}. {choices}")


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


def _fitting(notes: Sequence[NoteSummary], budget: int, details: dict[str, str]) -> list[str]:
    """A line for each note, as far as the budget goes."""
    lines: list[str] = []
    for note in notes:
        title = "" if note.path.rpartition("/")[2].startswith(f"{note.title}.") else note.title
        tags = " ".join(f"#{tag}" for tag in note.tags[:8])
        detail = clip(details.get(note.path, ""), _OPENING_TOKENS).removesuffix(" (cut)")
        line = "- " + one_line(" | ".join(filter(None, [note.path, title, _dated(note), tags, detail])), 800)
        budget -= estimate_tokens(line) + 1
        if budget < 0 and lines:
            break
        lines.append(line)
    return lines
