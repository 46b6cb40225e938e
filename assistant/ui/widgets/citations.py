"""Citations: the marks in an answer, the list under it, and the cited lines that a click opens."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import html_text, literal, tag
from assistant.ui.html.markdown import Cite, host_of, link
from assistant.ui.widgets import dialogs, results
from assistant.ui.widgets.status import POLL_SECONDS
from assistant.workspace import Checked, Citation, Place, Source, Table, Turn, Workspace

_SCRIPT = (Path(__file__).parent / "citations.js").read_text(encoding="utf-8")

# A note can have 20 MB, which no browser lays out quickly.
_LINES_AROUND = 400
_LONGEST_LINE = 20_000


def listen(on_open: Callable[[int, int], None]) -> None:
    """`on_open` gets the turn's position and the cited number. A plain link would reload the page."""

    def clicked() -> None:
        if target := st.session_state["citation_clicks"].get("opened"):
            on_open(*map(int, target.split("-")))

    listener = st.components.v2.component("citation_clicks", js=_SCRIPT)
    listener(key="citation_clicks", on_opened_change=clicked)


def marks(turn: int, citations: Sequence[Citation]) -> Cite:
    return {citation.id: _mark(turn, citation) for citation in citations}.get


def unchecked_mark(number: int) -> str:
    """While the answer streams."""
    return tag("span", "mark fn-unchecked", f"[{number}]")


def source_list(turn: int, citations: Sequence[Citation]) -> str:
    entries = "".join(f"<li>{_entry(turn, citation)}</li>" for citation in citations)
    return f'<ul class="fn-sources" aria-label="{t("ui.sources")}">{entries}</ul>'


def location(source: Source) -> str:
    if table := source.table:
        rows = t("tables.rows", count=table.total)
        return (
            t("results.from", rows=rows, behind=t("tables.rows", count=table.behind.total))
            if table.behind
            else rows
        )
    if source.conversation:
        return t("ui.at_chat", date=source.date)
    if source.path is None:
        return host_of(source.url or "") or source.url or ""
    if source.page:
        return t("ui.at_page", path=source.path, page=source.page)
    if source.start_line == source.end_line:
        return t("ui.at_line", path=source.path, line=source.start_line)
    return t("ui.at_lines", path=source.path, start=source.start_line, end=source.end_line)


def _mark(turn: int, citation: Citation) -> str:
    source = citation.source
    origin = [source.title, location(source)] if source else []
    hint = " · ".join(filter(None, [*origin, citation.problem]))
    style = "fn-mark" if citation.verified else "fn-mark fn-failed"
    return _opener(turn, citation, f"[{citation.id}]", f' class="{style}" title="{html_text(hint)}"')


def _entry(turn: int, citation: Citation) -> str:
    details = ""
    if source := citation.source:
        details = f"{tag('span', 'title', source.title)} {tag('span', 'where', location(source))}"
        if source.table:
            details += " " + tag("span", "meta fn-total", t("results.show"))
    if citation.problem:
        details += tag("span", "problem", t("ui.unverified", problem=citation.problem))
    number = tag("span", "mark" if citation.verified else "mark fn-failed", f"[{citation.id}]")
    return _opener(turn, citation, f"{number}<span>{details}</span>", ' class="fn-source"')


def _opener(turn: int, citation: Citation, inner: str, attributes: str) -> str:
    source = citation.source
    if source and (source.path or source.conversation or source.table):
        return f'<button type="button" data-citation="{turn}-{citation.id}"{attributes}>{inner}</button>'
    if source and source.url and host_of(source.url):
        return link(source.url, inner, attributes)
    return f"<span{attributes}>{inner}</span>"


def open_citation(workspace: Workspace, turn: Turn, number: int) -> None:
    for citation in turn.citations:
        if citation.id == number and (source := citation.source):
            title = literal(source.title) or f"\\[{number}\\]"
            st.session_state.pop("cited_row", None)
            dialogs.open_dialog(title, partial(_draw_cited, workspace, citation), drawer=True)


