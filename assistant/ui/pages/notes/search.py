"""Searching the notes, or leafing through them."""

import math
from collections.abc import Callable, Set
from itertools import groupby

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address, groups, sql
from assistant.ui.widgets.status import in_page_words
from assistant.workspace import (
    Filters,
    Hit,
    Match,
    NoteSummary,
    Reason,
    Workspace,
    columns_in,
    excerpt_of,
    make_filters,
    matches,
    opening_of,
    term_set,
)

_AT_A_TIME = 20
_PASSAGES = 60
_NEAR_MISSES = 5
_MOST_OPTIONS = 2000
_TYPED = ("property", "since", "until")
_FILTERS = ("tag", "within", *_TYPED)
_MODES = ("best", "exact", "sql")
_SWITCHES = ("regex", "case")
_LINES_A_PAGE = 100
# Characters of a long line that are shown on each side of its match.
_AROUND = 90


def draw(workspace: Workspace) -> None:
    _fill_fields()
    with st.container(key="note_heading", horizontal=True, vertical_alignment="bottom"):
        st.title(t("ui.page_notes"), anchor=False)
        st.html(address.link(t("privacy.title"), 'class="fn-way"', privacy=1, page=0), width="content")
        for name, view in (("folder_health", "folder"), ("health", "1")):
            way = address.link(t(f"notes_page.{name}"), 'class="fn-way"', health=view, page=0)
            st.html(way, width="content")
    if (mode := _mode()) == "sql":
        sql.draw(workspace)
        return
    query = _query_field(t("notes_page.search_exact" if mode == "exact" else "notes_page.search"), _submit)
    _filter_form(workspace)
    if query.strip() and mode == "exact":
        _exact(workspace, query, filters())
    elif query.strip():
        _results(workspace, query, filters())
    else:
        _listing(workspace, filters())


def draw_while_reading(workspace: Workspace) -> None:
    """A note that was just saved can be found already. Any other search runs once the folder is read."""
    _fill_fields()
    query = _query_field(t("notes_page.search"), lambda: address.go(q=st.session_state["notes_q"]))
    if query.strip() and (result := workspace.index.search_saved(query, 1)):
        terms = workspace.index.term_weights(query).keys()
        st.html(tag("div", "notice", result.notices[0]) + _hit(result.hits[0], terms, None))


def _query_field(placeholder: str, on_change: Callable[[], None]) -> str:
    return st.text_input(
        t("notes_page.search"),
        str(st.session_state["notes_q"]),
        key="notes_q",
        placeholder=placeholder,
        label_visibility="collapsed",
        icon=":material/search:",
        on_change=on_change,
    )


def _mode() -> str:
    with st.container(key="note_modes", horizontal=True, vertical_alignment="center"):
        mode = st.segmented_control(
            t("notes_page.mode"),
            _MODES,
            default=st.session_state["notes_mode"],
            key="notes_mode",
            required=True,
            format_func=lambda name: t(f"notes_page.mode_{name}"),
            label_visibility="collapsed",
            on_change=_submit,
        )
        for name in _SWITCHES if mode == "exact" else ():
            key = f"notes_{name}"
            st.checkbox(t(f"notes_page.{name}"), st.session_state[key], key=key, on_change=_submit)
    return mode or _MODES[0]


def _fill_fields() -> None:
    """From the URL. One that is right already is left alone, since the user may be typing in it.

    A browser hears of a new value in one run only, and misses it if the field is not on its screen by then.
    So each field also takes its value as its default.
    """
    wanted: dict[str, object] = {name: st.query_params.get(name, "") for name in ("q", "sql", *_TYPED)}
    wanted |= {name: bool(st.query_params.get(name)) for name in _SWITCHES}
    wanted["mode"] = mode if (mode := st.query_params.get("mode")) in _MODES else _MODES[0]
    tags = list(dict.fromkeys(filter(None, st.query_params.get_all("tag"))))
    for name, value in (wanted | {"tag": tags}).items():
        if st.session_state.get(f"notes_{name}", ...) != value:
            st.session_state[f"notes_{name}"] = value


