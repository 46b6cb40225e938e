"""A long list shows its first rows, and more each time that they are asked for."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import streamlit as st

from assistant.locales import t

_Row = TypeVar("_Row")


def needed(name: str, at_first: int) -> int:
    """How many rows to fetch for `shown`. The last only tells that there are more."""
    count: int = st.session_state.get(f"{name}_shown", at_first)
    return count + 1


def shown(name: str, rows: Sequence[_Row], at_first: int) -> Iterator[_Row]:
    """The button for more is drawn after the last of them."""
    count = needed(name, at_first) - 1
    yield from rows[:count]
    if len(rows) > count:
        more = {f"{name}_shown": count + 2 * at_first}
        st.button(
            t("ui.show_more"), f"more_{name}", type="tertiary", on_click=st.session_state.update, args=(more,)
        )
