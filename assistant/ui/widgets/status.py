"""What any page may have to show: a refusal, the index's progress, or a change made elsewhere."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui.html.escaping import literal

if TYPE_CHECKING:  # The first paint imports this file.
    from assistant.workspace import Progress

_IDLE_SECONDS = 2


@contextmanager
def on_refusal() -> Iterator[None]:
    try:
        yield
    except FootnoteError as error:
        st.error(literal(str(error)))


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


@st.fragment(run_every=_IDLE_SECONDS)
def _watch(read: Callable[[], object], drawn: object) -> None:
    if read() != drawn:
        st.rerun()
