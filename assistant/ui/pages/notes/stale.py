"""What has become of an overview's sources, sentence by sentence, and the way to refresh it."""

import streamlit as st

from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address
from assistant.ui.widgets.status import on_refusal
from assistant.workspace import Stale, StaleSentence, Workspace

_MOST = 30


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
    rows = [_sentence(stale.path, sentence) for sentence in stale.sentences]
    new = (address.link(html_text(path), note=path, page=0) for path, how in stale.sources if how == "new")
    rows += (f'<div class="fn-meta">{t("overviews.new_note")} {link}</div>' for link in new)
    rest = tag("div", "meta", t("notes_page.more", count=len(rows) - _MOST)) if len(rows) > _MOST else ""
    return "".join(f'<div class="fn-stale">{row}</div>' for row in rows[:_MOST]) + rest


def _sentence(path: str, sentence: StaleSentence) -> str:
    own = address.link(
        html_text(sentence.text), 'class="fn-stale-text"', note=path, line=sentence.line, page=0
    )
    why = tag("div", "meta", sentence.reason)
    return own + (why if sentence.change == "gone" else address.link(why, note=sentence.path, page=0))
