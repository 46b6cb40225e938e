"""The card on which edits are approved or rejected, and the one that says what became of them."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import literal, tag
from assistant.ui.widgets.status import on_refusal
from assistant.workspace import ChangeSet, Edit, Workspace

_PATHS_NAMED = 3
_STYLES = {"+": ("ins", "added"), "-": ("del", "removed"), " ": ("div", "kept")}


def draw_review(workspace: Workspace, conversation: str, edits: Sequence[Edit]) -> None:
    """The warnings are found outside the fragment, so that a tick doesn't look for them again."""
    _review(workspace, conversation, workspace.edits.with_warnings(edits))


@st.fragment
def _review(workspace: Workspace, conversation: str, edits: Sequence[Edit]) -> None:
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
        with on_refusal():
            if approved and chosen:
                _decided(workspace.edits.approve(conversation, only=chosen, shown=shown))
            if rejected:
                _decided(workspace.edits.reject(conversation, reason, shown=shown))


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
    warnings = "".join(tag("div", "notice fn-caveat", warning) for warning in edit.warnings)
    st.html(notice + warnings + _diff(edit))
    return chosen


def _approve_label(chosen: int, shown: int) -> str:
    return t("ui.approve", count=shown) if chosen == shown else t("ui.approve_some", some=chosen, total=shown)


def _decided(change_set: ChangeSet) -> None:
    """Redraw the whole page for a decision made in this tab."""
    st.session_state["decision"] = change_set
    st.rerun()


def last_decision() -> ChangeSet | None:
    decision: ChangeSet | None = st.session_state.pop("decision", None)
    return decision


def draw_decision(workspace: Workspace, change_set: ChangeSet, origin: str = "") -> None:
    written = [edit for edit in change_set.edits if edit.status in ("applied", "undone")]
    paths = [edit.path for edit in written or change_set.edits]
    named = ", ".join(paths[:_PATHS_NAMED] + ["…"] * (len(paths) > _PATHS_NAMED))
    reason = change_set.reason and t("ui.reason_given", reason=change_set.reason)
    details = "".join(tag("div", "meta", line) for line in (named, reason, origin) if line)
    with st.container(border=True, key=f"decision_{change_set.id}", gap="xsmall"):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.html(tag("div", "card-title", _outcome(change_set)) + details)
            undoable = any(edit.status == "applied" for edit in written)
            undo = undoable and st.button(t("ui.undo"), key=f"undo_{change_set.id}", icon=":material/undo:")
        if undo:
            with on_refusal():
                workspace.edits.undo(change_set.id)
                st.rerun()
        if problems := [literal(edit.problem) for edit in change_set.edits if edit.problem]:
            st.warning("\n\n".join(problems))
        if written:
            key = f"diffs_{change_set.id}"
            fold = st.expander(t("ui.show_diffs"), type="compact", key=key, on_change="rerun")
            if fold.open:
                fold.html("".join(tag("div", "path", edit.path) + _diff(edit) for edit in written))


def _outcome(change_set: ChangeSet) -> str:
    counts = Counter[str](edit.status for edit in change_set.edits)
    order = ("applied", "undone", "conflict", "rejected")
    return " · ".join(t(f"ui.edits_{status}", count=counts[status]) for status in order if counts[status])


def _diff(edit: Edit) -> str:
    lines = edit.diff.removesuffix("\n").split("\n")
    # The path is shown above the diff, so its header stays only if it spells out a hidden character.
    header = [] if lines[1:2] == [f"+++ b/{edit.path}"] else lines[:2]
    rows = [tag("div", "hunk", line) for line in header]
    rows += [tag(*_STYLES.get(line[:1], ("div", "hunk")), line) for line in lines[2:]]
    return f'<div class="fn-diff">{"".join(rows)}</div>'
