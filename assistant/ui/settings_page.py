"""The Settings page."""

import streamlit as st

from assistant.search.filters import Filters
from assistant.texts import t
from assistant.ui import notion_panel, setup_form
from assistant.ui.literal import literal, tag
from assistant.workspace.workspace import Workspace


def draw(workspace: Workspace) -> None:
    st.title(t("ui.page_settings"), anchor=False)
    st.html(tag("div", "lead", t("setup.lead")))
    with st.container():
        _warn_of_unmatched_folders(workspace)
    with st.container(key="setup"):
        setup_form.draw(workspace.settings)
    if workspace.notion.configured:
        with st.container(key="notion", border=True):
            notion_panel.draw(workspace)


def _warn_of_unmatched_folders(workspace: Workspace) -> None:
    """A slip in a private folder's name would leave its notes open."""
    for name in workspace.settings.private_folders:
        if workspace.index.paths() and not workspace.index.notes(Filters(folder=name), 1).total:
            st.warning(literal(t("setup.private_unmatched", name=name)))
