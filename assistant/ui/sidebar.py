"""The sidebar: past conversations, and a line each for the folder, the model, web search and compression."""

from contextlib import suppress
from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui import folders, place
from assistant.ui.html.escaping import literal, tag
from assistant.ui.widgets import dialogs, lists, personas
from assistant.ui.widgets.status import POLL_SECONDS, draw_notice, draw_progress, on_refusal
from assistant.ui.widgets.times import local_time
from assistant.workspace import (
    DEFAULT_PERSONA,
    Conversation,
    IndexStatus,
    Progress,
    UnknownConversation,
    Workspace,
)

_AT_A_TIME = 20
_STOP_SECONDS = 5
_EXCERPT_LENGTH = 400


def draw(workspace: Workspace) -> None:
    with on_refusal():
        st.session_state["unread"] = workspace.conversations.unread()
    st.button(
        t("ui.new_conversation"),
        key="new_conversation",
        icon=":material/add:",
        width="stretch",
        on_click=place.open_chat,
        args=(None,),
    )
    with st.container(key="conversations", gap=None), on_refusal():
        _conversations(workspace)
    with st.container(key="state", gap=None):
        for line in (_folder, _house_rules, _model, _web_search, _memory):
            with st.container(gap=None), on_refusal():
                line(workspace)


@st.fragment(run_every=POLL_SECONDS)
def _folder(workspace: Workspace) -> None:
    with st.container(gap=None), on_refusal():
        folders.of_this_tab()  # Another tab may just have changed the default folder.
        if workspace.conversations.unread() != st.session_state.get("unread", []):
            st.rerun()  # A routine has run, and belongs in the list.
        status = workspace.index.status()
        name = t("ui.sample_notes") if workspace.settings.sample else workspace.settings.notes_dir.name
        label = f"{literal(name)} *{t('ui.notes', count=status.notes)}*"
        if st.button(label, "change_folder", type="tertiary", icon=":material/folder_open:"):
            folders.open_chooser()
            st.rerun()
        _index_state(status)
        if status.offer_multilingual:
            draw_notice(t("ui.offer_multilingual"))
            if st.button(t("ui.use_multilingual"), type="tertiary", icon=":material/translate:"):
                workspace.index.use_multilingual_model()


def _index_state(status: IndexStatus) -> None:
    total = status.embedded + status.to_embed
    filling = t("search.filling", count=status.to_embed, total=total)
    # While the model loads there is no progress to report yet, but the bar belongs there.
    waiting = Progress("embedding", status.embedded, total) if filling in status.notices else None
    if progress := status.progress or waiting:
        draw_progress(progress)
    # The bar and the button say two of these, and the third is the user's own choice.
    said = (filling, t("search.offer_multilingual"), t("search.keyword_only", why=t("search.model_off")))
    for notice in status.notices:
        if notice not in said:
            draw_notice(notice)


def _house_rules(workspace: Workspace) -> None:
    if rules := workspace.house_rules():
        state = t("ui.rules_off") if rules.obstacle else t("ui.rules_on")
        place.link("notes", f"{literal(rules.path)} *{state}*", ":material/gavel:", note=rules.path)
        if rules.obstacle:
            draw_notice(rules.obstacle)


def _model(workspace: Workspace) -> None:
    if model := workspace.model:
        where = t("ui.local") if model.local else t("ui.remote", host=model.host)
        label = f"{literal(model.name)} *{literal(where)}*"
        place.link("settings", label, ":material/computer:" if model.local else ":material/cloud:")
    else:
        place.link("settings", t("ui.no_model"), ":material/cloud_off:")


def _web_search(workspace: Workspace) -> None:
    is_on = workspace.settings.tavily_key
    label = f"{t('ui.web_search')} *{t('ui.tavily_on' if is_on else 'ui.tavily_off')}*"
    place.link("settings", label, ":material/public:" if is_on else ":material/public_off:")


def _memory(workspace: Workspace) -> None:
    """Of the conversation in the chat."""
    conversation, state, spent = place.conversation(), None, ""
    with suppress(UnknownConversation):  # The chat page says so.
        state = None if place.away_from_chat() else workspace.context(conversation)
        spent = workspace.history.spent(conversation).describe() if state and conversation else ""
    if state is None:
        return
    count, share = state.compressed_turns, min(state.used / state.budget, 1.0)
    compressed = t("ui.compressed", count=count) if count else t("ui.not_compressed")
    label = f"{t('ui.memory', share=share)} *{compressed}*"
    with st.popover(label, type="tertiary", icon=":material/compress:"):
        used = "ui.context_estimated" if state.estimated else "ui.context"
        st.progress(share, t(used, used=state.used, budget=state.budget))
        st.html(tag("div", "meta", t("ui.memory_help")))
        if state.summary:
            st.html(tag("div", "section", t("ui.summary")) + tag("div", "verbatim", state.summary))
        if spent:
            st.html(tag("div", "section", t("ui.spent")) + tag("div", "meta", spent))


def _conversations(workspace: Workspace) -> None:
    recent = workspace.conversations.recent(lists.needed("conversations", _AT_A_TIME))
    if not recent:
        st.html(tag("div", "meta", t("ui.no_conversations")))
    elif query := _query():
        _matches(workspace, query)
        return
    for conversation in lists.shown("conversations", recent, _AT_A_TIME):
        _row(workspace, conversation)


def _query() -> str:
    label = t("ui.search_conversations")
    return st.text_input(
        label,
        key="chat_search",
        placeholder=label,
        label_visibility="collapsed",
        icon=":material/search:",
        live=True,
    ).strip()


def _matches(workspace: Workspace, query: str) -> None:
    if not (found := workspace.recall.conversations(query)):
        st.html(tag("div", "meta", t("ui.no_matches")))
    for match in found:
        _row(workspace, workspace.conversations.get(match.conversation))
        st.html(tag("div", "meta fn-excerpt", match.words[:_EXCERPT_LENGTH]))


def _row(workspace: Workspace, conversation: Conversation) -> None:
    kind = "current" if conversation.id == place.conversation() else "other"
    key = f"conversation_{kind}_{conversation.id}"
    detail = local_time(conversation.updated_at)
    if conversation.unread:
        detail = f"● {t('ui.unread')} · {detail}"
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
        with on_refusal():
            _act(workspace, conversation, action)


def _act(workspace: Workspace, conversation: Conversation, action: str) -> None:
    if action == "export":
        text = workspace.history.export(conversation.id)
        dialogs.offer_file(t("ui.export"), f"{conversation.title[:60]} footnote.md", text.encode())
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
