"""The Settings page."""

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts, notion_panel, setup_form
from assistant.ui.literal import tag
from assistant.workspace import Workspace


def draw(workspace: Workspace) -> None:
    st.title(t("ui.page_settings"), anchor=False)
    st.html(tag("div", "lead", t("setup.lead")))
    with st.container(), alerts.on_refusal():
        workspace.privacy.check()
    with st.container(key="setup"):
        setup_form.draw(workspace.settings)
    if workspace.notion.configured:
        with st.container(key="notion", border=True):
            notion_panel.draw(workspace)
