"""The frame around every page. It imports little, so that something is painted at once."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from assistant.errors import FootnoteError
from assistant.texts import t
from assistant.ui import folder_form, folders, place
from assistant.ui.literal import literal

if TYPE_CHECKING:
    from assistant.workspace.workspace import Workspace

_HERE = Path(__file__).parent


def draw() -> None:
    st.set_page_config(page_title="Footnote", page_icon=_HERE / "icon.svg", initial_sidebar_state="auto")
    st.html(_HERE / "style.css")
    st.sidebar.html('<div class="fn-brand">Footnote<sup>1</sup></div>')
    try:
        settings = folders.settings_for(place.folder())
        with st.spinner(t("ui.opening")):
            workspace = folders.workspace_for(settings)
    except FootnoteError as error:
        st.title(t("ui.cannot_open"), anchor=False)
        st.error(literal(str(error)))
        folder_form.draw("")
    else:
        _draw_workspace(workspace)


def _draw_workspace(workspace: "Workspace") -> None:
    from assistant.ui import chat, sidebar

    pages = [st.Page(partial(chat.draw, workspace), title="Footnote", url_path="chat", default=True)]
    try:
        st.navigation(pages, position="top").run()
    except FootnoteError as error:
        st.error(literal(str(error)))
    with st.sidebar:
        sidebar.draw(workspace)
    place.draw_dialog()
