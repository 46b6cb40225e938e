"""What the Notes page shows is in its URL, so a note can be bookmarked and the Back button works."""

from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from assistant.ui.html.escaping import html_text
from assistant.ui.place import query

_SCRIPT = (Path(__file__).parent / "address.js").read_text(encoding="utf-8")


def link(inner: str, attributes: str = "", /, **where: str | int) -> str:
    """`inner` and `attributes` are HTML. Clicked before `listen` is ready, it loads in the same tab."""
    href = html_text(urlencode(query(**where)))
    return f'<a href="?{href}" target="_self" data-go="" {attributes}>{inner}</a>'


def go(**where: str | int) -> None:
    st.query_params.from_dict(query(**where))


def number(name: str) -> int:
    """0 if the URL has none."""
    text = st.query_params.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def listen() -> None:
    """Follows the links made here without reloading the page."""

    def clicked() -> None:
        if target := st.session_state["note_clicks"].get("followed"):
            st.query_params.from_dict(dict(parse_qsl(target.removeprefix("?"))))

    with st.container(key="unseen_note_clicks"):
        listener = st.components.v2.component("note_clicks", js=_SCRIPT)
        listener(key="note_clicks", on_followed_change=clicked)


def arrival() -> str:
    """HTML that has the page scroll to its target, or else its top, when the address has changed."""
    return f'<span data-arrival="{html_text(urlencode(st.query_params.to_dict()))}"></span>'
