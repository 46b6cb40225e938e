"""A query's result: a chart, a table to sort and save, and the rows behind a count or a sum.

The table is HTML of ours. `st.dataframe` has a download that would let a cell run as a formula.
"""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.workspace import Place, Sheet, Table, Value, one_line, place_of

_SCRIPT = (Path(__file__).parent / "results.js").read_text(encoding="utf-8")
_AT_A_TIME = 100
_LONGEST_CELL = 300
_SHORT_CELL = 24
_MOST_COLUMNS_CHARTED = 4
_MOST_BARS = 25
_MOST_DATES = 2000
_DATE = re.compile(r"[12]\d{3}(?:-\d\d){0,2}", re.ASCII)
# By a date's length: Vega's unit, and how it is written. In UTC, so that no browser shifts a day.
_UNITS = {4: ("utcyear", "%Y"), 7: ("utcyearmonth", "%Y-%m"), 10: ("utcyearmonthdate", "%Y-%m-%d")}


@dataclass
class _View:
    column: int = -1
    descending: bool = False
    page: int = 0


@dataclass
class _Views:
    query: str
    of: dict[str, _View] = field(default_factory=lambda: {"result": _View(), "behind": _View()})


def draw(table: Table, key: str, query: str, on_open: Callable[[Place], None]) -> None:
    """The order and the page last while `key` shows the same `query`, also through a visit to a row."""
    if (views := st.session_state.get(f"{key}_views")) is None or views.query != query:
        views = st.session_state[f"{key}_views"] = _Views(query)

    def clicked() -> None:
        click = st.session_state[f"{key}_clicks"].get("clicked") or {}
        if "place" in click:
            path, line, page, sheet = json.loads(click["place"])
            on_open(Place(path, line, page, sheet and Sheet(*sheet)))
        elif "sort" in click:
            view, column = views.of[click["part"]], int(click["sort"])
            views.of[click["part"]] = _View(column, column == view.column and not view.descending)

    with st.container(key=f"unseen_{key}_clicks"):
        listener = st.components.v2.component("result_clicks", js=_SCRIPT)
        listener(key=f"{key}_clicks", data=f"result_{key}", on_clicked_change=clicked)
    with st.container(key=f"result_{key}", gap="xsmall"):
        if table.notices:
            st.html("".join(tag("div", "notice", notice) for notice in table.notices))
        if chart := chart_of(table):
            caption, bars, spec = chart
            st.html(tag("div", "meta", caption))
            st.vega_lite_chart(bars, spec)
        _draw_table(table, key, "result", views.of["result"])
        if table.behind:
            _draw_table(table.behind, key, "behind", views.of["behind"])


