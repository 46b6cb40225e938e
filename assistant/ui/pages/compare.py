"""The Compare page: one question to several models, side by side."""

from functools import partial
from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import tag
from assistant.ui.widgets import citations, turns
from assistant.ui.widgets.status import on_refusal
from assistant.workspace import Model, Run, Workspace

_Comparison = list[tuple[Model, Run]]
_STREAM_SECONDS = 0.4
_COLUMNS = 3
# Each folder's latest. It is the process's rather than a tab's, so that a reload can still stop it.
_latest: dict[Path, _Comparison] = {}


def draw(workspace: Workspace) -> None:
    st.title(t("ui.page_compare"), anchor=False)
    st.html(tag("div", "lead", t("ui.compare_lead")))
    comparison = _latest.get(workspace.settings.notes_dir, [])
    running = not all(run.done for _, run in comparison)
    with st.container():
        _form(workspace, comparison, running)
    with st.container(key="comparison"):
        if running:
            _stream(comparison)
        elif comparison:
            with st.container():  # A fragment adds one too, so an open card stays open at the end.
                _results(comparison)
    with st.container(key="unseen"):
        citations.listen(partial(_open_citation, workspace, comparison))


def _form(workspace: Workspace, comparison: _Comparison, running: bool) -> None:
    compared = list(dict.fromkeys(model.label for model, _ in comparison))
    ready = workspace.models_to_compare()
    with st.form("compare_form", border=False):
        names = st.multiselect(
            t("ui.models"),
            list(dict.fromkeys(ready + compared)),
            compared or ready[:2],
            placeholder=t("ui.models_example"),
            accept_new_options=True,
            select_all=False,
        )
        st.html(tag("div", "meta", t("ui.models_help")))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            question = st.text_input(t("ui.question"), key="compare_question", persist_state="session")
            submitted = st.form_submit_button(t("ui.compare"), type="primary", disabled=running)
    if submitted and not running:
        with on_refusal():
            _latest[workspace.settings.notes_dir] = workspace.compare(question, names)
            st.rerun()


@st.fragment(run_every=_STREAM_SECONDS)
def _stream(comparison: _Comparison) -> None:
    if all(run.done for _, run in comparison):
        st.rerun()
    _results(comparison)


def _results(comparison: _Comparison) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(tag("div", "question", comparison[0][1].turn.question))
        running = [run for _, run in comparison if not run.done]
        if running and st.button(t("ui.stop"), key="stop", icon=":material/stop_circle:"):
            for run in running:
                run.stop()
    across = min(len(comparison), _COLUMNS)
    for first in range(0, len(comparison), across):
        columns = st.columns(across)
        for position, (model, run) in enumerate(comparison[first : first + across], first):
            with columns[position - first].container(border=True, height="stretch"):
                _column(model, run, position)


def _column(model: Model, run: Run, position: int) -> None:
    turn = run.turn
    st.html(
        tag("div", "card-title", model.label)
        + tag("div", "meta", f"{model.host} · {t('ui.local' if model.local else 'ui.remote')}")
        + tag("div", "meta fn-spent", turns.spent(turn.spent, turn.seconds) if turn.seconds else "")
    )
    turns.draw_reply(
        turn, position, latest=False, draft="" if run.done else run.draft, reasoning=run.reasoning
    )


def _open_citation(workspace: Workspace, comparison: _Comparison, position: int, number: int) -> None:
    for _, run in comparison[position : position + 1]:
        citations.open_citation(workspace, run.turn, number)
