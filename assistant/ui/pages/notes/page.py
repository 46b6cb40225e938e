"""The Notes page picks its view from the URL."""

from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import tag
from assistant.ui.pages.notes import address, health, privacy, reading, search
from assistant.ui.widgets.status import draw_progress, on_refusal
from assistant.workspace import Progress, Workspace

_POLL_SECONDS = 1


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).parent / "style.css")
    address.listen()
    with on_refusal():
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
                search.draw(workspace)


def _being_read(workspace: Workspace) -> Progress | None:
    status = workspace.index.status()
    return None if status.whole else status.progress


@st.fragment(run_every=_POLL_SECONDS)
def _wait_for_reading(workspace: Workspace) -> None:
    """The views would wait for the whole folder too, but with nothing on the screen."""
    with on_refusal():
        if progress := _being_read(workspace):
            draw_progress(progress)
            st.html(tag("div", "meta", t("notes_page.being_read")))
        else:
            st.rerun()
