"""Tools that find and list notes, and how a model names a note, a folder or a filter."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from assistant.claims.citations import Source
from assistant.claims.standing import line_sign
from assistant.llm.tokens import clip, estimate_tokens
from assistant.privacy.view import View
from assistant.search.filters import Filters, make_filters
from assistant.search.results import NoteSummary, dated, other_words
from assistant.search.tables.results import Place
from assistant.text.dates import with_weekday
from assistant.text.lines import one_line
from assistant.text.terms import folder_key
from assistant.tools.builtin.embeds import with_embeds
from assistant.tools.tool import Budget, Result, ToolError, tool
from assistant.vault.notes import Note

_MOST_PASSAGES = 20
_NEAR_MISSES = 3
_LISTED = 20
_MOST_LISTED = 200
_OPENING_TOKENS = 40
_WIDENED = 3
_NAMES_SHOWN = 30
_WORDS_ONLY = (
    "Search by meaning is off or limited, so use the words and the language that the note would use."
)
_NOT_SEARCHED = (
    "Files that can't be read, or are not read yet, were not searched: {kinds}."
    " If you find no answer, tell the user that it may be in them."
)

Since = Annotated[str, "YYYY-MM-DD"]
Property = Annotated[str, "Like status=open; rating>=7"]
Exclude = Annotated[str, "Folders or #tags"]
Offset = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]


@tool(timeout=60, mcp=True)
def search_notes(
    view: View,
    scope: Filters,
    /,
    query: str,
    top_k: Count = 5,
    tag: str = "",
    folder: str = "",
    exclude: Exclude = "",
    property: Property = "",
    since: Since = "",
    until: str = "",
    by_date: bool = False,
    one_per_note: bool = False,
) -> Result:
    """The best few passages of the user's notes, by words and meaning. Filter only when asked to."""
    filters = filters_for(view, scope, tag, folder, property, since, until, exclude)
    found = view.search(query, min(top_k, _MOST_PASSAGES), filters, _NEAR_MISSES, one_per_note, rerank=True)
    hits = view.widened(found.hits, _WIDENED)
    if by_date:
        hits.sort(key=lambda hit: (hit.date, hit.path, hit.start_line))
    passages = tuple(with_embeds(view, map(Source.of, hits), each=1))
    footer = [_WORDS_ONLY] * found.is_limited
    footer += (
        f"For {typed!r}, this also searched for: {', '.join(others)}."
        for typed, others in other_words(hits).items()
    )
    if found.not_searched:
        footer.append(_NOT_SEARCHED.format(kinds=found.not_searched))
    languages = f"Languages of the notes: {', '.join(view.languages()) or 'none'}."
    if hits and (found.relevant or filters.paths):
        notes, having = len({hit.path for hit in hits}), view.count_having(query, filters)
        text = f"The best {len(hits)} passages, from {notes} notes, {'oldest' if by_date else 'best'} first."
        if having > notes:
            text += f" There are more: {having} notes have these words. For all of them, use find_text."
        return Result(f"{text} ({languages})", passages, " ".join(footer), notices=found.notices)
    within = " within these filters" if filters.narrows else ""
    text = f"No passage matches{within}. {languages}"
    if hits:
        text = f"No clear match{within}, but that is only a guess: one of these may still answer. {languages}"
    return Result(text, passages, " ".join(footer), status="empty", notices=found.notices)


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
    until: str = "",
    untagged: bool = False,
    limit: Count = 0,
    offset: Offset = 0,
) -> Result:
    """List notes, newest first, with dates, tags and their total."""
    filters = replace(filters_for(view, scope, tag, folder, property, since, until), untagged=untagged)
    page = view.notes(
        view.without_templates(filters),
        min(limit or (_MOST_LISTED if untagged else _LISTED), _MOST_LISTED),
        min(offset, 2**31),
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
    notes = fitting_lines(page.notes, budget - estimate_tokens(str(in_use)) - 100, details)
    lines = [f"{len(notes)} of {page.total} matching notes.", *notes]
    if templates := view.notes(filters, 0).total - page.total:
        lines.append(f"Templates, not counted: {templates}.")
    if notes and (seen := offset + len(notes)) < page.total:
        lines.append(f"For more, set offset to {seen}.")
    if (since or until) and any(note.date_from_file for note in page.notes):
        lines.append("A file time may only show when the note was copied or synced. Say so if it matters.")
    return Result("\n".join([*lines, *in_use]), status="ok" if notes else "empty")


def open_note(view: View, filename: str) -> Note:
    return view.read(find_note(view, filename))


def find_note(view: View, filename: str) -> str:
    matches = view.find(filename)
    if len(matches) > 1:
        raise ToolError(f"Several notes match. Give one path: {'; '.join(map(one_line, matches))}")
    if not matches and (reason := view.why_unread(filename)):
        raise ToolError(f"{one_line(filename)!r} is in the folder, but its text is not at hand. {reason}")
    if not matches:
        raise ToolError(f"No note is called {one_line(filename)!r}. Find its path with search_notes.")
    return matches[0]


def row_sources(view: View, rows: Sequence[tuple[Place, str]], of_query: bool = False) -> tuple[Source, ...]:
    """Each text is a line of its note, or with `of_query` the values that a query made of that line."""
    sources = []
    for found, (given, text) in zip(view.entries(place for place, _ in rows), rows, strict=True):
        if found:
            (path, line, page, sheet), note = found
            source = Source(
                note.title, text, path=path, start_line=line, end_line=line, page=page, sheet=sheet
            )
            if of_query:
                own = note.text.split("\n")[given.line - 1 : given.line] if given.line else []
                source = replace(source, is_row=True, line_sign=sum(map(line_sign, own)))
            sources.append(replace(source, digest=note.digest, date="" if of_query else note.date or ""))
    return tuple(sources)


def _in_use(
    view: View, kind: Literal["folders", "tags", "properties"], wanted: Callable[[str], bool] = bool
) -> str:
    counts = view.in_use(kind, _NAMES_SHOWN, wanted)
    names = (f"{name} ({count})" if count else name for name, count in counts.items())
    return f"{kind.capitalize()} in use: {one_line(', '.join(names), 600) or 'none'}"


def filters_for(
    view: View,
    scope: Filters,
    tag: str,
    folder: str,
    prop: str = "",
    since: str = "",
    until: str = "",
    exclude: str = "",
) -> Filters:
    """The model's, within those that the user set."""
    paths = scope.paths
    if folder_key(folder) and not _folders_called(view, folder) and len(notes := view.find(folder)) == 1:
        folder, paths = "", tuple(notes) if not paths or notes[0] in paths else paths
    place = _find_folder(view, folder)
    if scope.folder and not f"{folder_key(place or '')}/".startswith(f"{folder_key(scope.folder)}/"):
        place = scope.folder
    asked = make_filters(_items(tag, ","), place, _items(prop, ";"), since, until)
    folders, tags = list[str](), list[str]()
    for name in filter(None, map(str.strip, _items(exclude, "[,;，；]"))):
        named = [] if name.startswith("#") else _folders_called(view, name)
        is_tag = view.notes(Filters(tags=(name,)), 0).total
        if not (named or is_tag):
            choices = f"{_in_use(view, 'folders')}\n{_in_use(view, 'tags')}"
            raise ToolError(f"No folder or tag is called {one_line(name)!r}. {choices}")
        folders += named
        tags += [name] * bool(is_tag)
    return replace(
        asked,
        hidden=scope.hidden.union(*(view.with_secret_in(own.name) for own in asked.properties if own.value)),
        tags=asked.tags + scope.tags,
        paths=paths,
        not_folders=tuple(folders),
        not_tags=tuple(tags),
    )


def _items(text: str, separator: str) -> list[str]:
    """A list that a model gave in place of a text arrives as JSON."""
    with suppress(ValueError):
        if text.startswith('["'):
            return list(map(str, json.loads(text)))
    return re.split(separator, text)


def _folders_called(view: View, name: str) -> list[str]:
    """People call a folder by its last name."""
    return view.folders_named(lambda folder: f"/{folder_key(folder)}".endswith(f"/{folder_key(name)}"))


def _find_folder(view: View, name: str) -> str | None:
    if not (key := folder_key(name)):
        return None
    matches = _folders_called(view, name)
    if key in map(folder_key, matches):
        return name
    if len(matches) == 1:
        return matches[0]
    choices = _in_use(view, "folders", lambda folder: not matches or folder in matches)
    problem = "Several folders are" if matches else "No folder with notes is"
    raise ToolError(f"{problem} called {one_line(name)!r}. {choices}")


def fitting_lines(notes: Sequence[NoteSummary], budget: int, details: dict[str, str]) -> list[str]:
    """A line for each note, as far as the budget goes."""
    lines: list[str] = []
    for note in notes:
        title = "" if note.path.rpartition("/")[2].startswith(f"{note.title}.") else note.title
        tags = " ".join(f"#{tag}" for tag in note.tags[:8])
        detail = clip(details.get(note.path, ""), _OPENING_TOKENS).removesuffix(" (cut)")
        line = "- " + one_line(
            " | ".join(filter(None, [note.path, title, with_weekday(dated(note)), tags, detail])), 800
        )
        budget -= estimate_tokens(line) + 1
        if budget < 0 and lines:
            break
        lines.append(line)
    return lines
