"""The Notes page picks its view from the URL, and draws it again when the folder changes."""

from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import tag
from assistant.ui.pages.notes import (
    address,
    attachments,
    folder_health,
    health,
    privacy,
    rail,
    reading,
    search,
)
from assistant.ui.widgets.status import draw_progress, on_refusal, redraw_on_change
from assistant.workspace import Progress, Workspace

_POLL_SECONDS = 1


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).parent / "style.css")
    address.listen()
    with on_refusal():
        if being_read(workspace):
            st.title(t("ui.page_notes"), anchor=False)
            search.draw_while_reading(workspace)
            wait_for_reading(workspace)
        else:
            _draw_view(workspace)


def _draw_view(workspace: Workspace) -> None:
    index, path, note = workspace.index, st.query_params.get("note", ""), None
    files, at_health = workspace.attachments(path), "health" in st.query_params

    def state() -> object:
        return index.revision(), files.changed(), at_health and health.figures(index)

    redraw_on_change(state, state())
    with st.container(key="note_page"):
        side = st.container(key="note_rail")
        if path:
            with st.container(key="note_reader"), on_refusal():
                note = reading.draw(workspace, files, path)
        elif file := st.query_params.get("file"):
            with st.container(key="note_file"), on_refusal():
                attachments.draw(files, file)
        elif st.query_params.get("health") == "folder":
            with st.container(key="note_folder_health"), on_refusal():
                folder_health.draw(workspace)
        elif at_health:
            with st.container(key="note_health"), on_refusal():
                health.draw(workspace)
        elif "privacy" in st.query_params:
            with st.container(key="note_privacy"), on_refusal():
                privacy.draw(workspace)
        else:
            with st.container(key="note_finder"), on_refusal():
                search.draw(workspace)
    with side:
        rail.draw(index.paths(), path or st.query_params.get("within", ""), note)


def being_read(workspace: Workspace) -> Progress | None:
    status = workspace.index.status()
    return None if status.whole else status.progress


@st.fragment(run_every=_POLL_SECONDS)
def wait_for_reading(workspace: Workspace) -> None:
    """The views would wait for the whole folder too, but with nothing on the screen."""
    with on_refusal():
        if progress := being_read(workspace):
            draw_progress(progress)
            st.html(tag("div", "meta", t("notes_page.being_read")))
        else:
            st.rerun()
