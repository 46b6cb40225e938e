"""The Research page: asking, and the list of runs. The one that is open is named in the URL."""

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts, place, study_view, watching
from assistant.ui.literal import literal, tag
from assistant.ui.times import local_time
from assistant.workspace import ResearchRun, UnknownRun, Workspace

_AT_A_TIME = 10


def draw(workspace: Workspace) -> None:
    if identifier := st.query_params.get("run"):
        try:
            study = workspace.research.get(identifier)
        except UnknownRun:
            st.info(t("studies.unknown"))
            study_view.go_to(None)
        else:
            with st.container(key="study"):
                study_view.draw(workspace, study)
            return
    with st.container(key="studies"):
        st.title(t("ui.page_research"), anchor=False)
        st.html(tag("div", "lead", t("studies.lead")))
        if workspace.model:
            _form(workspace)
        else:
            with st.container(gap="xxsmall"):
                st.html(tag("div", "notice", t("studies.needs_model")))
                place.link("settings", t("setup.set_up_model"), ":material/tune:")
        _past(workspace)


def _form(workspace: Workspace) -> None:
    settings = workspace.settings
    reach = t("studies.notes_and_web" if settings.tavily_key else "studies.notes_only")
    with st.form("research_form", border=False):
        question = st.text_area(t("ui.question"), placeholder=t("studies.example"), key="research_question")
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button(t("studies.start"), type="primary")
            st.html(tag("div", "meta", f"{reach} · {t('studies.budget', tokens=settings.research_tokens)}"))
    if submitted:
        with alerts.on_refusal():
            study_view.go_to(workspace.research.start(question))
            st.rerun()


def _past(workspace: Workspace) -> None:
    def statuses() -> list[tuple[str, str]]:
        return [(study.id, study.status) for study in workspace.research.recent()]

    drawn, studies = statuses(), workspace.research.recent()
    shown = st.session_state.get("studies_shown", _AT_A_TIME)
    if studies:
        st.subheader(t("studies.past"), anchor=False)
    with st.container(gap="xxsmall"):
        for study in studies[:shown]:
            _row(study)
    if len(studies) > shown:
        st.button(
            t("ui.show_more"),
            key="more_studies",
            type="tertiary",
            on_click=lambda: st.session_state.update(studies_shown=shown + 2 * _AT_A_TIME),
        )
    watching.redraw_on_change(statuses, drawn)


def _row(study: ResearchRun) -> None:
    detail = f"{t(f'studies.{study.status}')} · {local_time(study.created_at)}"
    st.button(
        f"{literal(study.question[:200])} *{literal(detail)}*",
        key=f"resume_study_{study.id}",
        type="tertiary",
        width="stretch",
        on_click=study_view.go_to,
        args=(study.id,),
    )
