"""A button that copies text."""

from pathlib import Path
from urllib.parse import quote

import streamlit as st

from assistant.locales import t
from assistant.ui.literal import html_text

_SCRIPT = (Path(__file__).parent / "clipboard.js").read_text(encoding="utf-8")


def listen() -> None:
    """Once on each page that has such buttons."""
    st.components.v2.component("clipboard", js=_SCRIPT)(key="clipboard")


def button(text: str) -> None:
    labels = {"idle": t("ui.copy"), "done": t("ui.copied"), "failed": t("ui.copy_failed")}
    data = {"copy": quote(text, errors="replace"), **labels}
    attributes = "".join(f' data-{name}="{html_text(value)}"' for name, value in data.items())
    st.html(f'<button type="button" class="fn-copy"{attributes}>{t("ui.copy")}</button>', width="content")
