"""The chat page. It only watches: a turn runs on the workspace's thread, and outlives any script run."""

from functools import partial

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import (
    alerts,
    citations,
    clipboard,
    decisions,
    personas,
    place,
    reader,
    review,
    rounds,
    sent,
    turns,
    watching,
    welcome,
)
from assistant.ui.literal import literal
from assistant.workspace import Run, Turn, UnknownConversation, Workspace, answer_markdown

_TURNS_AT_A_TIME = 6
_STREAM_SECONDS = 0.25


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
    elsewhere = not run and bool(history) and history[-1].status is None
    with st.container(key="turns"):
        if conversation and history:
            _draw_history(workspace, conversation, history, run)
        else:
            welcome.draw(workspace, partial(_ask, workspace))
        personas.draw_debate(history)
        if conversation and not (run or elsewhere) and (pending := workspace.edits.pending(conversation)):
            review.draw(workspace, conversation, pending)
    with st.container(key="unseen"):
        citations.listen(partial(_open_citation, workspace))
        clipboard.listen()
    if conversation and not run:
        watching.redraw_on_change(partial(_revision, workspace, conversation), revision)
    _draw_input(workspace, run, elsewhere)


def _draw_history(workspace: Workspace, conversation: str, history: list[Turn], run: Run | None) -> None:
    key = f"turns_shown_{conversation}"
    shown = st.session_state.get(key, _TURNS_AT_A_TIME)
    if first := max(len(history) - shown, 0):
        st.button(
            t("ui.show_earlier", count=first),
            type="tertiary",
            icon=":material/expand_less:",
            on_click=lambda: st.session_state.update({key: shown + 2 * _TURNS_AT_A_TIME}),
        )
    decided = [made for made in workspace.edits.decisions(conversation) if made.kind != "undone"]
    for position, turn in enumerate(history[first:], first):
        latest = position == len(history) - 1
        show_sent = partial(
            sent.draw, f"{conversation}_{position}", partial(workspace.sent, conversation, position)
        )
        with st.container(key=f"turn_{position}"):
            if latest and run:
                _stream(run, position, show_sent)
                continue
            with st.container():  # A fragment adds one too, so an open card stays open when the turn ends.
                turns.draw(turn, position, latest=latest, show_sent=show_sent)
            if turn.status:
                _draw_actions(workspace, conversation, turn, position, busy=history[-1].status is None)
            for made in decided:
                if turn.at <= made.at and (latest or made.at < history[position + 1].at):
                    decisions.draw(workspace, made)


@st.fragment(run_every=_STREAM_SECONDS)
def _stream(run: Run, position: int, show_sent: rounds.ShowSent) -> None:
    if run.done:
        st.rerun()
    turns.draw(run.turn, position, latest=True, draft=run.draft, reasoning=run.reasoning, show_sent=show_sent)


def _draw_actions(workspace: Workspace, conversation: str, turn: Turn, position: int, busy: bool) -> None:
    key = f"{conversation}_{position}"
    with st.container(key=f"answer_actions_{key}", horizontal=True, vertical_alignment="center"):
        if turn.answer:
            clipboard.button(answer_markdown(turn))
        save = turn.answer and st.button(
            t("ui.save_note"), f"save_{key}", type="tertiary", icon=":material/note_add:", disabled=busy
        )
        st.button(
            t("ui.ask_again"),
            f"again_{key}",
            type="tertiary",
            icon=":material/refresh:",
            disabled=busy,
            on_click=_ask,
            args=(workspace, turn.question),
        )
    if save:
        with alerts.on_refusal():
            workspace.edits.save_answer(conversation, position)
            st.session_state["review_out_of_sight"] = (
                position < len(workspace.history.turns(conversation)) - 1
            )
            st.rerun()


def _revision(workspace: Workspace, conversation: str) -> object:
    try:
        return (
            workspace.conversations.get(conversation),
            workspace.conversations.is_busy(conversation),
            workspace.edits.pending(conversation),
            workspace.edits.decisions(conversation),
        )
    except UnknownConversation:
        return None


def _draw_input(workspace: Workspace, run: Run | None, elsewhere: bool) -> None:
    if st.session_state.pop("review_out_of_sight", False):
        st.toast(t("ui.review_below"))
    with st.bottom.container(horizontal=True, horizontal_alignment="center"):
        if refusal := st.session_state.pop("refusal", None):
            st.error(literal(refusal))
        if run:
            st.button(t("ui.stop"), key="stop", icon=":material/stop_circle:", on_click=run.stop)
        elif elsewhere:
            st.caption(t("ui.running_elsewhere"), text_alignment="center")
    # Only outside any container does it make the page follow the end of the chat.
    st.chat_input(
        t("ui.ask"), key="question", on_submit=lambda: _ask(workspace, st.session_state["question"])
    )


def _ask(workspace: Workspace, question: str) -> None:
    conversation = place.conversation()
    try:
        if question.strip().lower() != "/journal":
            run = workspace.start(question, conversation, persona=None if conversation else personas.chosen())
            place.go_to_conversation(run.conversation)
        elif conversation:
            workspace.edits.journal(conversation)
        else:
            raise FootnoteError(t("workspace.nothing_to_save"))
    except FootnoteError as error:
        st.session_state.update(refusal=str(error), question=question)


def _open_citation(workspace: Workspace, position: int, number: int) -> None:
    try:
        history = workspace.turns(place.conversation() or "")
    except UnknownConversation:  # Deleted in another tab, as the redrawn page will say.
        return
    for turn in history[position : position + 1]:
        reader.open_citation(workspace, turn, number)
