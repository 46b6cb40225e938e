"""Searching the notes, or leafing through them."""

import math
from collections.abc import Set

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address
from assistant.ui.widgets.status import redraw_on_change
from assistant.workspace import (
    Filters,
    Hit,
    NoteSummary,
    Reason,
    Workspace,
    excerpt,
    excerpt_of,
    make_filters,
    matches,
)

_AT_A_TIME = 20
_PASSAGES = 60
_NEAR_MISSES = 5
_MOST_OPTIONS = 2000
_NO_FILTERS: dict[str, object] = {
    "notes_tags": [],
    "notes_folder": None,
    "notes_property": "",
    "notes_since": "",
    "notes_until": "",
}


def draw(workspace: Workspace) -> None:
    if wanted := st.query_params.get("tag"):  # Until a field is changed, which clears the address.
        st.session_state.update(_NO_FILTERS, notes_query="", notes_tags=[wanted])
    notes = workspace.index.status().notes
    redraw_on_change(lambda: workspace.index.status().notes, notes)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(t("ui.page_notes"), anchor=False)
        st.html(address.link(t("privacy.title"), 'class="fn-way"', privacy=1), width="content")
        st.html(address.link(t("notes_page.health"), 'class="fn-way"', health=1), width="content")
    query = st.text_input(
        t("notes_page.search"),
        key="notes_query",
        placeholder=t("notes_page.search"),
        label_visibility="collapsed",
        icon=":material/search:",
        persist_state="session",
        on_change=address.go,
    )
    _filter_form(workspace)
    if query.strip():
        _results(workspace, query, filters())
    else:
        _listing(workspace, filters())


def filters() -> Filters:
    tags, folder, condition, since, until = (st.session_state.get(*pair) for pair in _NO_FILTERS.items())
    return make_filters(tuple(tags), folder, tuple(condition.split(";")), since.strip(), until.strip())


def private_badge(reason: Reason | None) -> str:
    if reason is None:
        return ""
    hint = html_text(f"{t('notes_page.private_hint')} {reason}")
    return f'<span class="fn-private" title="{hint}">{t("notes_page.private")}</span>'


def _filter_form(workspace: Workspace) -> None:
    tags = [*st.session_state.get("notes_tags", ()), *list(workspace.index.tags())[:_MOST_OPTIONS]]
    chosen = [st.session_state.get(key) for key in _NO_FILTERS]
    with st.container(key="note_filters", horizontal=True, gap="xsmall", vertical_alignment="bottom"):
        st.multiselect(
            t("notes_page.tags"),
            list(dict.fromkeys(tags)),
            key="notes_tags",
            placeholder=t("notes_page.any"),
            accept_new_options=True,
            persist_state="session",
            on_change=address.go,
        )
        st.selectbox(
            t("notes_page.folder"),
            _folders(workspace.index.paths()),
            index=None,
            key="notes_folder",
            placeholder=t("notes_page.any"),
            accept_new_options=True,
            persist_state="session",
            on_change=address.go,
        )
        for name in ("property", "since", "until"):
            st.text_input(
                t(f"notes_page.{name}"),
                key=f"notes_{name}",
                placeholder=t(f"notes_page.{name}_example"),
                persist_state="session",
                on_change=address.go,
            )
    with st.container(key="note_filters_reset"):
        if any(chosen):
            st.button(t("notes_page.clear"), type="tertiary", icon=":material/close:", on_click=_clear)


def _clear() -> None:
    st.session_state.update(_NO_FILTERS)
    address.go()


def _folders(paths: Set[str]) -> list[str]:
    """Those nearest the top, if there are too many to offer."""
    deepest = [folder.split("/") for folder in {path.rpartition("/")[0] for path in paths} if folder]
    every = {"/".join(parts[: depth + 1]) for parts in deepest for depth in range(len(parts))}
    return sorted(sorted(every, key=lambda folder: folder.count("/"))[:_MOST_OPTIONS], key=str.casefold)


