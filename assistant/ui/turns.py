"""One turn: the question, its rounds, the answer and its sources."""

import streamlit as st

from assistant.locales import t
from assistant.ui import citations, rounds
from assistant.ui.literal import html_text, literal, tag
from assistant.ui.markup import to_html
from assistant.ui.times import local_time
from assistant.workspace import Turn


def draw(
    turn: Turn,
    position: int,
    *,
    latest: bool,
    show_sent: rounds.ShowSent,
    draft: str = "",
    reasoning: str = "",
) -> None:
    with st.chat_message("user"):
        st.html(tag("div", "question", turn.question))
    with st.chat_message("assistant"):
        draw_reply(turn, position, latest=latest, show_sent=show_sent, draft=draft, reasoning=reasoning)
        if turn.status:
            meta = f"{local_time(turn.at)} · {rounds.spent(turn.spent, turn.seconds)}"
            st.html(tag("div", "meta fn-closing", meta))


def draw_reply(
    turn: Turn,
    position: int,
    *,
    latest: bool,
    show_sent: rounds.ShowSent | None = None,
    draft: str = "",
    reasoning: str = "",
) -> None:
    """`draft` and `reasoning` are what a running turn has streamed in its present round."""
    with st.container(key=f"rounds_{position}", gap=None):
        rounds.draw(turn, latest=latest, live_reasoning=reasoning, show_sent=show_sent)
        if turn.status is None and not turn.rounds:
            st.caption(f":shimmer[{t('ui.preparing')}]")
    if turn.plan:
        st.html(_checklist(turn))
    if turn.answer or draft:
        cite = citations.marks(position, turn.citations) if turn.status else citations.unchecked_mark
        st.markdown(to_html(turn.answer or draft, cite), unsafe_allow_html=True)
    if turn.citations:
        st.html(citations.source_list(position, turn.citations))
    if turn.error:
        st.error(literal(turn.error))
    if turn.status and (notices := [t("ui.stopped")] * (turn.status == "stopped") + list(turn.notices)):
        st.html("".join(tag("div", "notice", notice) for notice in notices))


def _checklist(turn: Turn) -> str:
    steps = "".join(
        f'<div role="checkbox" aria-readonly="true" aria-checked="{str(step.done).lower()}">'
        f"{html_text(step.text)}</div>"
        for step in turn.plan
    )
    return f'<div class="fn-plan">{tag("div", "section", t("ui.plan"))}{steps}</div>'
