"""Long lists under headings. Each shows its first rows, and links to all of them, a page at a time."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address

_Row = TypeVar("_Row")
_FIRST_ROWS = 20
_ROWS_A_PAGE = 200
_GROUPS_A_PAGE = 25


def html(
    groups: Mapping[str, Sequence[_Row]],
    title: Callable[[str], str],
    row: Callable[[_Row], str],
    **where: str,
) -> str:
    """`row` gives HTML, and `where` is the view's address."""

    def section(name: str, rows: Sequence[_Row], end: str) -> str:
        heading = f"{html_text(title(name))} {tag('span', 'meta', f'{len(groups[name]):,}')}"
        return f'<section class="fn-group"><h2>{heading}</h2>{"".join(map(row, rows))}{end}</section>'

    if (chosen := st.query_params.get("group", "")) in groups:
        back = address.back_link(t("notes_page.all_groups"), page=0, **where)
        return back + section(chosen, *paged(groups[chosen], _ROWS_A_PAGE, group=chosen, **where))
    names, pager = paged(list(groups), _GROUPS_A_PAGE, **where)
    sections = ""
    for name in names:
        rows = groups[name]
        cut = t("notes_page.group_cut", shown=_FIRST_ROWS, count=len(rows))
        rest = address.link(cut, 'class="fn-way"', group=name, page=0, **where)
        sections += section(name, rows[:_FIRST_ROWS], rest * (len(rows) > _FIRST_ROWS))
    return sections + pager


def paged(rows: Sequence[_Row], size: int, **where: str) -> tuple[Sequence[_Row], str]:
    """Those of the page that the address names, and the links to its neighbours."""
    pages = math.ceil(len(rows) / size) or 1
    page = min(address.number("page") or 1, pages)
    return rows[(page - 1) * size : page * size], address.pager("page", page, pages, **where)
