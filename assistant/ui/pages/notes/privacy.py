"""Which notes are private and why, and what has left this machine."""

import streamlit as st

from assistant.locales import t
from assistant.ui.html import figures
from assistant.ui.html.escaping import tag
from assistant.ui.pages.notes import address, groups, health
from assistant.ui.widgets.status import on_refusal
from assistant.workspace import Workspace, traffic

_AT_A_TIME = 50


def draw(workspace: Workspace) -> None:
    st.html(address.arrival() + address.back_link(t("notes_page.back"), page=0))
    st.title(t("privacy.title"), anchor=False)
    st.html(tag("div", "lead", t("privacy.lead")))
    with st.container(), on_refusal():
        workspace.privacy.check()
    _notes(workspace)
    _traffic(workspace)


def _notes(workspace: Workspace) -> None:
    reasons = workspace.index.private().reasons
    st.subheader(t("privacy.heading_notes", count=len(reasons)), anchor=False)
    shown, pager = groups.paged(list(reasons.items()), _AT_A_TIME, privacy="1")
    rows = "".join(health.entry(path, [str(reason)], "flaw", linked=True) for path, reason in shown)
    st.html((rows or tag("div", "empty", t("privacy.none"))) + pager)


def _traffic(workspace: Workspace) -> None:
    st.subheader(t("privacy.heading_sent"), anchor=False)
    st.html(tag("div", "meta", t("privacy.sent_lead")))
    days = traffic(workspace.settings)
    rows = [
        (
            str(row.day),
            row.host,
            t(f"privacy.purpose_{row.purpose}"),
            f"{row.requests:,}",
            f"{row.bytes / 1000:,.1f}",
        )
        for row in days[:_AT_A_TIME]
    ]
    names = (t(f"privacy.column_{name}") for name in ("day", "host", "purpose", "requests", "size"))
    st.html(figures.table("traffic", names, rows) if rows else tag("div", "empty", t("privacy.nothing_sent")))
    if earlier := len(days) - len(rows):
        st.html(tag("div", "meta", t("privacy.earlier", count=earlier)))
