"""Tools that go through all the notes. The total is the first source, and each row with a line is one too."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from assistant.claims.citations import Source
from assistant.claims.stale import Notes
from assistant.llm.tokens import estimate_tokens
from assistant.locales import t
from assistant.privacy.view import View
from assistant.search.filters import Filters, make_filters
from assistant.search.tables import reports
from assistant.search.tables.results import Match, Place, Table, Task, Value
from assistant.search.tables.sql import query
from assistant.text.lines import one_line, part_around
from assistant.tools.builtin.notes import Exclude, Offset, filters_for, row_sources
from assistant.tools.tool import Budget, Result, tool

# So many rows are kept with the total, for the user. The model gets as many of the first as fit.
_KEPT = 1000
_MOST_ROWS = 150
_FEW_BEHIND, _SAMPLE_BEHIND = 30, 8
_FOLDERS_NAMED = 10
_LONG_NUMBER = re.compile(r"[+( ]*0*[1-9](?:[ ().-]*\d){6,}")
_LONGEST_VALUE = 300
_GUIDE = """\
Rows join on path. Dates are YYYY-MM-DD, and day(text) reads any other spelling. A note with no date of its \
own has only `modified`. properties has a row for each list item; its value is as typed, as in [[Ann]], and \
`number` is set if that is an amount. Tags have no #; match children with LIKE 'tag/%'. links.resolved is \
NULL if the link is broken, or leads to a note that is kept from you. Templates are in no table."""


@tool(timeout=120, mcp=True)
def find_text(
    view: View,
    scope: Filters,
    /,
    pattern: str,
    regex: bool = False,
    tag: str = "",
    folder: Annotated[str, "Or one note"] = "",
    exclude: Exclude = "",
    offset: Offset = 0,
) -> Result:
    """Every line with this exact text, in any letter case, and their total."""
    filters = filters_for(view, scope, tag, folder, exclude=exclude)
    found = view.grep(pattern, regex, filters)
    kept = found.matches[:_KEPT]
    rows: list[list[Value]] = [[match.path, match.line, _around(match)] for match in kept]
    table = Table(["path", "line", "text"], rows, found.total, [Place(*match[:2]) for match in kept])
    text = f"{found.total} lines in {found.notes} notes match{_within(filters)}."
    text += _by_folder({match.path for match in found.matches}, "Notes")
    total = Source(
        t("tables.title_grep", pattern=one_line(pattern, 60)),
        text,
        query=pattern,
        table=table,
        asked_as="regex" if regex else "text",
    )
    hint = "" if found.total else "Try a shorter text, or a regex that allows other spacing or spelling."
    # People space a phone number in many ways, and may add a country's code.
    if not regex and _LONG_NUMBER.fullmatch(pattern):
        loose = r"\W{0,3}".join(re.sub(r"\D", "", pattern).lstrip("0")[-9:])
        if (more := view.grep(loose, True, filters).total - found.total) > 0:
            hint = f"Not all: {more} more lines have these digits, spaced otherwise. Use the regex {loose}"
    shown = found.matches[offset : offset + _MOST_ROWS]

    def cut(count: int) -> str:
        rest = f" For the rest, set offset to {offset + count}." * (offset + count < found.total)
        return (
            f"Cut: only {count} of the {found.total} lines are listed.{rest}" if count < found.total else ""
        )

    return Result(
        "",
        (total,),
        hint,
        "ok" if found.total else "empty",
        rows=row_sources(view, [(Place(*match[:2]), _around(match)) for match in shown]),
        cut=cut,
    )


@tool(timeout=120, mcp=True)
def query_notes(view: View, scope: Filters, budget: Budget, /, sql: str = "") -> Result:
    """Count, sum or list over all notes in SQLite: notes(path,title,folder,kind,date,modified,words),
    and with (path,line): properties(name,value,number), tags(tag), links(target,resolved),
    tasks(text,status open|done|cancelled,due,scheduled,done,priority,heading), headings(level,text),
    table_rows(heading,cells JSON; number(cells->>'km')). With no sql: this folder's properties, tags and
    columns, with typical values."""
    if not sql.strip():
        return _overview(view, scope, budget)
    table = view.go_through(scope, partial(query, sql=sql, keep=_KEPT, traced=True))
    more = "For the rest, add LIMIT and OFFSET, or count with GROUP BY."
    return _listed(
        view, Source(t("tables.title_query"), "", query=sql, table=table, asked_as="sql"), scope, budget, more
    )


@tool(timeout=120, mcp=True)
def tasks(
    view: View,
    scope: Filters,
    budget: Budget,
    /,
    status: Literal["open", "done", "cancelled", "all"] = "open",
    due_until: Annotated[str, "Only those due by this day, YYYY-MM-DD"] = "",
    tag: str = "",
    folder: str = "",
) -> Result:
    """The user's tasks, the earliest due first, and their total."""
    filters = filters_for(view, scope, tag, folder)
    found = view.go_through(filters, partial(reports.tasks, status=status, due_until=due_until or None))
    kept, columns = found.tasks[:_KEPT], list(Task._fields)
    places: list[Place | None] = [Place(task.path, task.line) for task in kept]
    table = Table(columns, list(map(list, kept)), len(found.tasks), places, None, found.notices)
    last = make_filters(until=due_until).until
    terms = [f"status = '{status}'"] * (status != "all") + [f"due <= '{last}'"] * bool(last)
    sql = "SELECT * FROM tasks" + f" WHERE {' AND '.join(terms)}" * bool(terms)
    total = Source(t("tables.title_tasks"), "", query=sql, table=table, asked_as="tasks")
    return _listed(view, total, filters, budget, "For the rest, use query_notes.")


