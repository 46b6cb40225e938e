"""One collapsible card for each round of a turn."""

import json
from collections.abc import Callable
from typing import Literal

import streamlit as st

from assistant.locales import t
from assistant.ui.literal import literal, tag
from assistant.workspace import RoundTrace, Spent, ToolTrace, Turn, thought_in

# Draws the fold with a round's requests under a label. Round 0 stands for the summaries.
ShowSent = Callable[[int, str], None]
_State = Literal["running", "complete", "error"]
_ICONS = {"running": ":material/more_horiz:", "complete": ":material/check:", "error": ":material/error:"}


def draw(turn: Turn, *, latest: bool, live_reasoning: str, show_sent: ShowSent | None) -> None:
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
            if show_sent and trace.host:
                show_sent(trace.round_num, t("ui.sent", host=trace.host))
    if show_sent and (hosts := turn.summary_hosts):
        show_sent(0, t("ui.sent_for_summaries", count=len(hosts), host=", ".join(dict.fromkeys(hosts))))


def spent(amount: Spent, seconds: float) -> str:
    return " · ".join(filter(None, [amount.describe(), t("ui.seconds", seconds=seconds)]))


def _label(turn: Turn, trace: RoundTrace, thought: str) -> str:
    if trace.tool_calls:
        action = ", ".join(dict.fromkeys(call.name for call in trace.tool_calls))
    elif not trace.finished:
        action = t("ui.round_retrying" if trace.retries else "ui.round_thinking")
    elif trace is turn.rounds[-1] and turn.status in ("stopped", "failed"):
        action = t(f"ui.round_{turn.status}")
    else:
        action = t("ui.round_answer")
    label = f"**{literal(t('ui.round', number=trace.round_num, action=action))}**"
    return f"{label} *💭 {literal(thought)}*" if thought.strip() else label


def _state(turn: Turn, trace: RoundTrace) -> _State:
    if not trace.finished:
        return "running"
    cut_short = trace is turn.rounds[-1] and turn.status in ("stopped", "failed")
    return "error" if cut_short or any(call.status == "error" for call in trace.tool_calls) else "complete"


def _body(trace: RoundTrace, thought: str, reasoning: str) -> None:
    if thought:
        st.html(tag("div", "thought", f"💭 {thought}"))
    if reasoning.strip():
        with st.expander(t("ui.reasoning"), type="compact"):
            st.html(tag("div", "verbatim", reasoning.strip()))
    for retry in trace.retries:
        st.html(
            tag("div", "notice", t("ui.retry", attempt=retry.attempt, wait=retry.wait, reason=retry.reason))
        )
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
    if call.status != "running":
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
