"""A query over a reader's copy of the tables, and the lines that its rows come from."""

import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search.tables import sandbox
from assistant.search.tables.copy import COLUMNS, Copy
from assistant.search.tables.results import Table
from assistant.search.tables.worker import MAX_ROWS
from assistant.text.lines import one_line, storable
from assistant.text.values import amount_of, number_in

MAX_SQL = 20_000
# So many rows are kept behind a count or a sum.
MOST_BEHIND = 5000
# What tells one row of each table from the next, for a person who checks a count.
_SHOWN = {"notes": "title", "properties": "value", "tags": "tag", "links": "target", "table_rows": "cells"}
_SHOWN |= dict.fromkeys(("tasks", "headings"), "text")
_REFUSED = re.compile(r"not authorized|authorization denied|readonly|may not be|cannot VACUUM")
# SQLite puts every text after every number, and reads "1,200" as 1.
_CELL = r"(?:json_extract\([^()]*\)|[\w.]*cells *->> *'[^']*'|(?:\w+\.)?\bvalue\b)"
_COLUMN = re.compile(r"cells *(?:->>?|,) *'(?:\$\.)?([^']+)'")
# SQLite takes 2024 for a place in a list, and a point or a bracket for a step in a path.
_MISREAD_COLUMN = re.compile(r"""(cells *->>? *)'(?=\d|[^'$][^']*[.\[])([^'"]+)'""")
_PROPERTY = re.compile(r"\bname *= *'([^']+)'")
_KINDS_NAMED = 12
_AS_NUMBER = re.compile(
    rf"(?:sum|avg|total|cast)\( *{_CELL}|{_CELL}\)? *(?:[<>]=?|between) *-?\d", re.IGNORECASE
)


def query(copy: Copy, sql: str, keep: int = MAX_ROWS, traced: bool = False) -> Table:
    """With `traced`, a second query finds each row's line, or the rows behind a count or a sum."""
    sql = storable(sql).strip()
    if fence := sql.removesuffix(sql.lstrip("`")):
        sql = sql.removeprefix(fence).removeprefix("sql").removesuffix(fence).strip()
    if len(sql) > MAX_SQL:
        raise SettingsError(t("tables.too_long", length=len(sql), limit=MAX_SQL))
    sql = _MISREAD_COLUMN.sub(r"""\1'$."\2"'""", sql)
    tables = [name for name in COLUMNS if name in sql.lower()]
    try:
        columns, rows, total = sandbox.run("query", image := copy.image(tables), sql, keep)
    except sandbox.Invalid as error:
        raise SettingsError(_explained(str(error), tables)) from None
    if not columns:
        raise SettingsError(t("tables.empty_query", tables=schema()))
    named = [name.lower() for name in columns]
    records = (dict(zip(named, row, strict=True)) for row in rows)
    places = [copy.place(record.get("path"), record.get("line")) for record in records]
    table = Table(columns, rows, total, places, notices=[*copy.notices(tables), *_pitfalls(copy, sql)])
    for tracing, shown in _tracings(sql) if traced and rows else ():
        try:
            _, again, _ = sandbox.run("query", image, tracing, keep)
        except sandbox.Invalid:
            continue
        except FootnoteError:
            break
        if [row[:-1] for row in again] == rows:  # Else the rewritten query means something else.
            return _with_origins(copy, table, [json.loads(row[-1]) for row in again], shown)
    return table


def schema(tables: list[str] | None = None) -> str:
    return "; ".join(f"{name}({', '.join(COLUMNS[name])})" for name in tables or COLUMNS)


def _explained(reason: str, tables: list[str]) -> str:
    if _REFUSED.search(reason):
        return t("tables.read_only")
    if reason.startswith("no such column"):
        return t("tables.no_column", reason=reason, tables=schema(sorted({*tables, "properties"})))
    return t("tables.bad_query", reason=reason.rstrip("."), tables=schema())


def _pitfalls(copy: Copy, sql: str) -> Iterator[str]:
    """SQL that runs, and gives a wrong result."""
    if _AS_NUMBER.search(re.sub(rf"(?i)number\( *{_CELL} *\)", "number", sql)):
        yield t("tables.text_as_number")
    if re.search(r"(?is)not\s+in\s*\(\s*select\s+(?:distinct\s+)?[\w.]*resolved(?!.*not\s+null)", sql):
        yield t("tables.not_in_null")
    asked = {name.strip('"') for name in _COLUMN.findall(sql)}
    if re.search(r"(?i)\b(?:sum|avg|total) *\(", sql):
        yield from _odd_amounts(copy, {name.lower() for name in _PROPERTY.findall(sql)}, asked)
    if asked:
        kinds = Counter(tuple(json.loads(row[-1])) for row in copy.rows("table_rows"))
        if others := [names for names, _ in kinds.most_common() if asked.isdisjoint(names)]:
            listed = "; ".join(one_line(" | ".join(names), 100) for names in others[:_KINDS_NAMED])
            yield t("tables.other_columns", columns=listed + "; …" * (len(others) > _KINDS_NAMED))


