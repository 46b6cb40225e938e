"""The Notes page picks its view from the URL."""

from pathlib import Path

import streamlit as st

from assistant.ui import alerts
from assistant.ui.notes import address, finder, health, reading
from assistant.workspace.workspace import Workspace


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).parent / "style.css")
    address.listen()
    with alerts.on_refusal():
        if path := st.query_params.get("note"):
            with st.container(key="note_reader"):
                reading.draw(workspace, path)
        elif "health" in st.query_params:
            with st.container(key="note_health"):
                health.draw(workspace)
        else:
            with st.container(key="note_finder"):
                finder.draw(workspace)
