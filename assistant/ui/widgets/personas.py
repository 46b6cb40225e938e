"""Personas on the page: choosing one, naming it, and a debate's topic, side and verdict."""

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui.html.escaping import literal, tag
from assistant.ui.widgets.status import on_refusal
from assistant.workspace import DEFAULT_PERSONA, Debate, load_persona, persona_files


def draw_picker() -> None:
    choice = st.pills(
        t("ui.persona"),
        sorted(persona_files(), key=lambda persona: persona != DEFAULT_PERSONA),
        default=DEFAULT_PERSONA,
        required=True,
        format_func=lambda persona: literal(name_of(persona)),
        key="persona",
    )
    with on_refusal():
        st.html(tag("div", "meta", load_persona(choice).hint))


def chosen() -> str | None:
    """For a new conversation."""
    persona: str | None = st.session_state.get("persona")
    return persona


def name_of(persona: str) -> str:
    try:
        return load_persona(persona).name
    except FootnoteError:  # Choosing it, or asking it something, says what is wrong with its file.
        return persona


def draw_debate(debate: Debate) -> None:
    rows = {"topic": debate.topic, "side": debate.side, "verdict": debate.verdict or t("ui.debate_open")}
    cells = (
        tag("dt", "section", t(f"ui.debate_{name}")) + tag("dd", "value", text) for name, text in rows.items()
    )
    st.html(f'<dl class="fn-debate">{"".join(cells)}</dl>')
