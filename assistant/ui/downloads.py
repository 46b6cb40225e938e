"""A file for the browser to save. It is made first, so that a failure can say why."""

import re
from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui import dialogs
from assistant.ui.literal import tag


def offer(title: str, name: str, data: bytes) -> None:
    dialogs.open_dialog(title, partial(_draw, re.sub(r"[^\w.-]+", "-", name).strip(".-"), data))


def _draw(name: str, data: bytes) -> None:
    st.html(tag("div", "value", name) + tag("div", "meta", t("ui.download_private")))
    st.download_button(t("ui.download"), data, name, type="primary", icon=":material/download:")
