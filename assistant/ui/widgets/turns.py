"""The reply to a question: a card for each round with what was sent, the answer and its sources."""

import json
from collections.abc import Callable
from typing import Any, Literal

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, literal, tag
from assistant.ui.widgets import citations, steps
from assistant.ui.widgets.status import draw_error, draw_notice, in_page_words, on_refusal
from assistant.workspace import Checked, Citation, RoundTrace, Sent, Spent, ToolTrace, Turn, thought_in

# Draws the fold with a round's requests under a label. Round 0 stands for summaries and the second reading.
ShowSent = Callable[[int, str], None]
_State = Literal["running", "complete", "error"]
_ICONS = {"running": ":material/more_horiz:", "complete": ":material/check:", "error": ":material/error:"}


def draw_reply(
    turn: Turn,
    position: int,
    *,
    latest: bool,
    show_sent: ShowSent | None = None,
    draft: str = "",
    reasoning: str = "",
) -> None:
    """`draft` and `reasoning` are what a running turn has streamed in its present round."""
    with st.container(key=f"rounds_{position}", gap=None):
        draw_rounds(turn, latest=latest, live_reasoning=reasoning, show_sent=show_sent)
        if turn.status is None and not turn.rounds:
            st.caption(f":shimmer[{t('ui.preparing')}]")
    if turn.plan:
        st.html(_checklist(turn))
    answer = answer_of(turn, position)
    if turn.answer and turn.status:
        citations.draw_text(
            answer if turn.citations else citations.Answer(position, turn.answer, turn.checked)
        )
    elif turn.answer or draft:
        citations.draw_draft(turn.answer or draft)
    if turn.is_checking:
        st.caption(f":shimmer[{t('verdicts.reading')}]")
    if turn.caveats:
        st.html("".join(tag("div", "notice fn-caveat", in_page_words(caveat)) for caveat in turn.caveats))
    # Above the sources, where a long list would hide that the rounds ran out.
    notices = [notice for notice in turn.notices if notice not in turn.caveats]
    if turn.status and (notices := [t("ui.stopped")] * (turn.status == "stopped") + notices):
        with st.container(key=f"notices_{position}", gap=None):
            for notice in notices:
                draw_notice(notice)
    if turn.citations or not answer.citations:
        citations.draw_sources(answer)
    else:
        st.expander(t("verdicts.nearest"), type="compact").html(citations.source_list(answer))
    if turn.error:
        draw_error(turn.error)


def answer_of(turn: Turn, position: int) -> citations.Answer:
    """One that no model wrote, and that found nothing, has the nearest passages for its sources."""
    if turn.status == "answered" and not turn.citations and not any(trace.model for trace in turn.rounds):
        found = (source for trace in turn.rounds for call in trace.tool_calls for source in call.sources)
        nearest = tuple(Citation(source.id, source) for source in found)
        return citations.Answer(position, "", Checked(nearest, ()))
    return citations.Answer(position, turn.answer, turn.checked)


def _checklist(turn: Turn) -> str:
    boxes = "".join(
        f'<div role="checkbox" aria-readonly="true" aria-checked="{str(step.done).lower()}">'
        f"{html_text(step.text)}</div>"
        for step in turn.plan
    )
    return f'<div class="fn-plan">{tag("div", "section", t("ui.plan"))}{boxes}</div>'


def draw_rounds(turn: Turn, *, latest: bool, live_reasoning: str, show_sent: ShowSent | None) -> None:
    if turn.memories:
        with st.expander(t("ui.memories_offered", count=len(turn.memories)), icon=":material/bookmark:"):
            st.html("".join(tag("div", "thought", memory) for memory in turn.memories))
    for trace in turn.rounds:
        reasoning = trace.reasoning or ("" if trace.finished else live_reasoning)
        thought = trace.thought or thought_in(reasoning)
        label, state = _label(turn, trace, thought), _state(turn, trace)
        # Each `st.status` sleeps for 50 ms, so earlier turns get the expander that it is built on.
        card = st.status(label, state=state) if latest else st.expander(label, icon=_ICONS[state])
        # Leaving a status's own `with` block would mark it complete.
        with card.container(gap="xsmall"):
            _body(trace, thought, reasoning)
            if trace is turn.rounds[-1] and turn.status and turn.spent != trace.spent:
                st.html(tag("div", "meta", t("chat.whole_turn", spent=spent(turn.spent, turn.seconds))))
            if show_sent and trace.host:
                show_sent(trace.round_num, t("ui.sent", host=trace.host))
    if show_sent and (hosts := turn.summary_hosts):
        show_sent(0, t("ui.sent_beside_rounds", count=len(hosts), host=", ".join(dict.fromkeys(hosts))))


