"""The card on which edits are approved or rejected, and the one that says what became of them."""

import hashlib
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.diffs import diff_html
from assistant.ui.html.escaping import literal, tag
from assistant.ui.widgets import lists
from assistant.ui.widgets.status import draw_error, on_refusal
from assistant.workspace import (
    Blocked,
    ChangeSet,
    Edit,
    Group,
    Workspace,
    groups_of,
    summary_of,
    with_whole_merges,
)

_PATHS_NAMED, _MOST_NAMED = 3, 8
# So many edits of a group are drawn at once, and so many when the fold with the rest is opened.
_IN_VIEW, _AT_A_TIME = 10, 30
_STATUSES = ("applied", "undone", "conflict", "rejected")


def draw_review(workspace: Workspace, conversation: str, edits: Sequence[Edit]) -> None:
    """The warnings are found outside the fragment, so that a tick doesn't look for them again."""
    _review(workspace, conversation, workspace.edits.with_warnings(edits))


@st.fragment
def _review(workspace: Workspace, conversation: str, edits: Sequence[Edit]) -> None:
    shown = _choices(edits)
    # The buttons are keyed by what they decide, so a click on an outdated card decides nothing else.
    key = hashlib.sha256(" ".join(shown).encode()).hexdigest()[:16]
    with st.container(border=True, key=f"review_{key}"):
        # The ticks are stored, so a reload or another tab never ticks an edit again.
        unticked = set(workspace.edits.marked("unticked", conversation))
        _heading(workspace, key, edits, every=unticked.isdisjoint(shown))
        with st.container(key=f"edits_{key}", gap="xsmall"):
            for group in groups_of(edits):
                _draw_group(workspace, group, edits, unticked)
        chosen = [identifier for identifier in shown if identifier not in unticked]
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
                workspace.edits.approve(conversation, only=chosen, shown=shown)
                st.rerun()
            if rejected:
                workspace.edits.reject(conversation, reason, shown=shown)
                st.rerun()


def draw_proposal(workspace: Workspace, conversation: str) -> None:
    """For a conversation that holds one proposal and no chat: its review, or what became of it."""
    if pending := workspace.edits.pending(conversation):
        draw_review(workspace, conversation, pending)
    for made in workspace.edits.decisions(conversation)[:1]:
        draw_decision(workspace, made)


def _choices(edits: Sequence[Edit]) -> list[str]:
    """Mended links are no choice of their own."""
    return [edit.id for edit in edits if edit.kind != "links"]


def _heading(workspace: Workspace, key: str, edits: Sequence[Edit], every: bool) -> None:
    shown = _choices(edits)
    with st.container(horizontal=True, vertical_alignment="center"):
        lead = f"{t('ui.proposed', count=len(shown))} · {t('ui.not_written')}"
        st.html(tag("div", "card-title", _sentence(summary_of(edits))) + tag("div", "meta", lead))
        if len(shown) > 1:
            st.button(
                t("ui.select_none" if every else "ui.select_all"),
                key=f"select_{key}",
                type="tertiary",
                on_click=lambda: workspace.edits.mark("unticked", shown, every),
            )
    if conflicts := sum(bool(edit.problem) for edit in edits):
        st.html(tag("div", "notice fn-caveat", t("ui.will_conflict", count=conflicts)))


def _draw_group(workspace: Workspace, group: Group, edits: Sequence[Edit], unticked: set[str]) -> None:
    def draw(edit: Edit) -> None:
        label = literal(edit.name) + (f" *{t('ui.new_note')}*" if edit.is_new else "")
        if edit.kind == "links":
            st.html(tag("div", "path", edit.path) + tag("div", "meta", t("ui.follows_move")) + _diff(edit))
        else:
            _tick(workspace, f"edit_{edit.id}", label, _with_its_merge([edit], edits), unticked)
            if details := _notices(edit) + _diff(edit):  # A move has no diff.
                st.html(details)

    first, *others = group.edits
    if group.is_folded and first.kind != "links":
        label = literal(_sentence(group.label))
        _tick(workspace, f"group_{first.id}", label, _with_its_merge(group.edits, edits), unticked)
    elif group.is_folded:
        st.html(tag("div", "path", _sentence(group.label)))
    with st.container(key=f"like_{first.id}", gap="xsmall") if group.is_folded else nullcontext():
        in_view = [first, *(edit for edit in others if edit.needs_a_look or not group.is_folded)][:_IN_VIEW]
        for edit in in_view:
            draw(edit)
        drawn = {edit.id for edit in in_view}
        if rest := [edit for edit in others if edit.id not in drawn]:
            label = t("ui.more_like_it" if group.is_folded else "ui.more_edits", count=len(rest))
            fold = st.expander(label, type="compact", key=f"fold_{first.id}", on_change="rerun")
            if fold.open:
                with fold:
                    for edit in lists.shown(f"rest_{first.id}", rest, _AT_A_TIME):
                        draw(edit)


