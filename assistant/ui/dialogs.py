"""The dialog that a tab has open."""

from collections.abc import Callable

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts


def open_dialog(title: str, body: Callable[[], None], *, drawer: bool = False) -> None:
    """It stays through reruns, such as the one at the end of an answer, until it is closed."""
    st.session_state["dialog"] = (title, body, drawer)


def close_dialog() -> None:
    st.session_state.pop("dialog", None)


def finish_dialog(change: Callable[[], object]) -> None:
    """Close it, unless the change is refused."""
    with alerts.on_refusal():
        change()
        close_dialog()
        st.rerun()


def confirm(warning: str, label: str, change: Callable[[], object]) -> None:
    """The body of a dialog that asks before something is lost for good."""
    st.text(warning)
    with st.container(horizontal=True):
        confirmed, cancelled = st.button(label, type="primary"), st.button(t("ui.cancel"))
    if confirmed or cancelled:
        finish_dialog(change if confirmed else lambda: None)


def draw_dialog() -> None:
    if "dialog" in st.session_state:
        title, body, drawer = st.session_state["dialog"]
        dialog = st.dialog(
            title,
            width="medium" if drawer else "small",
            position="right" if drawer else "center",
            on_dismiss=close_dialog,
        )
        dialog(lambda: body())()  # Streamlit wants a function with a name, which a partial lacks.
