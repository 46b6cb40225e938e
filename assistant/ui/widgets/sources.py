"""The source beside an answer: one sentence, its verdict, and its lines in their note.

The address names the mark that is open, as `cited=ANSWER-PLACE`, so Back closes it and a reload keeps it.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import html_text, literal, tag
from assistant.ui.html.markdown import link, to_html
from assistant.ui.widgets import citations, results
from assistant.ui.widgets.citations import Answer, Mark
from assistant.ui.widgets.status import POLL_SECONDS
from assistant.workspace import Citation, Claim, Note, Place, Source, Table, Workspace, columns_in

_SCRIPT = (Path(__file__).parent / "sources.js").read_text(encoding="utf-8")

# A note can have 20 MB, which no browser lays out quickly.
_LINES_AROUND = 400
_LONGEST_LINE = 20_000


def draw(
    workspace: Workspace,
    answer_at: Callable[[int], Answer | None],
    draw_actions: Callable[[int, Claim], None] = lambda key, claim: None,
) -> None:
    """Once on each page that has marks. Both functions are given an answer's key."""
    with st.container(key="unseen_sources"):
        st.components.v2.component("sources", js=_SCRIPT)(key="sources")
    cited = st.query_params.get("cited", "")
    if st.session_state.get("cited") != cited:
        st.session_state.update(cited=cited, cited_row=None)
    if not (asked := re.fullmatch(r"(\d{1,9})-(\d{1,9})", cited)) or not (answer := answer_at(int(asked[1]))):
        return
    stamp = workspace.history.stamp(answer.citations)
    answer, at = Answer(answer.key, answer.text, workspace.history.as_now(answer.checked)), int(asked[2])
    if at >= len(answer.marks):
        return
    with st.container(key="unseen_cited"):
        _follow(workspace, answer.citations, stamp)
    mark = answer.marks[at]
    with st.container(key="source_panel", gap="xsmall"):
        st.html(_head(answer, at))
        with st.container(key="source_sentence", gap="xxsmall"):
            if mark.claim:
                st.markdown(
                    to_html(_unruled(mark.claim.text), lambda _: None, style="claim"), unsafe_allow_html=True
                )
            if badge := citations.badge(mark):
                st.html(badge)
            if mark.claim:
                draw_actions(answer.key, mark.claim)
        if mark.citation and (source := mark.citation.source):
            title = html_text(f"[{answer.numbers[source.id]}] {source.title}")
            st.html(f'<div class="fn-card-title" role="heading" aria-level="2">{title}</div>')
            _draw_source(workspace, mark, source)


def close() -> None:
    st.query_params.pop("cited", None)


def _head(answer: Answer, at: int) -> str:
    def button(name: str, attributes: str) -> str:
        label = t(f"verdicts.{name}")
        attributes += f' aria-label="{label}" title="{label}"'
        return f'<button type="button" class="fn-{name}" {attributes}></button>'

    count = len(answer.marks)
    parts = [
        button("previous", 'data-move="-1"' + " disabled" * (at == 0)),
        tag("span", "meta", t("verdicts.position", number=at + 1, count=count)),
        button("next", 'data-move="1"' + " disabled" * (at == count - 1)),
        button("close", 'data-close=""'),
    ]
    data = f'data-shown="{answer.key}-{at}" data-count="{count}" data-name="{t("verdicts.panel")}"'
    return f'<div class="fn-steps" {data}>{"".join(parts)}</div>'


def _unruled(sentence: str) -> str:
    """A table's row has no table here."""
    return " · ".join(filter(str.strip, sentence.split("|"))) if sentence.startswith("|") else sentence


def _draw_source(workspace: Workspace, mark: Mark, source: Source) -> None:
    if source.table and (row := st.session_state.get("cited_row")):
        _draw_row(workspace, row)
        return
    where = t("results.as_answered") if source.table else citations.location(source, *mark.evidence)
    unbacked = mark.claim and not mark.evidence and not source.table
    st.html(tag("div", "where", where) + (tag("div", "meta", t("verdicts.no_lines")) if unbacked else ""))
    if source.table:
        _draw_total(source, source.table)
    elif source.path:
        _draw_note(workspace, mark, source, source.path)
    elif source.conversation:
        st.html(tag("div", "notice", t("ui.chat_not_note")))
        st.button(
            t("ui.open_chat"),
            icon=":material/chat_bubble:",
            on_click=place.open_chat,
            args=(source.conversation,),
        )
        _as_retrieved(mark, source)
    else:
        st.html(link(source.url or "", f"{t('verdicts.open_page')} ↗", ' class="fn-outside"'))
        _as_retrieved(mark, source)


