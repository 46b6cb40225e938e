"""What the Notes page shows is all in its URL, so Back, a reload and a bookmark lead to the same view."""

from pathlib import Path
from urllib.parse import parse_qs, urlencode

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.place import query

Value = str | int | list[str]

_SCRIPT = (Path(__file__).parent / "address.js").read_text(encoding="utf-8")
# The search, its filters and the page of the list. `folder` is taken: it names the notes folder.
_SEARCH = ("q", "tag", "within", "property", "since", "until", "page", "mode", "regex", "case", "sql")
NEW_SEARCH: dict[str, Value] = dict.fromkeys(_SEARCH, "")


def link(inner: str, attributes: str = "", /, **where: Value) -> str:
    """`inner` and `attributes` are HTML. Clicked before `listen` is ready, it loads in the same tab."""
    href = html_text(urlencode(_address(where), doseq=True))
    return f'<a href="?{href}" target="_self" data-go="" {attributes}>{inner}</a>'


def note_link(inner: str, attributes: str, path: str, line: int) -> str:
    """Like `link`, from another page."""
    href = html_text(urlencode(query(note=path, line=line)))
    return f'<a href="notes?{href}" target="_self" data-go="" {attributes}>{inner}</a>'


def back_link(text: str, **where: Value) -> str:
    """Like the browser's Back, it returns to where that view was scrolled to."""
    return link(text, 'class="fn-way" data-back=""', **where)


def pager(unit: str, current: int, total: int, **where: str) -> str:
    """`unit` is the URL's name for the number, "page" or "part"."""
    if total == 1:
        return ""
    before, after = (
        link(text, 'class="fn-way"', **where, **{unit: to}) if 1 <= to <= total else "<span></span>"
        for text, to in ((t("notes_page.previous"), current - 1), (t("notes_page.next"), current + 1))
    )
    position = tag("span", "meta", t(f"notes_page.{unit}_of", current=current, total=total))
    return f'<nav class="fn-pager">{before}{position}{after}</nav>'


def go(**where: Value) -> None:
    st.query_params.from_dict(_address(where))


def _address(where: dict[str, Value]) -> dict[str, str | list[str]]:
    """The search rides along in every address, unless `where` changes it."""
    kept: dict[str, Value] = {name: st.query_params.get_all(name) for name in _SEARCH}
    wanted = (kept | where).items()
    return {**query(), **{name: str(to) if isinstance(to, int) else to for name, to in wanted if to}}


def number(name: str) -> int:
    """0 if the URL has none."""
    text = st.query_params.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def listen() -> None:
    """Follows the links made here without reloading the page."""

    def clicked() -> None:
        if target := st.session_state["note_clicks"].get("followed"):
            st.query_params.from_dict(parse_qs(target.removeprefix("?")))

    with st.container(key="unseen_note_clicks"):
        listener = st.components.v2.component("note_clicks", js=_SCRIPT)
        listener(key="note_clicks", on_followed_change=clicked)


def arrival() -> str:
    """HTML that has the page scroll to its place, when the address has changed. It goes with the content."""
    address = urlencode({name: st.query_params.get_all(name) for name in st.query_params}, doseq=True)
    return f'<span data-arrival="{html_text(address)}"></span>'