def _draw_cited(workspace: Workspace, citation: Citation) -> None:
    stamp = workspace.history.stamp([citation])
    with st.container(key="unseen_cited"):
        _follow(workspace, citation, stamp)
    citation = workspace.history.as_now(Checked((citation,), ())).citations[0]
    source = citation.source
    assert source
    if source.table and (row := st.session_state.get("cited_row")):
        _draw_row(workspace, row)
        return
    st.html(tag("div", "where", t("results.as_answered") if source.table else location(source)))
    if citation.fault not in (None, "changed"):
        st.warning(literal(t("ui.unverified", problem=citation.problem)))
    if source.table:
        _draw_total(source, source.table)
        return
    if source.path is None:
        _earlier_chat(source)
        return
    try:
        note = workspace.read(source.path)
    except FootnoteError as error:
        st.warning(literal(t("ui.note_gone", reason=error)))
        _as_retrieved(source)
        return
    _offer_reader(source.path, source.start_line if note.digest == source.digest else None)
    if note.digest != source.digest:
        st.warning(t("ui.note_changed"))
        _as_retrieved(source)
        with st.expander(t("ui.note_now")):
            _excerpt(note.lines, range(0))
    else:
        _excerpt(note.lines, range(source.start_line or 0, (source.end_line or 0) + 1))


def _offer_reader(path: str, line: int | None) -> None:
    if st.button(t("notes_page.open_reader"), key="whole_note", type="tertiary", icon=":material/menu_book:"):
        dialogs.finish_dialog(partial(place.open_page, "notes", note=path, line=line or 0))


def _draw_total(source: Source, table: Table) -> None:
    asked, page, where = _origin(source)
    with st.container(key="total_actions", gap="xxsmall"):
        if asked:
            st.html(tag("div", "verbatim fn-code", asked))
        if st.button(t("results.as_now"), type="tertiary", icon=":material/refresh:"):
            dialogs.finish_dialog(partial(place.open_page, page, **where))
    results.draw(table, "cited", source.query, lambda row: st.session_state.update(cited_row=row))


def _origin(source: Source) -> tuple[str, str, dict[str, str]]:
    """What was asked, and the page and address that ask the same of the whole folder."""
    if source.asked_as == "health":
        return "", "notes", {"health": "folder"}
    if source.asked_as == "backlinks":
        return "", "notes", {"note": source.query}
    if source.asked_as == "tasks" and "'open'" in source.query:
        return source.query, "tasks", {}
    if source.asked_as in ("text", "regex"):
        regex = "1" * (source.asked_as == "regex")
        return source.query, "notes", {"mode": "exact", "q": source.query, "regex": regex}
    return source.query, "notes", {"mode": "sql", "sql": source.query}


def _draw_row(workspace: Workspace, row: Place) -> None:
    """In the drawer, so that one row after another can be checked without leaving the answer."""
    st.button(
        t("results.back"),
        "to_table",
        type="tertiary",
        on_click=lambda: st.session_state.pop("cited_row", None),
    )
    st.html(tag("div", "where", results.where(row)) + tag("div", "meta", t("results.note_now")))
    try:
        note = workspace.read(row.path)
    except FootnoteError as error:
        st.warning(literal(t("notes_page.cannot_read", path=row.path, reason=error)))
        return
    _offer_reader(row.path, row.line)
    _excerpt(
        note.lines, range(row.line, row.line + 1) if row.line and row.line <= len(note.lines) else range(0)
    )


@st.fragment(run_every=POLL_SECONDS)
def _follow(workspace: Workspace, citation: Citation, drawn: object) -> None:
    """The drawer has its own watch, since it can be open over any page."""
    if workspace.history.stamp([citation]) != drawn:
        st.rerun()


def _earlier_chat(source: Source) -> None:
    st.html(tag("div", "notice", t("ui.chat_not_note")) + tag("div", "thought", source.text))
    if st.button(t("ui.open_chat"), icon=":material/chat_bubble:"):
        dialogs.finish_dialog(partial(place.open_chat, source.conversation))


def _as_retrieved(source: Source) -> None:
    lines, first = source.text.split("\n"), source.start_line or 1
    st.html(_numbered(lines, first, range(first, first + len(lines))))


def _excerpt(lines: Sequence[str], cited: range) -> None:
    first, last = max(cited.start - _LINES_AROUND, 1), min(cited.stop + _LINES_AROUND, len(lines))
    st.html(_numbered(lines[first - 1 : last], first, cited))
    if last - first + 1 < len(lines):
        st.caption(t("ui.note_excerpt", first=first, last=last, total=len(lines)))


def _numbered(lines: Sequence[str], first: int, cited: range) -> str:
    rows = []
    for number, line in enumerate(lines, first):
        if number in cited:
            rows.append(f'<mark class="fn-line fn-cited" data-line="{number}">{html_text(line)}</mark>')
        else:
            shown = line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
            rows.append(f'<div class="fn-line" data-line="{number}">{html_text(shown)}</div>')
    return f'<div class="fn-note" tabindex="0">{"".join(rows)}</div>'
