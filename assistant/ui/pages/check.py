"""The Check page: any text, sentence by sentence, against the notes."""

from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import tag
from assistant.ui.widgets import citations, dialogs, sources
from assistant.ui.widgets.status import draw_error, draw_notice, on_refusal
from assistant.workspace import Claim, TextCheck, Workspace, decode, one_line

_UPLOAD_MB = 1
_LONGEST_LINE = 400


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    # By folder. A click during a check ends this script at its next use of the session, but not of this dict.
    latest: dict[Path, TextCheck] = st.session_state.setdefault("checks", {})
    folder, answer = workspace.settings.notes_dir, None
    with st.container(key="check_page"):
        st.title(t("ui.page_check"), anchor=False)
        st.html(tag("div", "lead", t("verdicts.lead")))
        text, submitted = _form(workspace)
        with st.container(), on_refusal():
            if submitted:
                latest.pop(folder, None)
                sources.close()
                with st.spinner(t("verdicts.checking")):
                    latest[folder] = workspace.check(text)
        if found := latest.get(folder):
            # Brackets in the text are its own, and cite nothing here.
            answer = citations.Answer(0, "", workspace.history.as_now(found.checked))
            _draw_result(found, answer)
    sources.draw(workspace, lambda _: answer)


def _form(workspace: Workspace) -> tuple[str, bool]:
    dialogs.word_uploader("upload_text", t("verdicts.too_large", limit=_UPLOAD_MB))
    with st.container(key="upload_text"):
        st.file_uploader(
            t("verdicts.upload"), key="check_file", max_upload_size=_UPLOAD_MB, on_change=_take_file
        )
        if problem := st.session_state.pop("unreadable_file", None):
            draw_error(problem)
    with st.form("check_form", border=False):
        text = st.text_area(t("verdicts.text"), key="check_text", height=180, persist_state="session")
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button(t("verdicts.start"), type="primary")
            st.html(tag("div", "meta", _reach(workspace)))
    return text, submitted


def _take_file() -> None:
    """Into the box, so that what will be checked is seen before anything is sent."""
    if file := st.session_state["check_file"]:
        try:
            st.session_state["check_text"] = decode(file.getvalue())
        except UnicodeError:
            problem = t("claims.unreadable", path=file.name, reason=t("claims.no_text"))
            st.session_state["unreadable_file"] = problem


def _reach(workspace: Workspace) -> str:
    if not (model := workspace.model) or not workspace.settings.reads_again(model.local):
        return t("verdicts.by_code")
    return t("verdicts.by_local" if model.local else "verdicts.by_remote", model=model.label, host=model.host)


def _draw_result(found: TextCheck, answer: citations.Answer) -> None:
    for notice in (*found.notices, *[t("claims.none")] * (not found.claims)):
        draw_notice(notice)
    rows = "".join(_row(answer, claim) for claim in answer.checked.claims)
    spent = tag("div", "meta", found.spent.describe())
    st.html(f'{citations.tally_line(answer.checked)}<ol class="fn-claims">{rows}</ol>{spent}')


def _row(answer: citations.Answer, claim: Claim) -> str:
    lines, places = [], set()
    for line in claim.evidence:
        place = answer.place(claim, line.source)
        citation = None if place is None else answer.marks[place].citation
        if citation and citation.source:
            places.add(f"{answer.key}-{place}")
            quote = tag("span", "quote", one_line(answer.checked.text_of(line), _LONGEST_LINE))
            where = tag("span", "where", citations.location(citation.source, line))
            lines.append(answer.opener(place, quote + where, ' class="fn-source"'))
    marks = " ".join(sorted(places)) or f"{answer.key}-{answer.place(claim, 0)}"
    sentence = f'<span data-marks="{marks}">{tag("span", "value", claim.text)}</span>'
    badge = citations.badge(citations.Mark(claim, None))
    return f'<li class="fn-finding">{sentence}<div>{badge}</div>{"".join(lines)}</li>'
