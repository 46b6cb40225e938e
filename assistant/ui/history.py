"""Past conversations: searching, resuming, renaming, exporting and deleting them."""

from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts, dialogs, downloads, personas, place
from assistant.ui.literal import literal, tag
from assistant.ui.times import local_time
from assistant.workspace import DEFAULT_PERSONA, Conversation, Workspace

_AT_A_TIME = 12
_STOP_SECONDS = 5
_EXCERPT_LENGTH = 400


def draw(workspace: Workspace) -> None:
    shown = st.session_state.get("conversations_shown", _AT_A_TIME)
    recent = workspace.conversations.recent(shown + 1)
    st.html(tag("div", "section", t("ui.conversations")))
    if not recent:
        st.html(tag("div", "meta", t("ui.no_conversations")))
    elif query := _query():
        _matches(workspace, query)
        return
    for conversation in recent[:shown]:
        _row(workspace, conversation)
    if len(recent) > shown:
        st.button(
            t("ui.show_more"),
            type="tertiary",
            on_click=lambda: st.session_state.update(conversations_shown=shown + 2 * _AT_A_TIME),
        )


def _query() -> str:
    label = t("ui.search_conversations")
    return st.text_input(
        label, key="chat_search", placeholder=label, label_visibility="collapsed", icon=":material/search:"
    ).strip()


def _matches(workspace: Workspace, query: str) -> None:
    if not (found := workspace.recall.conversations(query)):
        st.html(tag("div", "meta", t("ui.no_matches")))
    for match in found:
        _row(workspace, workspace.conversations.get(match.conversation))
        st.html(tag("div", "meta fn-excerpt", match.text[:_EXCERPT_LENGTH]))


def _row(workspace: Workspace, conversation: Conversation) -> None:
    kind = "current" if conversation.id == place.conversation() else "other"
    key = f"conversation_{kind}_{conversation.id}"
    detail = local_time(conversation.updated_at)
    if conversation.persona != DEFAULT_PERSONA:
        detail += f" · {personas.name_of(conversation.persona)}"
    with st.container(key=key, horizontal=True, wrap=False, vertical_alignment="center", gap=None):
        st.button(
            f"{literal(conversation.title)} *{literal(detail)}*",
            key=f"resume_{conversation.id}",
            type="tertiary",
            width="stretch",
            on_click=place.open_chat,
            args=(conversation.id,),
        )
        action = st.menu_button(
            t("ui.actions"),
            ["rename", "export", "journal", "delete"],
            format_func=lambda name: t(f"ui.{name}"),
            key=f"actions_{conversation.id}",
            type="tertiary",
            icon=":material/more_horiz:",
        )
    if action:
        with alerts.on_refusal():
            _act(workspace, conversation, action)


def _act(workspace: Workspace, conversation: Conversation, action: str) -> None:
    if action == "export":
        text = workspace.history.export(conversation.id)
        downloads.offer(t("ui.export"), f"{conversation.title[:60]} footnote.md", text.encode())
    elif action == "journal":
        workspace.edits.journal(conversation.id)
        place.open_chat(conversation.id)
        st.rerun()
    else:
        body = _rename if action == "rename" else _delete
        dialogs.open_dialog(t(f"ui.{action}"), partial(body, workspace, conversation))


def _rename(workspace: Workspace, conversation: Conversation) -> None:
    with st.form("rename_form", border=False):
        title = st.text_input(t("ui.title"), conversation.title)
        submitted = st.form_submit_button(t("ui.save"), type="primary")
    if submitted:
        dialogs.finish_dialog(lambda: workspace.conversations.rename(conversation.id, title))


def _delete(workspace: Workspace, conversation: Conversation) -> None:
    def delete() -> None:
        if run := workspace.running(conversation.id):
            run.stop()
            run.wait(_STOP_SECONDS)
        workspace.conversations.delete(conversation.id)
        place.leave(conversation.id)

    dialogs.confirm(t("ui.delete_warning", title=conversation.title), t("ui.delete"), delete)