def _with_its_merge(own: Sequence[Edit], edits: Sequence[Edit]) -> list[str]:
    merges = {edit.merged_into for edit in edits if edit.merged_into}
    return [edit.id for edit in (with_whole_merges(own, edits) if merges else own)]


def _tick(workspace: Workspace, key: str, label: str, identifiers: Sequence[str], unticked: set[str]) -> None:
    st.session_state[key] = not unticked.issuperset(identifiers)
    st.checkbox(
        label,
        key=key,
        on_change=lambda: workspace.edits.mark("unticked", identifiers, not st.session_state[key]),
    )


def _notices(edit: Edit) -> str:
    private = tag("div", "notice", t("privacy.edit_marks", path=edit.path)) if edit.makes_private else ""
    return private + "".join(
        tag("div", "notice fn-caveat", text) for text in (edit.problem, *edit.warnings) if text
    )


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _approve_label(chosen: int, shown: int) -> str:
    return t("ui.approve", count=shown) if chosen == shown else t("ui.approve_some", some=chosen, total=shown)


def draw_decision(workspace: Workspace, change_set: ChangeSet, origin: str = "") -> None:
    by_status = {status: [e for e in change_set.edits if e.status == status] for status in _STATUSES}
    written = [*by_status["applied"], *by_status["undone"]]
    lines = [
        t(f"ui.named_{status}", names=_named(edits))
        for status, edits in by_status.items()
        if edits and (status != "applied" or len(edits) > _PATHS_NAMED)
    ]
    reason = change_set.reason and t("ui.reason_given", reason=change_set.reason)
    counts = " · ".join(
        t(f"ui.edits_{status}", count=len(edits)) for status, edits in by_status.items() if edits
    )
    title = _sentence(summary_of(written or change_set.edits))
    details = "".join(tag("div", "meta", line) for line in (counts, *lines, reason, origin) if line)
    with st.container(border=True, key=f"decision_{change_set.id}", gap="xsmall"):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.html(tag("div", "card-title", title) + details)
            for verb, status in (("undo", "applied"), ("redo", "undone")):
                if by_status[status]:
                    again = partial(_again, workspace, verb, change_set.id, in_part=False)
                    st.button(
                        t(f"ui.{verb}"),
                        key=f"{verb}_{change_set.id}",
                        icon=f":material/{verb}:",
                        on_click=again,
                    )
        _draw_refusal(workspace, change_set.id)
        if len(by_status["applied"]) <= _PATHS_NAMED:
            _link_to_notes(workspace, by_status["applied"])
        if problems := dict.fromkeys(literal(edit.problem) for edit in change_set.edits if edit.problem):
            st.warning("\n\n".join(problems))
        if written:
            key = f"diffs_{change_set.id}"
            fold = st.expander(t("ui.show_diffs"), type="compact", key=key, on_change="rerun")
            if fold.open:
                with fold:
                    in_order = [edit for group in groups_of(written) for edit in group.edits]
                    for edit in lists.shown(key, in_order, _AT_A_TIME):
                        st.html(tag("div", "path", edit.name) + _diff(edit))


def _again(workspace: Workspace, verb: str, change_set: int, in_part: bool) -> None:
    try:
        (workspace.edits.undo if verb == "undo" else workspace.edits.redo)(change_set, partial=in_part)
        st.session_state.pop("not_again", None)
    except FootnoteError as error:
        st.session_state["not_again"] = change_set, verb, error


def _draw_refusal(workspace: Workspace, change_set: int) -> None:
    """Of an undo or a redo. It stays until the next one, so that its offer outlives a redraw."""
    refused, verb, error = st.session_state.get("not_again", (None, "", None))
    if refused == change_set:
        draw_error(str(error))
        if isinstance(error, Blocked) and error.possible:
            again = partial(_again, workspace, verb, change_set, in_part=True)
            st.button(
                t(f"ui.{verb}_part", count=error.possible), key=f"{verb}_part_{change_set}", on_click=again
            )


def _link_to_notes(workspace: Workspace, edits: Sequence[Edit]) -> None:
    notes = workspace.index.paths()
    with st.container(horizontal=True):
        for path in dict.fromkeys(edit.moved_to or edit.path for edit in edits):
            if path in notes:
                place.link("notes", literal(path), ":material/description:", note=path)


def _named(edits: Sequence[Edit]) -> str:
    return ", ".join([edit.name for edit in edits[:_MOST_NAMED]] + ["…"] * (len(edits) > _MOST_NAMED))


def _diff(edit: Edit) -> str:
    lines = edit.diff.removesuffix("\n").split("\n")
    # The path is shown above the diff, so its header stays only if it spells out a hidden character.
    header = lines[:2] if "⟨U+" in "".join(lines[:2]) else []
    return diff_html(lines[2:], header)