def _draw_table(table: Table, key: str, part: str, view: _View) -> None:
    table = in_order(table, view.column, view.descending)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(tag("div", "card-title", t(f"results.{part}", rows=t("tables.rows", count=table.total))))
        if not table.rows:
            return
        st.download_button(
            t("results.save"),
            # Without the byte order mark, Excel misreads Chinese.
            lambda: table.csv().encode("utf-8-sig", errors="replace"),
            f"footnote-{part}.csv",
            "text/csv",
            key=f"{key}_{part}_csv",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
    if len(table.rows) < table.total:
        st.html(tag("div", "notice", t("results.cut", kept=len(table.rows), total=table.total)))
    pages = math.ceil(len(table.rows) / _AT_A_TIME)
    page = min(view.page, pages - 1)
    st.html(_html(table, part, view, slice(page * _AT_A_TIME, (page + 1) * _AT_A_TIME)))
    if pages > 1:
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
            _turn_button("previous", f"{key}_{part}", view, page - 1, pages)
            position = t("notes_page.page_of", current=page + 1, total=pages)
            st.html(tag("div", "meta", position), width="content")
            _turn_button("next", f"{key}_{part}", view, page + 1, pages)


def _turn_button(name: str, key: str, view: _View, to: int, pages: int) -> None:
    st.button(
        t(f"notes_page.{name}"),
        f"{key}_{name}",
        type="tertiary",
        disabled=not 0 <= to < pages,
        on_click=setattr,
        args=(view, "page", to),
    )


def in_order(table: Table, column: int, descending: bool) -> Table:
    """Numbers come before texts, and empty cells last in either direction."""
    if not 0 <= column < len(table.columns):
        return table
    cells = [row[column] for row in table.rows]
    keys = {
        at: (1, 0.0, cell.casefold()) if isinstance(cell, str) else (0, cell, "")
        for at, cell in enumerate(cells)
        if cell is not None
    }
    order = sorted(keys, key=keys.__getitem__, reverse=descending)
    order += [at for at, cell in enumerate(cells) if cell is None]
    return replace(table, rows=[table.rows[at] for at in order], places=[table.places[at] for at in order])


def _html(table: Table, part: str, view: _View, shown: slice) -> str:
    """A row's `path` is the button that opens it. With no such column, one is added."""
    names, head, body = [name.lower() for name in table.columns], "", ""
    rows, places = table.rows[shown], table.places[shown]
    for at, name in enumerate(table.columns):
        order = f' aria-sort="{"descending" if view.descending else "ascending"}"' * (at == view.column)
        style = ' class="fn-number"' * _are_numbers([row[at] for row in rows])
        button = f'<button type="button" data-part="{part}" data-sort="{at}">{html_text(name)}</button>'
        head += f'<th scope="col"{order}{style}>{button}</th>'
    is_added = "path" not in names and any(places)
    head += f'<th scope="col">{t("results.where")}</th>' * is_added
    for row, place in zip(rows, places, strict=True):
        cells = [
            _opener(str(value)) if place and name == "path" else _cell(value)
            for name, value in zip(names, row, strict=True)
        ]
        if is_added:
            cells.append(_opener(where(place)) if place else _cell(None))
        opens = f' data-place="{html_text(json.dumps(place))}"' if place else ""
        body += f"<tr{opens}>{''.join(cells)}</tr>"
    return f'<div class="fn-table" tabindex="0"><table><thead><tr>{head}</tr></thead>{body}</table></div>'


def where(place: Place) -> str:
    if named := place_of(place):
        return t("ui.at_place", path=place.path, place=named)
    return t("ui.at_line", path=place.path, line=place.line) if place.line else place.path


def _opener(text: str) -> str:
    style = "long" if len(text) > _SHORT_CELL else "short"
    return f'<td class="fn-{style}"><button type="button">{html_text(text)}</button></td>'


def _cell(value: Value) -> str:
    text = _text(value)
    style = "long" if len(text) > _SHORT_CELL else "short" if isinstance(value, str) else "number"
    return tag("td", style, text)


def _text(value: Value) -> str:
    """A sum of fractions would show its rounding error."""
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else one_line(str(value), _LONGEST_CELL)


def _are_numbers(cells: Sequence[Value]) -> bool:
    given = [cell for cell in cells if cell is not None]
    return bool(given) and all(not isinstance(cell, str) and math.isfinite(cell) for cell in given)


def chart_of(table: Table) -> tuple[str, list[dict[str, Value]], dict[str, Any]] | None:
    """The last column of numbers by the first column, if no two rows share that: caption, bars and spec.

    The spec holds no outside text, since Vega reads a field's name as a path, and a tooltip's as a command.
    """
    names = [name.lower() for name in table.columns]
    own = [at for at, name in enumerate(names) if name != "line"]
    own = [at for at in own if names[at] != "path" or len(own) == 2]
    if len(own) > _MOST_COLUMNS_CHARTED:
        return None
    if not (numeric := [at for at in own[1:] if _are_numbers([row[at] for row in table.rows])]):
        return None
    by, measure = own[0], numeric[-1]
    values = {_text(row[by]): row[measure] for row in table.rows}
    if len(values) < max(len(table.rows), 2):
        return None
    days = {label: _day(label) for label in values if label}
    is_dated = all(days.values()) and len(set(map(len, days))) == 1
    labels = list(days)[:_MOST_DATES] if is_dated else list(values)[:_MOST_BARS]
    bars: list[dict[str, Value]] = [
        {
            "label": days[label] if is_dated else label or "–",
            "amount": values[label],
            "hint": f"{label or '–'}: {_text(values[label])}",
        }
        for label in labels
    ]
    amount = {"field": "amount", "type": "quantitative", "title": None, "axis": {"tickCount": 4}}
    label: dict[str, Any] = {"field": "label", "title": None}
    if is_dated:
        unit, written = _UNITS[len(labels[0])]
        axis = {"format": written, "labelAngle": 0, "labelOverlap": True, "labelSeparation": 12}
        label |= {"type": "temporal", "timeUnit": unit, "bandPosition": 0, "axis": axis}
        x, y, height = label, amount, 180
    else:
        label |= {"type": "nominal", "sort": None, "axis": {"labelLimit": 140, "labelOverlap": False}}
        x, y, height = amount, label, 24 * len(bars) + 40
    caption = t("results.chart", measure=table.columns[measure], by=table.columns[by])
    if len(bars) < table.total:
        caption += " · " + t("results.chart_cut", shown=len(bars), total=table.total)
    mark = {"type": "bar", "color": "#3f8d81", "minBandSize": 3}
    encoding = {"x": x, "y": y, "tooltip": {"field": "hint", "type": "nominal"}}
    return caption, bars, {"mark": mark, "encoding": encoding, "height": height}


def _day(label: str) -> str | None:
    """The first day of a year, a month or a day."""
    try:
        return str(date.fromisoformat(f"{label}-01-01"[:10])) if _DATE.fullmatch(label) else None
    except ValueError:
        return None