def _submit() -> None:
    """What the present mode has no field for stays as it is in the address."""
    names = [name for name in ("q", "mode", *_FILTERS, *_SWITCHES) if f"notes_{name}" in st.session_state]
    fields = {name: st.session_state[f"notes_{name}"] for name in names}
    fields |= {name: int(fields[name]) for name in _SWITCHES if name in fields}
    address.go(page=0, **fields | ({"mode": ""} if fields["mode"] == _MODES[0] else {}))


def filters() -> Filters:
    _, folder, condition, since, until = (st.query_params.get(name, "") for name in _FILTERS)
    tags = tuple(st.query_params.get_all("tag"))
    return make_filters(tags, folder or None, condition.split(";"), since.strip(), until.strip())


def private_badge(reason: Reason | None) -> str:
    if reason is None:
        return ""
    hint = html_text(f"{t('notes_page.private_hint')} {reason}")
    return f'<span class="fn-private" title="{hint}">{t("notes_page.private")}</span>'


def _filter_form(workspace: Workspace) -> None:
    tags = [*st.session_state["notes_tag"], *list(workspace.index.tags())[:_MOST_OPTIONS]]
    # With a default it could not be cleared, so this one is set in every run.
    st.session_state["notes_within"] = within = st.query_params.get("within") or None
    folders = [*_folders(workspace.index.paths()), *filter(None, [within])]
    with st.container(key="note_filters", horizontal=True, gap="xsmall", vertical_alignment="bottom"):
        st.multiselect(
            t("notes_page.tags"),
            list(dict.fromkeys(tags)),
            st.session_state["notes_tag"],
            key="notes_tag",
            placeholder=t("notes_page.any"),
            accept_new_options=True,
            select_all=False,
            on_change=_submit,
        )
        st.selectbox(
            t("notes_page.folder"),
            list(dict.fromkeys(folders)),
            index=None,
            key="notes_within",
            placeholder=t("notes_page.any"),
            accept_new_options=True,
            on_change=_submit,
        )
        for name in _TYPED:
            st.text_input(
                t(f"notes_page.{name}"),
                st.session_state[f"notes_{name}"],
                key=f"notes_{name}",
                placeholder=t(f"notes_page.{name}_example"),
                on_change=_submit,
            )
    with st.container(key="note_filters_reset"):
        if any(map(st.query_params.get, _FILTERS)):
            st.button(t("notes_page.clear"), type="tertiary", icon=":material/close:", on_click=_clear)


def _clear() -> None:
    address.go(page=0, q=st.session_state["notes_q"], **dict.fromkeys(_FILTERS, ""))


def _folders(paths: Set[str]) -> list[str]:
    """Those nearest the top, if there are too many to offer."""
    deepest = [folder.split("/") for folder in {path.rpartition("/")[0] for path in paths} if folder]
    every = {"/".join(parts[: depth + 1]) for parts in deepest for depth in range(len(parts))}
    return sorted(sorted(every, key=lambda folder: folder.count("/"))[:_MOST_OPTIONS], key=str.casefold)


def _results(workspace: Workspace, query: str, filters: Filters) -> None:
    result = workspace.index.search(query, _PASSAGES, filters)
    terms, private = workspace.index.term_weights(query).keys(), workspace.index.private().reasons
    found: dict[str, Hit] = {}
    near: dict[str, Hit] = {}
    for hit in result.hits:
        (found if hit.has_words and (result.relevant or hit.found_as) else near).setdefault(hit.path, hit)
    matching = list(found.values())[:_AT_A_TIME]
    nearest = [hit for path, hit in near.items() if path not in found][:_NEAR_MISSES]
    if matching:
        cut = len(found) > _AT_A_TIME or (len(result.hits) == _PASSAGES and result.hits[-1].has_words)
        outcome = tag(
            "div", "meta", t("notes_page.best" if cut else "notes_page.matching", count=len(matching))
        )
    elif nearest:
        outcome = tag(
            "div", "empty", t("notes_page.only_near" if result.relevant else "notes_page.not_relevant")
        )
    else:
        none = t("notes_page.no_match_filtered" if filters.narrows else "notes_page.no_match")
        outcome = tag("div", "empty", none)
    notices = "".join(tag("div", "notice", in_page_words(notice)) for notice in result.notices)
    rows, others = (
        "".join(_hit(hit, terms, private.get(hit.path)) for hit in hits) for hits in (matching, nearest)
    )
    if rows and others:
        # The best answer to a question may be in other words, and is then not to be folded away.
        state = " open" * (result.hits[0].path not in found)
        summary = tag("summary", "section", t("notes_page.near", count=len(nearest)))
        others = f'<details class="fn-near"{state}>{summary}{others}</details>'
    st.html(f'{address.arrival()}<div class="fn-outcome">{outcome}{notices}</div>{rows}{others}')