def _draw_note(workspace: Workspace, mark: Mark, source: Source, path: str) -> None:
    # A backed sentence's lines have been followed, even if the rest of its passage is lost.
    holds = bool(mark.claim and mark.claim.verdict == "backed" and mark.evidence)
    path = (holds and mark.evidence[0].path) or path
    try:
        note = workspace.read(path)
    except FootnoteError as error:
        st.warning(literal(t("ui.note_gone", reason=error)))
        _as_retrieved(mark, source)
        return
    if not holds and note.digest != source.digest:
        _offer_reader(path, None)
        st.warning(t("ui.note_changed"))
        _as_retrieved(mark, source)
        with st.expander(t("ui.note_now")):
            _excerpt(note, ())
        return
    passage = range(source.start_line or 0, (source.end_line or 0) + 1)
    # The same bytes give other lines once a scanned page before them has been read.
    if (
        source.page
        and not source.is_row
        and note.digest == source.digest
        and source.text not in "\n".join(note.lines[passage.start - 1 : passage.stop - 1])
    ):
        _offer_reader(
            path, next((chunk.start_line for chunk in note.chunks if chunk.page == source.page), None)
        )
        _as_retrieved(mark, source)
        return
    lines = {
        n for e in mark.evidence if e.path == path for n in range(e.start_line or 0, (e.end_line or 0) + 1)
    }
    if mark.claim and mark.claim.fault == "changed":  # Another note did, so these lines were not followed.
        lines = _lines_in_passage(mark, source)
    _offer_reader(path, min(lines or passage, default=0))
    _excerpt(note, lines if mark.claim else passage, () if lines else passage)


def _lines_in_passage(mark: Mark, source: Source) -> set[int]:
    def number(offset: int) -> int:
        return (source.start_line or 1) + source.text.count("\n", 0, offset)

    spans = [(line.start, line.end) for line in mark.evidence] if mark.claim else [(0, len(source.text))]
    return {n for start, end in spans for n in range(number(start), number(end) + 1)}


def _offer_reader(path: str, line: int | None) -> None:
    """A link, since a change of page by the server would leave a stray address for Back to lead to."""
    href = html_text(urlencode(place.query(note=path, line=line or 0)))
    label = t("notes_page.open_reader")
    st.html(f'<a class="fn-outside" href="notes?{href}" target="_self" data-leave="">{label}</a>')


def _draw_total(source: Source, table: Table) -> None:
    asked, page, where = _origin(source)
    with st.container(key="total_actions", gap="xxsmall"):
        if asked:
            st.html(tag("div", "verbatim fn-code", asked))
        go = partial(place.open_page, page, **where)
        st.button(t("results.as_now"), type="tertiary", icon=":material/refresh:", on_click=go)
    results.draw(table, "cited", source.query, lambda row: st.session_state.update(cited_row=row))


def _origin(source: Source) -> tuple[str, str, dict[str, str]]:
    """What was asked, and the page and address that ask the same of the whole folder."""
    if source.asked_as == "health":
        return "", "notes", {"health": "folder"}
    if source.asked_as == "backlinks":
        return "", "notes", {"note": source.query}
    if source.asked_as == "tasks" and source.query.endswith("'open'"):
        return source.query, "tasks", {}
    if source.asked_as in ("text", "regex"):
        regex = "1" * (source.asked_as == "regex")
        return source.query, "notes", {"mode": "exact", "q": source.query, "regex": regex}
    return source.query, "notes", {"mode": "sql", "sql": source.query}


def _draw_row(workspace: Workspace, row: Place) -> None:
    """In the panel, so that one row after another can be checked without leaving the answer."""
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
    _excerpt(note, range(row.line, row.line + 1) if row.line and row.line <= len(note.lines) else range(0))


@st.fragment(run_every=POLL_SECONDS)
def _follow(workspace: Workspace, cited: Sequence[Citation], drawn: object) -> None:
    """Not every page with marks watches their notes."""
    if workspace.history.stamp(cited) != drawn:
        st.rerun()


def _as_retrieved(mark: Mark, source: Source) -> None:
    st.html(_numbered(source.text.split("\n"), source.start_line or 1, _lines_in_passage(mark, source), ()))


def _excerpt(note: Note, cited: Collection[int], passage: Collection[int] = ()) -> None:
    """Of a workbook, one sheet, so that the numbers are those of its rows."""
    lines = note.lines
    chunk = note.chunk_at(min(cited or passage or [0]))
    if names := columns_in(chunk.heading)[1]:
        st.html(tag("div", "meta", t("ui.columns", names=" · ".join(names))))
    if sheet := chunk.sheet:
        lines = lines[sheet.above : max(own.end_line for own in note.chunks if own.sheet == sheet)]
        cited, passage = ({line - sheet.above for line in own} for own in (cited, passage))
    middle = cited or passage or [0]
    first, last = max(min(middle) - _LINES_AROUND, 1), min(max(middle) + _LINES_AROUND, len(lines))
    st.html(_numbered(lines[first - 1 : last], first, cited, passage))
    if last - first + 1 < len(lines):
        st.caption(t("ui.note_excerpt", first=first, last=last, total=len(lines)))


def _numbered(lines: Sequence[str], first: int, cited: Collection[int], passage: Collection[int]) -> str:
    rows = []
    for number, line in enumerate(lines, first):
        if number in cited:
            rows.append(f'<mark class="fn-line fn-cited" data-line="{number}">{html_text(line)}</mark>')
        else:
            shown = line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
            style = "fn-line" + " fn-passage" * (number in passage)
            rows.append(f'<div class="{style}" data-line="{number}">{html_text(shown)}</div>')
    return f'<div class="fn-note" tabindex="0">{"".join(rows)}</div>'
