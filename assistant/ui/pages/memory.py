"""The Memory page: the facts, the switch for them, and making and restoring a backup."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import place
from assistant.ui.html import figures
from assistant.ui.html.escaping import tag
from assistant.ui.widgets import dialogs, lists
from assistant.ui.widgets.status import on_refusal, redraw_on_change
from assistant.ui.widgets.times import local_time
from assistant.workspace import UPLOAD_MB, Contents, Fact, Holdings, Restored, Workspace, restore_command

_AT_A_TIME = 30


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    st.title(t("ui.page_memory"), anchor=False)
    st.html(tag("div", "lead", t("ui.memory_lead")))
    with st.container(key="memory_page"):
        # A restore must be within reach also when the memories can't be read.
        with st.container(), on_refusal():
            _memories(workspace)
        _backup(workspace)


def _memories(workspace: Workspace) -> None:
    enabled, facts = drawn = _read(workspace)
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
    texts = {fact.id: fact.text for fact in facts}
    for fact in lists.shown("facts", sorted(facts, key=lambda fact: (fact.confirmed, -fact.id)), _AT_A_TIME):
        _row(workspace, fact, texts.get(fact.replaces or 0))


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
    st.subheader(t("backup.heading"), anchor=False)
    st.html(tag("div", "meta", t("backup.lead")))
    with st.container(horizontal=True):
        make = st.button(t("backup.make"), icon=":material/archive:")
        if st.button(t("backup.restore"), icon=":material/settings_backup_restore:"):
            st.session_state.pop("restored", None)
            st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
            dialogs.open_dialog(t("backup.restore"), partial(_restore, workspace), drawer=True)
    if make:
        with on_refusal():
            dialogs.offer_file(t("backup.heading"), *workspace.backup())
    if done := st.session_state.get("restored"):
        _restored(done)


def _restored(done: Restored) -> None:
    said = t(
        "backup.restored", conversations=done.conversations, facts=done.facts, personas=len(done.personas)
    )
    st.success(said, icon=":material/check:")
    if previous := done.previous:
        st.html(tag("div", "meta", t("backup.previous", path=previous)))
        if previous.is_file() and st.button(t("backup.get_previous"), icon=":material/download:"):
            dialogs.offer_file(t("backup.heading"), previous.name, previous.read_bytes())


def _restore(workspace: Workspace) -> None:
    dialogs.word_uploader("restore", t("backup.too_large", limit=UPLOAD_MB))
    with st.container(key="restore"):
        upload = st.file_uploader(
            t("backup.upload", limit=UPLOAD_MB),
            key=f"upload_{st.session_state['uploads']}",
            max_upload_size=UPLOAD_MB,
        )
        if upload:
            with on_refusal():
                _confirm(workspace, upload.file_id, upload.name, upload.getvalue())
        with st.expander(t("backup.in_terminal"), type="compact"):
            st.html(tag("div", "meta", t("backup.command")))
            st.html(tag("div", "verbatim fn-code", restore_command(workspace.settings)))


def _confirm(workspace: Workspace, upload: str, name: str, data: bytes) -> None:
    if st.session_state.get("looked_into", ("",))[0] != upload:
        with st.spinner(t("backup.reading")):
            st.session_state["looked_into"] = (upload, workspace.look_into(name, data))
    st.html(_comparison(workspace, st.session_state["looked_into"][1]))

    def restore() -> None:
        with st.spinner(t("backup.restoring")):
            st.session_state["restored"] = workspace.restore(name, data)
        place.go_to_conversation(None)

    with st.container(horizontal=True):
        # Keyed by the file, so a click never restores one that was not described.
        confirmed = st.button(t("backup.confirm"), f"restore_{upload}", type="primary")
        cancelled = st.button(t("ui.cancel"))
    if confirmed or cancelled:
        dialogs.finish_dialog(restore if confirmed else lambda: None)


def _comparison(workspace: Workspace, contents: Contents) -> str:
    now: Holdings | None = None
    with suppress(FootnoteError):  # Damage is what a restore is for.
        now = workspace.holdings()
    rows = []
    for kind in ("conversations", "facts", "research"):
        here = f"{getattr(now, kind):,}" if now else t("backup.unknown_count")
        rows.append((t(f"backup.count_{kind}"), f"{getattr(contents.holdings, kind):,}", here))
    notices = []
    if contents.notes_dir not in ("", str(workspace.settings.notes_dir)):
        notices.append(t("backup.other_folder", path=contents.notes_dir))
    for key, names in (("personas", contents.personas), ("clashes", contents.clashes)):
        notices += [t(f"backup.{key}", names=", ".join(names))] * bool(names)
    made = t("backup.made", time=local_time(contents.created_at)) if contents.created_at else ""
    return (
        tag("div", "card-title", made)
        + figures.table("holdings", ("", t("backup.in_backup"), t("backup.here_now")), rows)
        + "".join(tag("div", "notice", notice) for notice in notices)
        + tag("div", "value", t("backup.warning"))
    )