@tool(timeout=120, mcp=True, listed_for=re.compile("health|stale|健康|过时", re.IGNORECASE))
def health(
    view: View,
    scope: Filters,
    budget: Budget,
    /,
    only: Literal["all", "stale overview", "duplicate", "empty", "broken link", "orphan"] = "all",
) -> Result:
    """Stale overviews, broken links, duplicates, empty notes, and unlinked notes, with their totals."""
    found = view.go_through(scope, reports.health)
    within = None
    if scope.narrows:
        within = view.go_through(scope, lambda copy: sorted(copy.entries))
        unlinked = set(found.orphans)  # A link from outside counts too.
        orphans = view.go_through(Filters(), lambda whole: sorted(unlinked & {*reports.orphans(whole)}))
        found = replace(found, orphans=orphans)
    stale = [own for own in view.inspect(Notes).stale() if within is None or own.path in within]
    view.tell_of(path for own in stale for path in (own.path, *(source.path for source in own.sources)))
    kinds: dict[str, Sequence[tuple[str, int | None, str | None]]] = {
        "stale overview": [
            (own.path, None, "; ".join(f"{path} ({change})" for path, change in own.sources[:5]))
            for own in stale
        ],
        "duplicate": [(path, None, first) for first, *others in found.duplicates for path in others],
        "empty": [(path, None, None) for path in found.empty],
        "broken link": found.broken_links,
        "orphan": [(path, None, None) for path in found.orphans],
    }
    kinds = kinds if only == "all" else {only: kinds[only]}
    rows: list[list[Value]] = [[*row[:2], kind, row[2]] for kind, own in kinds.items() for row in own]
    places: list[Place | None] = [Place(*row[:2]) for own in kinds.values() for row in own]
    columns = ["path", "line", "problem", "target"]
    table = Table(columns, rows[:_KEPT], len(rows), places[:_KEPT], notices=found.notices)
    counts = ", ".join(f"{kind}: {len(own)}" for kind, own in kinds.items())
    total = Source(t("tables.title_health"), f"{counts}.\n", query="health", table=table, asked_as="health")
    return _listed(view, total, scope, budget, "For the rest, use query_notes on links and notes.")


