"""The Changes page: the pending edits of every conversation, and what was written."""

from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import literal, tag
from assistant.ui.widgets import edits, lists
from assistant.ui.widgets.status import redraw_on_change
from assistant.ui.widgets.times import local_time
from assistant.workspace import ChangeSet, Edit, Workspace

_AT_A_TIME = 10


def draw(workspace: Workspace) -> None:
    read = partial(_read, workspace, lists.needed("changes", _AT_A_TIME))
    pending, history, _ = drawn = read()
    st.title(t("ui.page_changes"), anchor=False)
    st.html(tag("div", "lead", t("ui.changes_lead")))
    with st.container(key="pending"):
        st.subheader(t("ui.waiting"), anchor=False)
        _pending(workspace, pending)
    with st.container(key="written"):
        st.subheader(t("ui.written"), anchor=False)
        if not history:
            st.html(tag("div", "empty", t("ui.nothing_written")))
        for change_set in lists.shown("changes", history, _AT_A_TIME):
            edits.draw_decision(workspace, change_set, _origin(workspace, change_set))
    redraw_on_change(read, drawn)


def _read(workspace: Workspace, limit: int) -> tuple[list[Edit], list[ChangeSet], object]:
    """While edits wait, any change of the notes may have made one a conflict."""
    pending = workspace.edits.pending()
    return (
        pending,
        workspace.edits.history(limit, with_rejected=True),
        pending and workspace.index.revision(),
    )


def _pending(workspace: Workspace, pending: list[Edit]) -> None:
    if not pending:
        st.html(tag("div", "empty", t("ui.nothing_waiting")))
    for conversation in dict.fromkeys(edit.conversation for edit in pending):
        with st.container(gap="xxsmall"):
            st.button(
                literal(workspace.conversations.get(conversation).title),
                key=f"origin_{conversation}",
                type="tertiary",
                icon=":material/chat_bubble:",
                on_click=place.open_chat,
                args=(conversation,),
            )
            edits.draw_review(workspace, conversation, [e for e in pending if e.conversation == conversation])


def _origin(workspace: Workspace, change_set: ChangeSet) -> str:
    title = change_set.conversation and workspace.conversations.get(change_set.conversation).title
    parts = [f"#{change_set.id}", local_time(change_set.at), t("ui.from_chat", title=title) if title else ""]
    return " · ".join(filter(None, parts))
