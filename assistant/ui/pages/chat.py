"""The Chat page. It only watches: a turn runs on the workspace's thread, and outlives any script run."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from urllib.parse import quote

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import folders, place
from assistant.ui.html.escaping import html_text, literal, tag
from assistant.ui.pages import routines
from assistant.ui.widgets import citations, edits, mentions, personas, saving, sources, turns
from assistant.ui.widgets.status import draw_error, draw_progress, on_refusal, redraw_on_change
from assistant.ui.widgets.times import local_time
from assistant.workspace import (
    Claim,
    Run,
    Turn,
    UnknownConversation,
    Workspace,
    answer_markdown,
    debates_in,
)

_TURNS_AT_A_TIME = 6
_STREAM_SECONDS = 0.25
_WELCOME_SECONDS = 1.5
_CLIPBOARD = (Path(__file__).parent / "clipboard.js").read_text(encoding="utf-8")


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    conversation, run, history, revision = place.conversation(), None, [], None
    if conversation:
        # In this order, a turn that ends meanwhile is seen to have changed.
        run, revision = workspace.running(conversation), _revision(workspace, conversation)
        try:
            history = workspace.turns(conversation)
            workspace.conversations.mark_read(conversation)
        except UnknownConversation:
            st.info(t("ui.unknown_conversation"))
            place.go_to_conversation(conversation := None)
    elsewhere = not run and bool(history) and history[-1].status is None
    with st.container(key="turns"):
        if conversation and history:
            _draw_history(workspace, conversation, history, run)
        else:
            _welcome(workspace)
        if conversation and not (run or elsewhere) and (pending := workspace.edits.pending(conversation)):
            edits.draw_review(workspace, conversation, pending)
    with st.container(key="unseen"):
        st.components.v2.component("clipboard", js=_CLIPBOARD)(key="clipboard")
        mentions.listen(workspace)
    correct = partial(_offer_correction, workspace, history)
    sources.draw(workspace, partial(_answer_at, history), correct)
    if conversation and not run:
        redraw_on_change(partial(_revision, workspace, conversation), revision)
    _draw_input(workspace, run, elsewhere)


def _draw_history(workspace: Workspace, conversation: str, history: list[Turn], run: Run | None) -> None:
    """A replaced turn is not drawn, and the others keep their positions."""
    standing = [(position, turn) for position, turn in enumerate(history) if not turn.replaced]
    key = f"turns_shown_{conversation}"
    shown = st.session_state.get(key, _TURNS_AT_A_TIME)
    if first := max(len(standing) - shown, 0):
        st.button(
            t("ui.show_earlier", count=first),
            type="tertiary",
            icon=":material/expand_less:",
            on_click=lambda: st.session_state.update({key: shown + 2 * _TURNS_AT_A_TIME}),
        )
    # By how many turns came before each. What became of a replaced turn's edits stays in view, with its Undo.
    decided = defaultdict(list)
    for made in workspace.edits.decisions(conversation):
        if made.kind in ("approved", "rejected"):
            decided[sum(turn.at <= made.at for _, turn in standing)].append(made)
    for made in () if first else decided[0]:
        edits.draw_decision(workspace, made)
    debates, busy = debates_in(history), history[-1].status is None
    for count, (position, turn) in enumerate(standing[first:], first + 1):
        later = len(standing) - count
        show_sent = partial(
            turns.draw_sent, f"{conversation}_{position}", partial(workspace.sent, conversation, position)
        )
        # Keyed by its place on the screen, so that a new answer is drawn over the one that it replaces.
        with st.container(key=f"turn_{count}"):
            with st.chat_message("user"):
                _draw_question(workspace, conversation, turn.question, position, later, busy)
            with st.chat_message("assistant"):
                if run and not later:
                    _stream(run, position, show_sent)
                    continue
                # A fragment adds a container too, so an open card stays open when the turn ends.
                with st.container():
                    turns.draw_reply(turn, position, latest=not later, show_sent=show_sent)
            if turn.status:
                _draw_actions(workspace, conversation, turn, position, latest=not later, busy=busy)
            for made in decided[count]:
                edits.draw_decision(workspace, made)
            for debate in (debate for closed_at, debate in debates[:-1] if closed_at == position):
                personas.draw_debate(debate)
    for _, debate in debates[-1:]:
        personas.draw_debate(debate)


def _draw_question(
    workspace: Workspace, conversation: str, question: str, position: int, later: int, busy: bool
) -> None:
    key = f"{conversation}_{position}"
    if st.session_state.get("editing") != key:
        with st.container(key=f"asked_{key}", horizontal=True, wrap=False, gap="xsmall"):
            st.html(tag("div", "question", question))
            st.button(
                t("chat.edit"),
                f"pencil_{key}",
                type="tertiary",
                icon=":material/edit:",
                disabled=busy,
                on_click=lambda: st.session_state.update(editing=key, edited_question=question),
            )
        return
    st.session_state.setdefault("edited_question", question)  # It is dropped during a visit to another page.
    with st.form("editing_form", border=False):
        st.text_area(t("chat.edit"), key="edited_question", height="content", label_visibility="collapsed")
        st.html(tag("div", "meta", t("chat.replaces_later", count=later) if later else t("chat.replaces")))
        with st.container(horizontal=True):
            st.form_submit_button(
                t("chat.send"),
                type="primary",
                on_click=lambda: _ask_again(
                    workspace, conversation, position, st.session_state["edited_question"]
                ),
            )
            st.form_submit_button(t("ui.cancel"), on_click=lambda: st.session_state.pop("editing", None))


@st.fragment(run_every=_STREAM_SECONDS)
def _stream(run: Run, position: int, show_sent: turns.ShowSent) -> None:
    if run.done:
        st.rerun()
    turns.draw_reply(
        run.turn, position, latest=True, draft=run.draft, reasoning=run.reasoning, show_sent=show_sent
    )


def _draw_actions(
    workspace: Workspace, conversation: str, turn: Turn, position: int, *, latest: bool, busy: bool
) -> None:
    key = f"{conversation}_{position}"
    with st.container(key=f"answer_actions_{key}", horizontal=True, vertical_alignment="center"):
        if turn.answer:
            _copy_button(answer_markdown(turn))
        save = turn.answer and st.button(
            t("ui.save_note"), f"save_{key}", type="tertiary", icon=":material/note_add:", disabled=busy
        )
        if latest:  # An earlier one would take the turns after it along, which only its edit form says.
            st.button(
                t("ui.ask_again"),
                f"again_{key}",
                type="tertiary",
                icon=":material/refresh:",
                on_click=_ask_again,
                args=(workspace, conversation, position),
            )
        if turn.status in ("answered", "awaiting_approval") and st.button(
            t("routines.save"), f"routine_{key}", type="tertiary", icon=":material/event_repeat:"
        ):
            routines.ask_name(workspace, turn.question)
        st.html(tag("div", "meta fn-closing", local_time(turn.at)), width="content")

    def propose(path: str) -> None:
        workspace.edits.save_answer(conversation, position, path)
        st.session_state["review_out_of_sight"] = not latest

    if save:
        with on_refusal():
            saving.ask_where(workspace, turn.question, propose)


def _revision(workspace: Workspace, conversation: str) -> object:
    try:
        return (
            workspace.conversations.get(conversation),
            workspace.conversations.is_busy(conversation),
            pending := workspace.edits.pending(conversation),
            pending and workspace.index.revision(),  # An edit may have become a conflict.
            workspace.edits.decisions(conversation),
            workspace.history.stamp(workspace.history.citations(conversation)),
        )
    except UnknownConversation:
        return None


def _draw_input(workspace: Workspace, run: Run | None, elsewhere: bool) -> None:
    if st.session_state.pop("review_out_of_sight", False):
        st.toast(t("ui.review_below"))
    with st.bottom.container(horizontal=True, horizontal_alignment="center"):
        if refusal := st.session_state.pop("refusal", None):
            draw_error(refusal)
        if run:
            st.button(t("ui.stop"), key="stop", icon=":material/stop_circle:", on_click=run.stop)
        elif elsewhere:
            st.caption(t("ui.running_elsewhere"), text_alignment="center")
    # Only outside any container does it make the page follow the end of the chat.
    st.chat_input(
        t("chat.ask"), key="question", on_submit=lambda: _ask(workspace, st.session_state["question"])
    )


def _ask(workspace: Workspace, question: str) -> None:
    conversation = place.conversation()
    try:
        if (words := question.split(maxsplit=1)) and words[0].lower() == "/capture":
            workspace.tidying.capture("".join(words[1:]), conversation)
            if not conversation:
                place.open_page("changes")
        elif question.strip().lower() != "/journal":
            run = workspace.start(question, conversation, persona=None if conversation else personas.chosen())
            place.go_to_conversation(run.conversation)
        elif conversation:
            workspace.edits.journal(conversation)
        else:
            raise FootnoteError(t("workspace.nothing_to_save"))
    except FootnoteError as error:
        st.session_state.update(refusal=str(error), question=question)


def _ask_again(workspace: Workspace, conversation: str, position: int, question: str | None = None) -> None:
    try:
        workspace.ask_again(conversation, position, question)
        st.session_state.pop("editing", None)
        sources.close()
    except FootnoteError as error:
        st.session_state["refusal"] = str(error)


def _answer_at(history: list[Turn], position: int) -> citations.Answer | None:
    stands = position < len(history) and not history[position].replaced
    return turns.answer_of(history[position], position) if stands else None


def _offer_correction(workspace: Workspace, history: list[Turn], position: int, claim: Claim) -> None:
    def correct() -> None:
        try:
            workspace.correct(place.conversation() or "", position, claim)
            sources.close()
        except FootnoteError as error:
            st.session_state["refusal"] = str(error)

    if claim.verdict == "doubtful" and workspace.model and history[-1].status is not None:
        st.button(t("verdicts.correct"), "correct", icon=":material/rule:", on_click=correct)


def _copy_button(text: str) -> None:
    labels = {"idle": t("ui.copy"), "done": t("ui.copied"), "failed": t("ui.copy_failed")}
    data = {"copy": quote(text, errors="replace"), **labels}
    attributes = "".join(f' data-{name}="{html_text(value)}"' for name, value in data.items())
    st.html(f'<button type="button" class="fn-copy"{attributes}>{t("ui.copy")}</button>', width="content")


def _welcome(workspace: Workspace) -> None:
    settings = workspace.settings
    with st.container(key="welcome"):
        st.title(t("ui.welcome"), anchor=False)
        lead = t("ui.welcome_lead", folder=settings.notes_dir.name)
        st.html(tag("div", "lead", t("setup.sample_lead") if settings.sample else lead))
        if place.conversation():
            return
        _beginnings(workspace)
        if workspace.model:
            personas.draw_picker()
        else:
            with st.container(gap="xxsmall"):
                st.html(tag("div", "meta", t("setup.no_model")))
                place.link("settings", t("setup.set_up_model"), ":material/tune:")


@st.fragment(run_every=_WELCOME_SECONDS)
def _beginnings(workspace: Workspace) -> None:
    """What is offered depends on the notes, which may still be being read."""
    is_empty = False
    with st.container(key="suggestions"), on_refusal():
        progress = (status := workspace.index.status()).progress
        reading = not status.whole or (progress is not None and progress.step == "reading")
        with st.container(horizontal=True, gap="xsmall"):
            for question in _suggested(workspace, status.notes, reading):
                if st.button(literal(question), icon=":material/arrow_outward:"):
                    _ask(workspace, question)
                    st.rerun()
        is_empty = not (reading or status.notes)
        if progress:
            with st.container(gap="xxsmall"):
                draw_progress(progress)
                st.html(tag("div", "meta", "" if reading else t("setup.ask_meanwhile")))
        elif is_empty:
            st.html(tag("div", "notice", t("setup.no_notes")))
    if workspace.settings.sample or is_empty:
        with st.container(key="own_folder"):
            if st.button(t("setup.own_folder"), icon=":material/folder_open:"):
                folders.open_chooser()
                st.rerun()


def _suggested(workspace: Workspace, notes: int, reading: bool) -> list[str]:
    """Kept, so that a button doesn't change under the pointer."""
    folder, kept = workspace.settings.notes_dir, st.session_state.get("suggested")
    if reading:
        return list(kept[1]) if kept and kept[0][0] == folder else []
    state = (folder, notes, workspace.index.private().others)
    if not kept or kept[0] != state:
        st.session_state["suggested"] = kept = (state, workspace.suggestions())
    return list(kept[1])
