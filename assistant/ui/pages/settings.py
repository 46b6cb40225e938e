"""The Settings page: the set-up form, and the Notion panel."""

import streamlit as st

from assistant.locales import t
from assistant.ui import access
from assistant.ui.html.escaping import tag
from assistant.ui.widgets import notion, setup_form
from assistant.ui.widgets.status import on_refusal
from assistant.workspace import Workspace


def draw(workspace: Workspace) -> None:
    st.title(t("ui.page_settings"), anchor=False)
    st.html(tag("div", "lead", t("setup.lead")))
    with st.container(), on_refusal():
        workspace.privacy.check()
    with st.container(key="setup"):
        setup_form.draw(workspace.settings)
    access.draw_sign_out()
    if workspace.notion.configured:
        with st.container(key="notion", border=True):
            notion.draw(workspace)
