"""The dialog that a tab has open, and those that confirm a loss, offer a file or take one."""

import json
import re
from collections.abc import Callable
from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import tag
from assistant.ui.widgets.status import on_refusal


def open_dialog(title: str, body: Callable[[], None], *, drawer: bool = False) -> None:
    """It stays through reruns, such as the one at the end of an answer, until it is closed."""
    st.session_state["dialog"] = (title, body, drawer)


def word_uploader(container: str, too_large: str) -> None:
    """Streamlit's speaks only English. `container` is the key of the one that it stands in."""
    words = {"choose": t("backup.choose"), "too-large": too_large}
    rules = "".join(f"--fn-{name}: {json.dumps(text, ensure_ascii=False)};" for name, text in words.items())
    st.html(f"<style>.st-key-{container} {{ {rules} }}</style>")


def close_dialog() -> None:
    st.session_state.pop("dialog", None)


def finish_dialog(change: Callable[[], object]) -> None:
    """Close it, unless the change is refused."""
    with on_refusal():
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


def offer_file(title: str, name: str, data: bytes) -> None:
    """The file is made first, so that a failure can say why."""
    open_dialog(title, partial(_download, re.sub(r"[^\w.-]+", "-", name).strip(".-"), data))


def _download(name: str, data: bytes) -> None:
    st.html(tag("div", "value", name) + tag("div", "meta", t("ui.download_private")))
    st.download_button(t("ui.download"), data, name, type="primary", icon=":material/download:")
