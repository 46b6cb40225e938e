"""Choosing another notes folder."""

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import dialogs, folders, place
from assistant.ui.literal import literal


def draw(present: str) -> None:
    with st.form("folder_form", border=False):
        path = st.text_input(t("ui.folder_path"), present, placeholder="~/Documents/notes")
        st.caption(t("ui.folder_help"))
        submitted = st.form_submit_button(t("ui.folder_open"), type="primary")
    if submitted:
        _open(path)


def draw_inline() -> None:
    with (
        st.form("inline_folder_form", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        path = st.text_input(t("setup.own_folder"), placeholder="~/Documents/notes")
        submitted = st.form_submit_button(t("setup.use_folder"))
    if submitted:
        _open(path)


def _open(path: str) -> None:
    try:
        place.go_to_folder(key := folders.choose(path))
    except FootnoteError as error:
        st.error(literal(str(error)))
        return
    try:
        folders.remember(key)
    except FootnoteError as error:  # The folder is open all the same.
        st.toast(literal(str(error)))
    dialogs.close_dialog()
    st.rerun()
