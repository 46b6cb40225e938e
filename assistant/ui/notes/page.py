"""The Notes page picks its view from the URL."""

from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts, sidebar
from assistant.ui.literal import tag
from assistant.ui.notes import address, finder, health, privacy, reading
from assistant.workspace import Progress, Workspace

_POLL_SECONDS = 1


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).parent / "style.css")
    address.listen()
    with alerts.on_refusal():
        if _being_read(workspace):
            st.title(t("ui.page_notes"), anchor=False)
            _wait_for_reading(workspace)
        elif path := st.query_params.get("note"):
            with st.container(key="note_reader"):
                reading.draw(workspace, path)
        elif "health" in st.query_params:
            with st.container(key="note_health"):
                health.draw(workspace)
        elif "privacy" in st.query_params:
            with st.container(key="note_privacy"):
                privacy.draw(workspace)
        else:
            with st.container(key="note_finder"):
                finder.draw(workspace)


def _being_read(workspace: Workspace) -> Progress | None:
    status = workspace.index.status()
    return None if status.whole else status.progress


@st.fragment(run_every=_POLL_SECONDS)
def _wait_for_reading(workspace: Workspace) -> None:
    """The views would wait for the whole folder too, but with nothing on the screen."""
    with alerts.on_refusal():
        if progress := _being_read(workspace):
            st.progress(min(progress.done / (progress.total or 1), 1.0), sidebar.progress_text(progress))
            st.html(tag("div", "meta", t("library.being_read")))
        else:
            st.rerun()