def spent(amount: Spent, seconds: float) -> str:
    return " · ".join(filter(None, [amount.describe(), t("ui.seconds", seconds=seconds)]))


def _label(turn: Turn, trace: RoundTrace, thought: str) -> str:
    if trace.tool_calls:
        action = steps.in_words(trace.tool_calls)
    elif not trace.finished:
        action = t("chat.round_retrying" if trace.retries else "chat.round_thinking")
    elif trace is turn.rounds[-1] and turn.status in ("stopped", "failed"):
        action = t(f"chat.round_{turn.status}")
    else:
        action = t("chat.round_answer" if trace is turn.rounds[-1] else "chat.round_draft")
    label = f"**{literal(t('ui.round', number=trace.round_num, action=action))}**"
    return f"{label} *💭 {literal(thought)}*" if thought.strip() else label


def _state(turn: Turn, trace: RoundTrace) -> _State:
    if not trace.finished:
        return "running"
    cut_short = trace is turn.rounds[-1] and turn.status in ("stopped", "failed")
    went_wrong = any(call.status in ("error", "denied") for call in trace.tool_calls)
    return "error" if cut_short or went_wrong else "complete"


def _body(trace: RoundTrace, thought: str, reasoning: str) -> None:
    if thought:
        st.html(tag("div", "thought", f"💭 {thought}"))
    if reasoning.strip():
        with st.expander(t("ui.reasoning"), type="compact"):
            st.html(tag("div", "verbatim", reasoning.strip()))
    for retry in trace.retries:
        again = t("ui.retry", attempt=retry.attempt, wait=retry.wait, reason=retry.reason)
        st.html(tag("div", "notice", in_page_words(again)))
    for call in trace.tool_calls:
        st.html(_tool(call))
    if trace.advice:
        st.html(tag("div", "notice", t("ui.advice", advice=trace.advice)))
    if trace.withheld:
        st.html(tag("div", "notice", t("ui.withheld", count=trace.withheld)))
    if trace.withheld_turns:
        st.html(tag("div", "notice", t("ui.withheld_turns", count=trace.withheld_turns)))
    if trace.finished or trace.model:
        st.html(
            tag("div", "meta", " · ".join(filter(None, [trace.model, spent(trace.spent, trace.seconds)])))
        )


def _tool(call: ToolTrace) -> str:
    outcome = t(f"ui.tool_{call.status}")
    if call.status not in ("running", "stopped"):
        outcome += f" · {t('ui.seconds', seconds=call.seconds)}"
    if call.hosts:
        outcome += f" · {t('ui.sent_to', hosts=', '.join(call.hosts))}"
    parts = [
        tag("span", "tool-name", call.name),
        tag("span", "meta fn-failed" if call.status == "error" else "meta", outcome),
        tag("div", "verbatim fn-code", json.dumps(call.arguments, ensure_ascii=False)),
        tag("div", "verbatim", call.result) if call.result else "",
    ]
    return f'<div class="fn-tool">{"".join(parts)}</div>'


def draw_sent(key: str, requests: Callable[[int], list[Sent]], round_num: int, label: str) -> None:
    """It is rebuilt from the log only when its fold is opened."""
    fold = st.expander(literal(label), type="compact", key=f"sent_{key}_{round_num}", on_change="rerun")
    with fold, on_refusal():
        for number, sent in enumerate(found := requests(round_num) if fold.open else [], 1):
            parts = [_part(message["role"], _text(message)) for message in sent.messages]
            parts += [_part("tools", json.dumps(sent.tools, ensure_ascii=False))] if sent.tools else []
            heading = t("cli.sent_to", number=number, total=len(found), host=sent.host, model=sent.model)
            st.html(
                f'{tag("div", "meta", heading) * (len(found) > 1)}<div class="fn-sent">{"".join(parts)}</div>'
            )


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    others = {name: value for name, value in message.items() if name not in ("role", "content") and value}
    pieces = (p if isinstance(p, str) else json.dumps(p, ensure_ascii=False) for p in (content, others) if p)
    return "\n".join(pieces)


def _part(name: str, text: str) -> str:
    return tag("div", "section", name) + tag("div", "verbatim", text)
