"""What was sent to the model. It is rebuilt from the log only when its fold is opened."""

import json
from collections.abc import Callable
from typing import Any

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts
from assistant.ui.literal import literal, tag
from assistant.workspace import Sent


def draw(key: str, requests: Callable[[int], list[Sent]], round_num: int, label: str) -> None:
    fold = st.expander(literal(label), type="compact", key=f"sent_{key}_{round_num}", on_change="rerun")
    with fold, alerts.on_refusal():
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
