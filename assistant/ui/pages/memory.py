"""The Memory page: the facts, the switch for them, and a backup."""

from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import tag
from assistant.ui.widgets import dialogs
from assistant.ui.widgets.status import on_refusal, redraw_on_change
from assistant.ui.widgets.times import local_time
from assistant.workspace import Fact, Workspace, restore_command

_AT_A_TIME = 30


def draw(workspace: Workspace) -> None:
    enabled, facts = drawn = _read(workspace)
    st.title(t("ui.page_memory"), anchor=False)
    st.html(tag("div", "lead", t("ui.memory_lead")))
    with st.container(gap="xxsmall"):
        st.session_state["memory_on"] = enabled
        st.toggle(
            t("ui.memory_switch"),
            key="memory_on",
            on_change=partial(_switch, workspace),
        )
        if not enabled:
            st.html(tag("div", "notice", t("ui.memory_off")))
    _add(workspace)
    with st.container(key="facts", gap=None):
        _list(workspace, facts)
    _backup(workspace)
    redraw_on_change(partial(_read, workspace), drawn)


def _read(workspace: Workspace) -> tuple[bool, list[Fact]]:
    return workspace.facts.enabled, workspace.facts.all()


def _switch(workspace: Workspace) -> None:
    with on_refusal():
        workspace.facts.set_enabled(st.session_state["memory_on"])


def _add(workspace: Workspace) -> None:
    # A new key empties the field, which a refused text must not do.
    added = st.session_state.get("facts_added", 0)
    with st.form("fact_form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(t("ui.new_fact"), key=f"new_fact_{added}", placeholder=t("ui.fact_example"))
        submitted = st.form_submit_button(t("ui.remember"))
    with st.container(key="fact_refusal"), on_refusal():
        if submitted:
            workspace.facts.add(text)
            st.session_state["facts_added"] = added + 1
            st.rerun()


def _list(workspace: Workspace, facts: list[Fact]) -> None:
    if not facts:
        st.html(tag("div", "empty", t("ui.no_facts")))
    shown, texts = st.session_state.get("facts_shown", _AT_A_TIME), {fact.id: fact.text for fact in facts}
    for fact in sorted(facts, key=lambda fact: (fact.confirmed, -fact.id))[:shown]:
        _row(workspace, fact, texts.get(fact.replaces or 0))
    if len(facts) > shown:
        st.button(
            t("ui.show_more"),
            key="more_facts",
            type="tertiary",
            on_click=lambda: st.session_state.update(facts_shown=shown + 2 * _AT_A_TIME),
        )


def _row(workspace: Workspace, fact: Fact, replaced: str | None) -> None:
    html = tag("div", "value", fact.text) + tag("div", "meta", _origin(workspace, fact))
    if not fact.confirmed:
        html += tag("div", "notice", t("ui.unconfirmed"))
        html += tag("div", "notice", t("ui.would_replace", text=replaced)) if replaced else ""
    with st.container(key=f"fact_row_{fact.id}", horizontal=True, vertical_alignment="center"):
        st.html(html)
        with st.container(horizontal=True, width="content", vertical_alignment="center"):
            confirm = not fact.confirmed and st.button(t("ui.confirm"), f"confirm_{fact.id}", type="primary")
            if st.button(t("ui.correct"), f"correct_{fact.id}", type="tertiary"):
                dialogs.open_dialog(t("ui.correct"), partial(_correct, workspace, fact))
            if st.button(t("ui.forget"), f"forget_{fact.id}", type="tertiary"):
                dialogs.open_dialog(t("ui.forget"), partial(_forget, workspace, fact))
    if confirm:
        with on_refusal():
            workspace.facts.confirm(fact.id)
            st.rerun()


def _origin(workspace: Workspace, fact: Fact) -> str:
    source = t("facts.no_source")
    if fact.conversation:
        source = t("ui.from_chat", title=workspace.conversations.get(fact.conversation).title)
    return f"#{fact.id} · {local_time(fact.at)} · {source}"


def _correct(workspace: Workspace, fact: Fact) -> None:
    with st.form("correct_form", border=False):
        text = st.text_area(t("ui.fact"), fact.text)
        submitted = st.form_submit_button(t("ui.save"), type="primary")
    if submitted:
        dialogs.finish_dialog(lambda: workspace.facts.correct(fact.id, text))


def _forget(workspace: Workspace, fact: Fact) -> None:
    dialogs.confirm(
        t("ui.forget_warning", text=fact.text), t("ui.forget"), partial(workspace.facts.forget, fact.id)
    )


def _backup(workspace: Workspace) -> None:
    st.subheader(t("ui.backup"), anchor=False)
    st.caption(t("ui.backup_lead"))
    st.code(restore_command(workspace.settings), language=None, wrap_lines=True)
    if st.button(t("ui.back_up"), icon=":material/archive:"):
        with on_refusal():
            dialogs.offer_file(t("ui.backup"), *workspace.backup())
