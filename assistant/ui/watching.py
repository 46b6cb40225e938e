"""Keeping a page in step with other tabs and programs."""

from collections.abc import Callable

import streamlit as st

_IDLE_SECONDS = 2


def redraw_on_change(read: Callable[[], object], drawn: object) -> None:
    """`drawn` is what `read` gave before the page was drawn."""
    with st.container(key="unseen_watch"):
        _watch(read, drawn)


@st.fragment(run_every=_IDLE_SECONDS)
def _watch(read: Callable[[], object], drawn: object) -> None:
    if read() != drawn:
        st.rerun()
