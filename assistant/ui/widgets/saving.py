"""The dialog that asks where an answer or a report is to be saved."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui.widgets import dialogs
from assistant.workspace import Workspace

_MOST_FOLDERS = 2000


def ask_where(workspace: Workspace, title: str, propose: Callable[[str], object]) -> None:
    """`propose` gets the note's path."""
    dialogs.open_dialog(
        t("ui.save_note"), partial(_form, workspace, *workspace.edits.usual_place(title), propose)
    )


def _form(workspace: Workspace, usual: str, name: str, propose: Callable[[str], object]) -> None:
    folders = dict.fromkeys([usual or "/", "/", *sorted(list(workspace.index.folders())[:_MOST_FOLDERS])])
    with st.form("save_note", border=False):
        name = st.text_input(t("ui.note_name"), name)
        folder = st.selectbox(
            t("ui.note_folder"), folders, accept_new_options=True, help=t("ui.note_folder_help")
        )
        is_sent = st.form_submit_button(t("ui.preview_note"), type="primary")
    if is_sent:
        dialogs.finish_dialog(lambda: propose(f"{(folder or '').strip('/')}/{name}".lstrip("/")))
