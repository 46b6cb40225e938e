"""A cited note, with the cited lines highlighted, or a cited part of an earlier chat."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import dialogs, place
from assistant.ui.citations import location
from assistant.ui.literal import html_text, literal, tag
from assistant.ui.notes import address
from assistant.workspace import Citation, Source, Turn, Workspace

# A note can have 20 MB, which no browser lays out quickly.
_LINES_AROUND = 400
_LONGEST_LINE = 20_000


def open_citation(workspace: Workspace, turn: Turn, number: int) -> None:
    for citation in turn.citations:
        if citation.id == number and (source := citation.source):
            title = literal(source.title) or f"\\[{number}\\]"
            dialogs.open_dialog(title, partial(_draw, workspace, citation, source), drawer=True)


def _draw(workspace: Workspace, citation: Citation, source: Source) -> None:
    st.html(tag("div", "where", location(source)))
    if citation.fault not in (None, "changed"):
        st.warning(literal(t("ui.unverified", problem=citation.problem)))
    if source.path is None:
        _earlier_chat(source)
        return
    try:
        note = workspace.read(source.path)
    except FootnoteError as error:
        st.warning(literal(t("ui.note_gone", reason=error)))
        _as_retrieved(source)
        return
    if st.button(t("library.open_reader"), key="whole_note", type="tertiary", icon=":material/menu_book:"):
        line = source.start_line if note.digest == source.digest else None
        dialogs.finish_dialog(partial(place.open_note, address.query(note=source.path, line=line or 0)))
    if note.digest != source.digest:
        st.warning(t("ui.note_changed"))
        _as_retrieved(source)
        with st.expander(t("ui.note_now")):
            _excerpt(note.lines, range(0))
    else:
        _excerpt(note.lines, range(source.start_line or 0, (source.end_line or 0) + 1))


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
