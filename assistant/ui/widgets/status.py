"""What any page may have to show: a refusal, the index's progress, or a change made elsewhere."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import literal, tag

if TYPE_CHECKING:  # The first paint imports this file.
    from assistant.workspace import Progress

POLL_SECONDS = 2
# Those that the set-up form has. Each provider's own key goes into the one field for a key.
_FIELDS = (
    *("LLM_PROVIDER", "LLM_MODEL", "LLM_BASE_URL", "LLM_CONTEXT_TOKENS", "LLM_LOCAL"),
    *("TAVILY_API_KEY", "NOTION_TOKEN", "PRIVATE_FOLDERS", "FOOTNOTE_LANG"),
)
ADVANCED_FIELDS = (
    *("LLM_PRICE_INPUT", "LLM_PRICE_OUTPUT", "LLM_PRICE_CURRENCY", "LLM_REPLY_SECONDS"),
    *("RESEARCH_MAX_TOKENS", "NOTION_FOLDER", "EMBEDDING_MODEL", "HF_ENDPOINT"),
)
_SETTING = re.compile(
    rf"\b(?:(?P<name>{'|'.join((*_FIELDS, *ADVANCED_FIELDS))})|(?!EMBEDDING_)[A-Z]+_API_KEY)\b", re.ASCII
)


@contextmanager
def on_refusal() -> Iterator[None]:
    try:
        yield
    except FootnoteError as error:
        draw_error(str(error))


def draw_error(message: str) -> None:
    with st.container(gap="xxsmall"):
        st.error(literal(in_page_words(message)))
        _link_to_settings(message)


def draw_notice(message: str) -> None:
    with st.container(gap=None):
        st.html(tag("div", "notice", in_page_words(message)))
        _link_to_settings(message)


def in_page_words(message: str) -> str:
    """Messages name a setting by its variable. The page calls it by its field on the Settings page."""

    def field(found: re.Match[str]) -> str:
        label = t(f"setup.{(found['name'] or 'LLM_API_KEY').lower()}")
        return t("setup.field", label=label)

    return _SETTING.sub(field, message)


def _link_to_settings(message: str) -> None:
    if _SETTING.search(message) and place.can_go_to("settings"):
        place.link("settings", t("setup.open_settings"), ":material/tune:")


def draw_progress(progress: "Progress") -> None:
    unit = 1_000_000 if progress.step == "downloading" else 1
    text = t(f"ui.{progress.step}")
    if progress.total:
        text += " " + t(f"ui.{progress.step}_count", done=progress.done // unit, total=progress.total // unit)
    if progress.seconds_left:
        text += " · " + t("ui.minutes_left", count=math.ceil(progress.seconds_left / 60))
    st.progress(min(progress.done / (progress.total or 1), 1.0), text)


def redraw_on_change(read: Callable[[], object], drawn: object) -> None:
    """`drawn` is what `read` gave before the page was drawn."""
    with st.container(key="unseen_watch"):
        _watch(read, drawn)


@st.fragment(run_every=POLL_SECONDS)
def _watch(read: Callable[[], object], drawn: object) -> None:
    if read() != drawn:
        st.rerun()