def _hit(hit: Hit, terms: Set[str], private: Reason | None) -> str:
    shown_in = t("notes_page.shown_in", paths="; ".join(hit.shown_in[:3])) if hit.shown_in else ""
    facts = [
        hit.path,
        hit.place or columns_in(hit.heading)[0],
        shown_in,
        "" if hit.date_from_file else str(hit.date),
    ]
    terms = terms | term_set(" ".join(found for _, found in hit.found_as))
    row = _row(marked(hit.title, terms), private, facts, marked(excerpt_of(hit, terms), terms))
    return address.link(row, 'class="fn-found"', note=hit.path, line=hit.start_line)


def marked(text: str, terms: Set[str]) -> str:
    html, at = "", 0
    for start, end in matches(text, terms):
        html += f"{html_text(text[at:start])}<mark>{html_text(text[start:end])}</mark>"
        at = end
    return (html + html_text(text[at:])).replace("</mark><mark>", "")


def _exact(workspace: Workspace, pattern: str, filters: Filters) -> None:
    regex, case = (bool(st.query_params.get(name)) for name in _SWITCHES)
    found, private = workspace.grep(pattern, filters, regex=regex, case=case), workspace.index.private()
    lines, notes = t("tables.lines", count=found.total), t("tables.notes", count=found.notes)
    outcome = tag("div", "meta", t("tables.found", lines=lines, notes=notes))
    if not found.total:
        outcome = tag(
            "div", "empty", t("notes_page.no_line_filtered" if filters.narrows else "notes_page.no_line")
        )
    shown, pager = groups.paged(found.matches, _LINES_A_PAGE)
    rows = "".join(
        f'<div class="fn-lines">{tag("span", "path", path)}{private_badge(private.reasons.get(path))}'
        f"{''.join(map(_line, own))}</div>"
        for path, own in groupby(shown, lambda match: match.path)
    )
    st.html(f'{address.arrival()}<div class="fn-outcome">{outcome}</div>{rows}{pager}')


def _line(match: Match) -> str:
    """As it is written, since the match may be in its markup."""
    text = match.text
    start = min(max(match.start, 0), len(text))
    end = min(max(match.end, start), start + 2 * _AROUND)
    before, after = text[:start].lstrip(), text[end:].rstrip()
    before = "…" * (len(before) > _AROUND) + before[-_AROUND:]
    after = after[:_AROUND] + "…" * (len(after) > _AROUND)
    words = f"{html_text(before)}<mark>{html_text(text[start:end])}</mark>{html_text(after)}"
    inner = f'{tag("span", "meta", str(match.line))}<span class="fn-found-text">{words}</span>'
    return address.link(inner, 'class="fn-match"', note=match.path, line=match.line)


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
    openings, private = index.beginnings([note.path for note in notes]), workspace.index.private().reasons
    count = tag(
        "div", "meta", t("notes_page.listed", first=skipped + 1, last=skipped + len(notes), count=total)
    )
    rows = "".join(_summary(note, openings.get(note.path, ""), private.get(note.path)) for note in notes)
    st.html(
        f'{address.arrival()}<div class="fn-outcome">{count}</div>{rows}{address.pager("page", page, pages)}'
    )


def _summary(note: NoteSummary, opening: str, private: Reason | None) -> str:
    day = t("notes_page.changed", date=note.date) if note.date_from_file else str(note.date)
    facts = [note.path, day, " ".join(f"#{name}" for name in note.tags[:5])]
    row = _row(html_text(note.title), private, facts, html_text(opening_of(opening)))
    return address.link(row, 'class="fn-found"', note=note.path)


def _row(title: str, private: Reason | None, facts: list[str], text: str) -> str:
    return (
        f'<div><span class="fn-found-title">{title}</span>{private_badge(private)}</div>'
        f'<div class="fn-found-text">{text}</div>{tag("div", "meta", " · ".join(filter(None, facts)))}'
    )
