"""What became of a review: the notes changed, each conflict by name, the diffs, and Undo."""

from collections import Counter

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts, diffs
from assistant.ui.literal import literal, tag
from assistant.workspace import ChangeSet, Workspace

_PATHS_NAMED = 3


def made(change_set: ChangeSet) -> None:
    """Redraw the whole page for a decision made in this tab."""
    st.session_state["decision"] = change_set
    st.rerun()


def last_made() -> ChangeSet | None:
    decision: ChangeSet | None = st.session_state.pop("decision", None)
    return decision


def draw(workspace: Workspace, change_set: ChangeSet, origin: str = "") -> None:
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
            with alerts.on_refusal():
                workspace.edits.undo(change_set.id)
                st.rerun()
        if problems := [literal(edit.problem) for edit in change_set.edits if edit.problem]:
            st.warning("\n\n".join(problems))
        if written:
            key = f"diffs_{change_set.id}"
            fold = st.expander(t("ui.show_diffs"), type="compact", key=key, on_change="rerun")
            if fold.open:
                fold.html("".join(tag("div", "path", edit.path) + diffs.to_html(edit) for edit in written))


def _outcome(change_set: ChangeSet) -> str:
    counts = Counter[str](edit.status for edit in change_set.edits)
    order = ("applied", "undone", "conflict", "rejected")
    return " · ".join(t(f"ui.edits_{status}", count=counts[status]) for status in order if counts[status])
