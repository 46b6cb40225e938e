"""What a round sent to the model. It is rebuilt from the log only when its fold is opened."""

import json
from typing import Any

import streamlit as st

from assistant.react.trace import RoundTrace
from assistant.texts import t
from assistant.ui import alerts
from assistant.ui.literal import literal, tag
from assistant.workspace.history import History


def draw(history: History, conversation: str, position: int, trace: RoundTrace) -> None:
    key = f"sent_{conversation}_{position}_{trace.round_num}"
    fold = st.expander(literal(t("ui.sent", host=trace.host)), type="compact", key=key, on_change="rerun")
    with fold, alerts.on_refusal():
        if fold.open and (sent := history.sent(conversation, position, trace.round_num)):
            parts = [_part(message["role"], _text(message)) for message in sent.messages]
            parts += [_part("tools", json.dumps(sent.tools, ensure_ascii=False))] if sent.tools else []
            st.html(f'<div class="fn-sent">{"".join(parts)}</div>')


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    others = {name: value for name, value in message.items() if name not in ("role", "content") and value}
    pieces = (p if isinstance(p, str) else json.dumps(p, ensure_ascii=False) for p in (content, others) if p)
    return "\n".join(pieces)


def _part(name: str, text: str) -> str:
    return tag("div", "section", name) + tag("div", "verbatim", text)
