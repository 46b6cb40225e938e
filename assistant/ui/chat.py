"""The chat page. It only watches: a turn runs on the workspace's thread, and outlives any script run."""

from functools import partial

import streamlit as st

from assistant.errors import FootnoteError
from assistant.memory.conversations import UnknownConversation
from assistant.react.trace import Turn
from assistant.texts import t
from assistant.ui import citations, place, reader, turns
from assistant.ui.literal import literal, tag
from assistant.workspace.run import Run
from assistant.workspace.workspace import Workspace

_TURNS_AT_A_TIME = 6
_STREAM_SECONDS = 0.25
_IDLE_SECONDS = 2


def draw(workspace: Workspace) -> None:
    conversation, run, history, revision = place.conversation(), None, [], None
    if conversation:
        # In this order, a turn that ends meanwhile is seen to have changed.
        run, revision = workspace.running(conversation), _revision(workspace, conversation)
        try:
            history = workspace.turns(conversation)
        except UnknownConversation:
            st.info(t("ui.unknown_conversation"))
            place.go_to_conversation(conversation := None)
    with st.container(key="turns"):
        if history:
            _draw_history(history, run)
        else:
            _welcome(workspace)
    with st.container(key="unseen"):
        citations.listen(partial(_open_citation, workspace))
        if conversation and not run:
            _watch(workspace, conversation, revision)
    _draw_input(workspace, run, elsewhere=not run and bool(history) and history[-1].status is None)


def _welcome(workspace: Workspace) -> None:
    with st.container(key="welcome"):
        st.title(t("ui.welcome"), anchor=False)
        st.html(tag("div", "lead", t("ui.welcome_lead", folder=workspace.settings.notes_dir.name)))
        if workspace.model is None:
            st.html(tag("div", "notice", t("ui.welcome_no_model")))


def _draw_history(history: list[Turn], run: Run | None) -> None:
    key = f"turns_shown_{place.conversation()}"
    shown = st.session_state.get(key, _TURNS_AT_A_TIME)
    if first := max(len(history) - shown, 0):
        st.button(
            t("ui.show_earlier", count=first),
            type="tertiary",
            icon=":material/expand_less:",
            on_click=lambda: st.session_state.update({key: shown + 2 * _TURNS_AT_A_TIME}),
        )
    for position, turn in enumerate(history[first:], first):
        latest = position == len(history) - 1
        with st.container(key=f"turn_{position}"):
            if latest and run:
                _stream(run, position)
            else:
                with (
                    st.container()
                ):  # A fragment adds one too, so an open card stays open when the turn ends.
                    turns.draw(turn, position, latest=latest)


@st.fragment(run_every=_STREAM_SECONDS)
def _stream(run: Run, position: int) -> None:
    if run.done:
        st.rerun()
    turns.draw(run.turn, position, latest=True, draft=run.draft, reasoning=run.reasoning)


@st.fragment(run_every=_IDLE_SECONDS)
def _watch(workspace: Workspace, conversation: str, drawn: object) -> None:
    """Redraw when another tab or process has moved the conversation on."""
    if _revision(workspace, conversation) != drawn:
        st.rerun()


def _revision(workspace: Workspace, conversation: str) -> object:
    try:
        return workspace.conversations.get(conversation), workspace.conversations.is_busy(conversation)
    except UnknownConversation:
        return None


def _draw_input(workspace: Workspace, run: Run | None, elsewhere: bool) -> None:
    with st.bottom.container(horizontal=True, horizontal_alignment="center"):
        if refusal := st.session_state.pop("refusal", None):
            st.error(literal(refusal))
        if run:
            st.button(t("ui.stop"), key="stop", icon=":material/stop_circle:", on_click=run.stop)
        elif elsewhere:
            st.caption(t("ui.running_elsewhere"), text_alignment="center")
    # Only outside any container does it make the page follow the end of the chat.
    st.chat_input(t("ui.ask"), key="question", on_submit=_ask, args=(workspace,))


def _ask(workspace: Workspace) -> None:
    question = st.session_state["question"]
    try:
        run = workspace.start(question, place.conversation())
    except FootnoteError as error:
        st.session_state.update(refusal=str(error), question=question)
    else:
        place.go_to_conversation(run.conversation)


def _open_citation(workspace: Workspace, position: int, number: int) -> None:
    try:
        history = workspace.turns(place.conversation() or "")
    except UnknownConversation:  # Deleted in another tab, as the redrawn page will say.
        return
    for turn in history[position : position + 1]:
        for citation in turn.citations:
            if citation.id == number and citation.source:
                title = literal(citation.source.title) or f"\\[{number}\\]"
                place.open_dialog(title, partial(reader.draw, workspace, citation), drawer=True)