def _listed(view: View, total: Source, filters: Filters, budget: int, more: str) -> Result:
    """Rows that have a place are cited one by one. Counts and sums stand in the total."""
    table = total.table
    assert table
    text = f"{total.text}{table.total} {'row' if table.total == 1 else 'rows'}{_within(filters)}."
    listed: Table | None = table
    most = _MOST_ROWS
    if not all(table.places):
        lines = [" | ".join(table.columns)]
        for row in table.rows:
            line = _line(row, budget // len(row))
            budget -= 2 * estimate_tokens(line)
            if budget < 0 and len(lines) > 1:
                break
            lines.append(line)
        if len(lines) <= table.total:
            text += f" Cut: only the first {len(lines) - 1} are listed. {more}"
        text = "\n".join([text, *lines])
        # A few rows behind a sum show whether it has added up the right things.
        listed = table.behind
        most, more = _SAMPLE_BEHIND if listed and listed.total > _FEW_BEHIND else _FEW_BEHIND, ""
    elif table.total == len(table.rows):
        text += _by_folder([place.path for place in table.places if place], "Rows")
    rows, lead = list[tuple[Place, str]](), ""
    if listed and listed.rows:
        own = [at for at, name in enumerate(listed.columns) if name.lower() not in ("path", "line")]
        for row, place in zip(listed.rows[:most], listed.places, strict=False):
            rows += [(place, _line([row[at] for at in own]))] if place else []
        lead = "Rows" if listed is table else "The rows behind it"
        lead += f" ({' | '.join(['place', *(listed.columns[at] for at in own)])}):"

    def cut(count: int) -> str:
        whole = listed.total if listed else 0
        return f"Cut: only the first {count} of the {whole} rows are listed. {more}" if count < whole else ""

    hint = (
        "" if table.total else "If you guessed a name or a value, call query_notes with no sql to see them."
    )
    if "resolved" in total.query:
        hint += " resolved is also NULL for a link to a note that is kept from you."
    return Result(
        "",
        (replace(total, text=text),),
        "\n".join(filter(None, [hint, *table.notices])),
        "ok" if table.total else "empty",
        rows=row_sources(view, rows, of_query=True),
        rows_lead=lead,
        cut=cut,
    )


def _overview(view: View, scope: Filters, budget: int) -> Result:
    parts = view.go_through(scope, reports.overview)
    lines, left = [_GUIDE], budget - estimate_tokens(_GUIDE)
    for number, (name, entries) in enumerate(sorted(parts.items(), key=lambda part: len(part[1]))):
        shown, room = [], left // (len(parts) - number) - 30
        for entry in entries:
            if (cost := estimate_tokens(entry := one_line(entry, _LONGEST_VALUE)) + 1) > room:
                break
            shown.append(entry)
            room, left = room - cost, left - cost
        cut = f" (the commonest {len(shown)} of {len(entries)}; query for the rest)" * (
            len(shown) < len(entries)
        )
        lines.append(f"{name}{cut}:\n" + ("\n".join(shown) or "none"))
    return Result("\n\n".join(lines))


def _within(filters: Filters) -> str:
    return " within the filters" * filters.narrows


def _by_folder(paths: Collection[str], what: str) -> str:
    """For a list that is too long to count by eye."""
    if len(paths) <= _FEW_BEHIND:
        return ""
    counts = Counter(map(reports.folder_of, sorted(paths)))
    named = ", ".join(f"{folder} {count}" for folder, count in counts.most_common(_FOLDERS_NAMED))
    return f"\n{what} by folder: {named}" + ", and more" * (len(counts) > _FOLDERS_NAMED)


def _line(row: Sequence[Value], longest: int = 0) -> str:
    longest = max(longest, _LONGEST_VALUE)
    texts = ("-" if value is None else " ".join(str(value).split()) for value in row)
    return " | ".join(text if len(text) <= longest else f"{text[:longest]}… (cut)" for text in texts)


def _around(match: Match) -> str:
    return part_around(match.text, match.start, _LONGEST_VALUE)
