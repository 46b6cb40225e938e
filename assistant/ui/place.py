"""Where a tab is: its folder and conversation, kept in the URL, and the dialog it has open."""

from collections.abc import Callable

import streamlit as st


def folder() -> str | None:
    """Streamlit empties the query on a change of page, so the session backs it up."""
    if not st.query_params and (kept := st.session_state.get("folder")):
        st.query_params["folder"] = kept
    st.session_state["folder"] = key = st.query_params.get("folder") or None
    return key


def conversation() -> str | None:
    return st.query_params.get("c") or None


def go_to_folder(key: str) -> None:
    st.query_params.from_dict({"folder": key})


def go_to_conversation(identifier: str | None) -> None:
    if identifier:
        st.query_params["c"] = identifier
    else:
        st.query_params.pop("c", None)


def open_dialog(title: str, body: Callable[[], None], *, drawer: bool = False) -> None:
    """It stays through reruns, such as the one at the end of an answer, until it is closed."""
    st.session_state["dialog"] = (title, body, drawer)


def close_dialog() -> None:
    st.session_state.pop("dialog", None)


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
