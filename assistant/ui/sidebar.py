"""The sidebar: the folder and its index, the model, web search, memory, cost and past conversations."""

from contextlib import suppress
from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui import folders, place
from assistant.ui.html.escaping import literal, tag
from assistant.ui.widgets import dialogs, personas
from assistant.ui.widgets.status import draw_progress, on_refusal
from assistant.ui.widgets.times import local_time
from assistant.workspace import (
    DEFAULT_PERSONA,
    Conversation,
    IndexStatus,
    Progress,
    UnknownConversation,
    Workspace,
)

_POLL_SECONDS = 2
_AT_A_TIME = 12
_STOP_SECONDS = 5
_EXCERPT_LENGTH = 400


def draw(workspace: Workspace) -> None:
    st.button(
        t("ui.new_conversation"),
        icon=":material/add:",
        width="stretch",
        on_click=place.open_chat,
        args=(None,),
    )
    of_the_chat = () if place.away_from_chat() else (_memory, _spent)
    for section in (_folder, _model, _web_search, *of_the_chat, _conversations):
        with st.container(gap="xxsmall"), on_refusal():
            section(workspace)


def _fact(heading: str, value: str, detail: str = "") -> None:
    st.html(tag("div", "section", heading) + tag("div", "value", value) + tag("div", "meta", detail))


def _folder(workspace: Workspace) -> None:
    folder = workspace.settings.notes_dir
    _fact(t("ui.folder"), folder.name, str(folder))
    _index(workspace)
    st.button(
        t("ui.change_folder"),
        type="tertiary",
        icon=":material/folder_open:",
        on_click=dialogs.open_dialog,
        args=(t("ui.change_folder"), partial(folders.draw_form, str(folder))),
    )


@st.fragment(run_every=_POLL_SECONDS)
def _index(workspace: Workspace) -> None:
    with st.container(gap="xxsmall"), on_refusal():
        status = workspace.index.status()
        _index_state(status)
        if status.offer_multilingual:
            st.html(tag("div", "notice", t("ui.offer_multilingual")))
            if st.button(t("ui.use_multilingual"), type="tertiary", icon=":material/translate:"):
                workspace.index.use_multilingual_model()


def _index_state(status: IndexStatus) -> None:
    st.html(tag("div", "meta", _totals(status)))
    total = status.embedded + status.to_embed
    filling = t("search.filling", count=status.to_embed, total=total)
    # While the model loads there is no progress to report yet, but the bar belongs there.
    waiting = Progress("embedding", status.embedded, total) if filling in status.notices else None
    if progress := status.progress or waiting:
        draw_progress(progress)
    for notice in status.notices:
        if notice not in (filling, t("search.offer_multilingual")):  # The bar and the button say these.
            st.html(tag("div", "notice", notice))


def _totals(status: IndexStatus) -> str:
    parts = [t("ui.notes", count=status.notes), t("ui.passages", count=status.chunks)]
    if status.skipped:
        parts.append(t("ui.skipped", count=status.skipped))
    return " · ".join(parts)


def _model(workspace: Workspace) -> None:
    if model := workspace.model:
        _fact(t("ui.model"), model.label, model.host)
        st.html(tag("div", "meta", t("ui.local" if model.local else "ui.remote")))
    else:
        _fact(t("ui.model"), t("ui.no_model"))
        place.link("settings", t("setup.open_settings"), ":material/tune:")


def _web_search(workspace: Workspace) -> None:
    if workspace.settings.tavily_key:
        _fact(t("ui.web_search"), t("ui.tavily_on"))
    else:
        _fact(t("ui.web_search"), t("ui.tavily_off"), t("ui.tavily_how"))
        place.link("settings", t("setup.open_settings"), ":material/tune:")


def _spent(workspace: Workspace) -> None:
    with suppress(UnknownConversation):
        if (conversation := place.conversation()) and (
            spent := workspace.history.spent(conversation).describe()
        ):
            st.html(tag("div", "section", t("ui.spent")) + tag("div", "meta fn-spent", spent))


def _memory(workspace: Workspace) -> None:
    state = None
    with suppress(UnknownConversation):  # The chat page says so.
        state = workspace.context(place.conversation())
    if state is None:
        return
    used = t(
        "ui.context_estimated" if state.estimated else "ui.context", used=state.used, budget=state.budget
    )
    compressed = (
        t("ui.compressed", count=state.compressed_turns) if state.compressed_turns else t("ui.not_compressed")
    )
    _fact(t("ui.memory"), used, compressed)
    st.progress(min(state.used / state.budget, 1.0))
    if state.summary:
        with st.expander(t("ui.summary"), type="compact"):
            st.html(tag("div", "verbatim", state.summary))


def _conversations(workspace: Workspace) -> None:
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
