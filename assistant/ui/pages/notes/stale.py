"""What has become of an overview's sources, sentence by sentence, and the way to refresh it."""

from itertools import groupby

import streamlit as st

from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address
from assistant.ui.widgets.status import on_refusal
from assistant.workspace import Stale, StaleSentence, Workspace, one_line

_MOST = 30
# Of the sentences that one note has gained: how many are quoted, and how many characters of each.
_MOST_QUOTED, _LONGEST = 3, 300


def draw(workspace: Workspace, path: str) -> None:
    """Above a note, if it is an overview."""
    if (stale := workspace.overviews.stale(path)) is None:
        return
    if not stale.sources:
        st.html(tag("div", "meta", t("overviews.current")))
        return
    with st.container(key="stale", border=True, gap="xsmall"):
        st.html(tag("div", "section", t("overviews.stale")) + details(stale))
        if st.button(t("overviews.refresh"), type="primary", icon=":material/refresh:"):
            with on_refusal():
                conversation = workspace.start(f"/refresh {path}").conversation
                address.go(**address.NEW_SEARCH)
                place.open_chat(conversation)
                st.rerun()


def details(stale: Stale) -> str:
    rows = [_sentence(stale.path, *own) for _, own in groupby(stale.sentences, lambda own: own[:2])]
    rows += (_news(path, stale.added.get(path, [])) for path, how in stale.sources if how == "new")
    rest = tag("div", "meta", t("notes_page.more", count=len(rows) - _MOST)) if len(rows) > _MOST else ""
    return "".join(f'<div class="fn-stale">{row}</div>' for row in rows[:_MOST]) + rest


def _news(path: str, added: list[str]) -> str:
    link = address.link(html_text(path), note=path, page=0)
    quotes = (tag("div", "meta", f"“{one_line(own, _LONGEST)}”") for own in added[-_MOST_QUOTED:])
    return f'<div class="fn-meta">{t("overviews.new_note")} {link}</div>{"".join(quotes)}'


def _sentence(path: str, *findings: StaleSentence) -> str:
    """All are about one sentence."""
    line, text = findings[0][:2]
    parts = [address.link(html_text(text), 'class="fn-stale-text"', note=path, line=line, page=0)]
    for own in findings:
        why = tag("div", "meta", own.reason)
        parts.append(why if own.change == "gone" else address.link(why, note=own.path, page=0))
    return "".join(parts)