def _results(workspace: Workspace, query: str, filters: Filters) -> None:
    result = workspace.index.search(query, _PASSAGES, filters)
    best: dict[str, Hit] = {}
    for hit in result.hits:
        best.setdefault(hit.path, hit)
    hits = list(best.values())[: _AT_A_TIME if result.relevant else _NEAR_MISSES]
    if not hits:
        html = tag(
            "div", "empty", t("notes_page.no_match_filtered" if filters.narrows else "notes_page.no_match")
        )
    elif result.relevant:
        html = tag("div", "meta", t("notes_page.best", count=len(hits), ms=result.ms))
    else:
        html = tag("div", "empty", t("notes_page.not_relevant"))
    html = f'<div class="fn-outcome">{html}{"".join(tag("div", "notice", n) for n in result.notices)}</div>'
    terms, private = workspace.index.term_weights(query).keys(), workspace.index.private().reasons
    st.html(html + "".join(_hit(hit, terms, private.get(hit.path)) for hit in hits))


def _hit(hit: Hit, terms: Set[str], private: Reason | None) -> str:
    within = t("notes_page.page", page=hit.page) if hit.page else hit.heading
    facts = [hit.path, within, "" if hit.date_from_file else str(hit.date)]
    row = _row(marked(hit.title, terms), private, facts, marked(excerpt_of(hit, terms), terms))
    return address.link(row, 'class="fn-found"', note=hit.path, line=hit.start_line)


def marked(text: str, terms: Set[str]) -> str:
    html, at = "", 0
    for start, end in matches(text, terms):
        html += f"{html_text(text[at:start])}<mark>{html_text(text[start:end])}</mark>"
        at = end
    return (html + html_text(text[at:])).replace("</mark><mark>", "")


def _listing(workspace: Workspace, filters: Filters) -> None:
    index = workspace.index
    total = index.notes(filters, 0).total
    if not total:
        reasons = [t("notes_page.none_filtered")] if filters.narrows else index.status().notices[:1]
        st.html(tag("div", "empty", "".join(reasons) or t("notes_page.none_yet")))
        return
    pages = math.ceil(total / _AT_A_TIME)
    page = min(address.number("page") or 1, pages)
    skipped = (page - 1) * _AT_A_TIME
    notes = index.notes(filters, _AT_A_TIME, skipped).notes
    openings, private = index.openings([note.path for note in notes]), workspace.index.private().reasons
    count = tag(
        "div", "meta", t("notes_page.listed", first=skipped + 1, last=skipped + len(notes), count=total)
    )
    rows = "".join(_summary(note, openings.get(note.path, ""), private.get(note.path)) for note in notes)
    st.html(f'{address.arrival()}<div class="fn-outcome">{count}</div>{rows}{pager("page", page, pages)}')


def pager(unit: str, current: int, total: int, **where: str) -> str:
    """`unit` is the URL's name for the number, "page" or "part"."""
    if total == 1:
        return ""
    before, after = (
        address.link(text, 'class="fn-way"', **where, **{unit: to}) if 1 <= to <= total else "<span></span>"
        for text, to in ((t("notes_page.previous"), current - 1), (t("notes_page.next"), current + 1))
    )
    position = tag("span", "meta", t(f"notes_page.{unit}_of", current=current, total=total))
    return f'<nav class="fn-pager">{before}{position}{after}</nav>'


def _summary(note: NoteSummary, opening: str, private: Reason | None) -> str:
    day = t("notes_page.changed", date=note.date) if note.date_from_file else str(note.date)
    facts = [note.path, day, " ".join(f"#{name}" for name in note.tags[:5])]
    row = _row(html_text(note.title), private, facts, html_text(excerpt(opening, set())))
    return address.link(row, 'class="fn-found"', note=note.path)


def _row(title: str, private: Reason | None, facts: list[str], text: str) -> str:
    return (
        f'<div><span class="fn-found-title">{title}</span>{private_badge(private)}</div>'
        f'<div class="fn-found-text">{text}</div>{tag("div", "meta", " · ".join(filter(None, facts)))}'
    )
