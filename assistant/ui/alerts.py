"""A refusal, shown where it happened."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from assistant.errors import FootnoteError
from assistant.ui.literal import literal


@contextmanager
def on_refusal() -> Iterator[None]:
    try:
        yield
    except FootnoteError as error:
        st.error(literal(str(error)))
