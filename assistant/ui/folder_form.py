"""Choosing another notes folder."""

import streamlit as st

from assistant.errors import FootnoteError
from assistant.texts import t
from assistant.ui import folders, place
from assistant.ui.literal import literal


def draw(present: str) -> None:
    with st.form("folder_form", border=False):
        path = st.text_input(t("ui.folder_path"), present, placeholder="~/Documents/notes")
        st.caption(t("ui.folder_help"))
        submitted = st.form_submit_button(t("ui.folder_open"), type="primary")
    if submitted:
        try:
            place.go_to_folder(folders.choose(path))
        except FootnoteError as error:
            st.error(literal(str(error)))
        else:
            place.close_dialog()
            st.rerun()