def _odd_amounts(copy: Copy, properties: set[str], columns: set[str]) -> Iterator[str]:
    rows = (json.loads(row[-1]) for row in (copy.rows("table_rows") if columns else ()))
    values = {(name, row[name]) for row in rows for name in columns if row.get(name)}
    values |= {
        row[2:4] for row in (copy.rows("properties") if properties else ()) if row[2].lower() in properties
    }
    units, unread = defaultdict[str, set[str]](set), defaultdict[str, list[str]](list)
    for name, value in sorted(pair for pair in values if pair[1]):
        if number_in(value) is not None:
            amount = amount_of(value.lower())
            units[name].update([amount[1].removesuffix("s") or "s"] if amount and amount[1] else [])
        elif re.search(r"\d", value):
            unread[name].append(one_line(value, 40))
    for name, found in units.items():
        if len(found) > 1:
            yield t("tables.mixed_units", name=name, units=", ".join(sorted(found)[:_KINDS_NAMED]))
        if unread[name]:
            yield t("tables.no_amount", name=name, values="; ".join(unread[name][:_KINDS_NAMED]))


def _tracings(sql: str) -> Iterator[tuple[str, str | None]]:
    """The query with one more column, which says where each row comes from. The likeliest to run is first.

    For a count or a sum, that column lists the rows behind it, and comes with the name of what they show.
    """
    import sqlglot
    from sqlglot import exp

    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # It would print what it can't make sense of.
    with suppress(sqlglot.errors.SqlglotError, RecursionError):
        select = sqlglot.parse_one(sql, read="sqlite")
        if not isinstance(select, exp.Select):
            return
        sources = [
            clause.this for clause in select.find_all(exp.From, exp.Join) if clause.parent_select is select
        ]
        sums = [
            found
            for column in select.expressions
            for found in column.find_all(exp.AggFunc, exp.Anonymous)
            if found.parent_select is select and not found.find_ancestor(exp.Window)
            if isinstance(found, exp.AggFunc) or found.name.lower() == "total"
        ]
        # A sum says more about a row than a count does.
        sums.sort(key=lambda found: isinstance(found, exp.Count))
        first = sums[0] if sums else None
        measured = None
        if first and not isinstance(first, exp.Count):
            measured = first.expressions[0] if isinstance(first, exp.Anonymous) else first.this
        only = ""
        if first and len(sums) == 1:
            if isinstance(first.parent, exp.Filter):
                only = f" FILTER ({first.parent.expression.sql('sqlite')})"
            elif isinstance(first, exp.Count) and first.this and not first.this.is_star:
                counted = first.this.expressions[0] if isinstance(first.this, exp.Distinct) else first.this
                only = f" FILTER (WHERE ({counted.sql('sqlite')}) IS NOT NULL)"
        # A count of joined rows is best shown by the number that was compared.
        compared = (column for column in select.find_all(exp.Column) if first and column.name == "number")
        leading = (first or select.expressions[-1]).find(exp.Column) or next(compared, None)
        sources.sort(key=lambda source: not leading or source.alias_or_name != leading.table)
        for source in sources[:3]:
            name = exp.to_identifier(source.alias_or_name, quoted=True).sql("sqlite")
            of = f"{name}." if source.alias_or_name else ""
            shown = _SHOWN.get(source.name.lower())
            value = measured.sql("sqlite") if measured else of + shown if shown else "NULL"
            for line in (f"{of}line", "NULL")[source.name.lower() == "notes" :]:
                if first or select.args.get("group"):
                    extra = f"json_group_array(json_array({of}path, {line}, {value})){only}"
                    label: str | None = "value" if measured else shown or ""
                else:
                    extra, label = f"json_array({of}path, {line})", None
                yield select.select(extra, dialect="sqlite").sql("sqlite"), label


def _with_origins(copy: Copy, table: Table, origins: list[list[Any]], shown: str | None) -> Table:
    if shown is None:
        own = (place if place and place.line else None for place in table.places)
        return replace(
            table, places=[p or copy.place(*origin) for p, origin in zip(own, origins, strict=True)]
        )
    if len(table.rows) < table.total:
        return table
    # Among several sums, each row says which one it belongs to, by that one's first column.
    is_grouped = len(table.rows) > 1 and table.columns[0].lower() != "path"
    rows = [
        [*row[:is_grouped], path, line, *[value][: bool(shown)]]
        for row, group in zip(table.rows, origins, strict=True)
        for path, line, value in group
        if path is not None
    ]
    kept = rows[:MOST_BEHIND]
    places = [copy.place(*row[is_grouped : is_grouped + 2]) for row in kept]
    columns = [*table.columns[:is_grouped], "path", "line", *[shown][: bool(shown)]]
    return replace(table, behind=Table(columns, kept, len(rows), places) if rows else None)
