"""Past conversations: resuming, renaming and deleting them."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from assistant.errors import FootnoteError
from assistant.memory.conversations import Conversation
from assistant.texts import t
from assistant.ui import place
from assistant.ui.literal import literal, tag
from assistant.ui.turns import local_time
from assistant.workspace.workspace import Workspace

_AT_A_TIME = 12
_STOP_SECONDS = 5


def draw(workspace: Workspace) -> None:
    shown = st.session_state.get("conversations_shown", _AT_A_TIME)
    recent = workspace.conversations.recent(shown + 1)
    st.html(tag("div", "section", t("ui.conversations")))
    if not recent:
        st.html(tag("div", "meta", t("ui.no_conversations")))
    for conversation in recent[:shown]:
        _row(workspace, conversation)
    if len(recent) > shown:
        st.button(
            t("ui.show_more"),
            type="tertiary",
            on_click=lambda: st.session_state.update(conversations_shown=shown + 2 * _AT_A_TIME),
        )


def _row(workspace: Workspace, conversation: Conversation) -> None:
    kind = "current" if conversation.id == place.conversation() else "other"
    key = f"conversation_{kind}_{conversation.id}"
    with st.container(key=key, horizontal=True, wrap=False, vertical_alignment="center", gap=None):
        st.button(
            f"{literal(conversation.title)} *{local_time(conversation.updated_at)}*",
            key=f"resume_{conversation.id}",
            type="tertiary",
            width="stretch",
            on_click=place.go_to_conversation,
            args=(conversation.id,),
        )
        actions = {t("ui.rename"): _rename, t("ui.delete"): _delete}
        menu = f"actions_{conversation.id}"
        if action := st.menu_button(
            t("ui.actions"), list(actions), key=menu, type="tertiary", icon=":material/more_horiz:"
        ):
            place.open_dialog(action, partial(actions[action], workspace, conversation))


def _rename(workspace: Workspace, conversation: Conversation) -> None:
    with st.form("rename_form", border=False):
        title = st.text_input(t("ui.title"), conversation.title)
        submitted = st.form_submit_button(t("ui.save"), type="primary")
    if submitted:
        _finish(lambda: workspace.conversations.rename(conversation.id, title))


def _delete(workspace: Workspace, conversation: Conversation) -> None:
    def delete() -> None:
        if run := workspace.running(conversation.id):
            run.stop()
            run.wait(_STOP_SECONDS)
        workspace.conversations.delete(conversation.id)
        if place.conversation() == conversation.id:
            place.go_to_conversation(None)

    st.text(t("ui.delete_warning", title=conversation.title))
    with st.container(horizontal=True):
        confirmed, cancelled = st.button(t("ui.delete"), type="primary"), st.button(t("ui.cancel"))
    if confirmed:
        _finish(delete)
    elif cancelled:
        place.close_dialog()
        st.rerun()


def _finish(change: Callable[[], None]) -> None:
    try:
        change()
    except FootnoteError as error:
        st.error(literal(str(error)))
    else:
        place.close_dialog()
        st.rerun()
