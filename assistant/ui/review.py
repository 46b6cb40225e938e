"""The card on which a conversation's pending edits are approved or rejected."""

import hashlib
from collections.abc import Sequence

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts, decisions, diffs
from assistant.ui.literal import literal, tag
from assistant.workspace import Edit, Workspace


@st.fragment
def draw(workspace: Workspace, conversation: str, edits: Sequence[Edit]) -> None:
    shown = [edit.id for edit in edits]
    # The buttons are keyed by what they decide, so a click on an outdated card decides nothing else.
    key = hashlib.sha256(" ".join(shown).encode()).hexdigest()[:16]
    with st.container(border=True, key=f"review_{key}"):
        # The ticks are stored, so a reload or another tab never ticks an edit again.
        unticked = set(workspace.edits.marked("unticked", conversation))
        _heading(workspace, key, shown, every=unticked.isdisjoint(shown))
        with st.container(key=f"edits_{key}", gap="xsmall"):
            chosen = [edit.id for edit in edits if _is_chosen(workspace, edit, edit.id not in unticked)]
        with st.container(horizontal=True, vertical_alignment="center"):
            approved = st.button(
                _approve_label(len(chosen), len(shown)),
                key=f"approve_{key}",
                type="primary",
                disabled=not chosen,
            )
            rejected = st.button(t("ui.reject", count=len(shown)), key=f"reject_{key}")
            reason = st.text_input(
                t("ui.reason"), key=f"reason_{key}", placeholder=t("ui.reason"), label_visibility="collapsed"
            )
        if 0 < len(chosen) < len(shown):
            st.html(tag("div", "meta", t("ui.rest_rejected", count=len(shown) - len(chosen))))
        with alerts.on_refusal():
            if approved and chosen:
                decisions.made(workspace.edits.approve(conversation, only=chosen, shown=shown))
            if rejected:
                decisions.made(workspace.edits.reject(conversation, reason, shown=shown))


def _heading(workspace: Workspace, key: str, shown: Sequence[str], every: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        title = tag("div", "card-title", t("ui.proposed", count=len(shown)))
        st.html(title + tag("div", "meta", t("ui.not_written")))
        if len(shown) > 1:
            st.button(
                t("ui.select_none" if every else "ui.select_all"),
                key=f"select_{key}",
                type="tertiary",
                on_click=lambda: workspace.edits.mark("unticked", shown, every),
            )


def _is_chosen(workspace: Workspace, edit: Edit, ticked: bool) -> bool:
    key = f"edit_{edit.id}"
    st.session_state[key] = ticked
    label = literal(edit.path) + (f" *{t('ui.new_note')}*" if edit.is_new else "")
    chosen = st.checkbox(
        label,
        key=key,
        on_change=lambda: workspace.edits.mark("unticked", [edit.id], not st.session_state[key]),
    )
    notice = tag("div", "notice", t("privacy.edit_marks", path=edit.path)) if edit.makes_private else ""
    st.html(notice + diffs.to_html(edit))
    return chosen


def _approve_label(chosen: int, shown: int) -> str:
    return t("ui.approve", count=shown) if chosen == shown else t("ui.approve_some", some=chosen, total=shown)
