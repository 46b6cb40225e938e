"""The Routines page, and the dialog that makes a routine of a question."""

from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import literal, tag
from assistant.ui.widgets import dialogs
from assistant.ui.widgets.status import draw_error, on_refusal, redraw_on_change
from assistant.ui.widgets.times import local_time
from assistant.workspace import Routine, Workspace


def draw(workspace: Workspace) -> None:
    st.title(t("ui.page_routines"), anchor=False)
    st.html(tag("div", "lead", t("routines.lead")))
    for routine in (routines := workspace.routines.all()):
        _draw_routine(workspace, routine)
    if st.button(t("routines.new"), icon=":material/add:"):
        ask_name(workspace, "")
    st.html(tag("div", "meta", t("routines.folder", folder=workspace.routines.folder)))
    redraw_on_change(workspace.routines.all, routines)


def ask_name(workspace: Workspace, request: str) -> None:
    dialogs.open_dialog(t("routines.save"), partial(_form, workspace, request))


def _draw_routine(workspace: Workspace, routine: Routine) -> None:
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            due = routine.next_run
            when = (
                t("routines.next", schedule=routine.schedule, time=local_time(due))
                if due
                else t("routines.no_schedule")
            )
            st.html(tag("div", "card-title", f"/{routine.name}") + tag("div", "meta", when))
            is_run = st.button(
                t("routines.run"),
                f"run_{routine.name}",
                icon=":material/play_arrow:",
                disabled=bool(routine.problem),
            )
        if routine.problem:
            draw_error(routine.problem)
        else:
            st.html(tag("div", "verbatim", routine.request))
        if is_run:
            with on_refusal():
                place.open_chat(workspace.start(workspace.routines.request(routine.name)).conversation)
                st.rerun()


def _form(workspace: Workspace, request: str) -> None:
    with st.form("routine_form", border=False):
        name = st.text_input(t("routines.name"), placeholder="unpaid-invoices")
        request = st.text_area(t("routines.request"), request, height="content")
        schedule = st.text_input(t("routines.schedule"), placeholder="0 7 * * 1-5")
        st.html(tag("div", "meta", t("routines.schedule_help")))
        is_sent = st.form_submit_button(t("ui.save"), type="primary")

    def save() -> None:
        saved = workspace.routines.save(name, request, schedule)
        st.toast(literal(t("routines.saved", name=saved.name)))

    if is_sent:
        dialogs.finish_dialog(save)
