"""The Notion panel: syncing, and sending a conversation's record."""

import hashlib
from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, literal, tag
from assistant.ui.html.markdown import link
from assistant.ui.widgets import dialogs
from assistant.ui.widgets.status import on_refusal
from assistant.ui.widgets.times import local_time
from assistant.workspace import Page, Report, Workspace

_POLL_SECONDS = 1
_CONVERSATIONS = 100
_PROBLEMS_SHOWN = 50


def draw(workspace: Workspace) -> None:
    st.subheader("Notion", anchor=False)
    st.html(tag("div", "meta", t("setup.notion_lead", folder=workspace.settings.notion_folder)))
    _sync(workspace)


@st.fragment(run_every=_POLL_SECONDS)
def _sync(workspace: Workspace) -> None:
    state = workspace.notion.state
    with st.container(horizontal=True):
        if st.button(t("setup.sync"), icon=":material/sync:", disabled=state.running):
            workspace.notion.start()
            state = workspace.notion.state
        if st.button(t("setup.send_record"), icon=":material/upload:"):
            dialogs.open_dialog(t("setup.send_record"), partial(_journal, workspace), drawer=True)
            st.rerun()
    with st.container(gap="xsmall"):
        if state.running and (progress := state.progress):
            st.progress(min(progress.done / progress.total, 1.0) if progress.total else 0.0, progress.text)
        elif state.error:
            st.error(literal(state.error))
        elif state.report and state.time:
            st.html(tag("div", "value", f"{local_time(state.time)} · {state.report.summary}"))
            _problems(state.report)


def _problems(report: Report) -> None:
    lines = [problem.text for problem in (*report.failed, *report.conflicts)]
    lines += [t("notion.gone", path=path) for path in report.gone]
    lines += [t("notion.removed")] if report.removed else []
    if lines:
        st.html("".join(tag("div", "notice", line) for line in lines[:_PROBLEMS_SHOWN]))


def _journal(workspace: Workspace) -> None:
    if not (conversations := workspace.conversations.recent(_CONVERSATIONS)):
        st.html(tag("div", "empty", t("setup.no_record")))
        return
    titles = {one.id: f"{one.title} · {local_time(one.updated_at)}" for one in conversations}
    conversation = st.selectbox(
        t("setup.conversation"), list(titles), format_func=titles.__getitem__, key="notion_conversation"
    )
    with on_refusal():
        title, text = workspace.notion.journal_preview(conversation)
        page = _target(workspace)
        st.html(
            tag("div", "section", t("setup.exact_text"))
            + tag("div", "card-title", title)
            + tag("div", "verbatim", text)
        )
        if page:
            _approval(workspace, conversation, page, text)


def _target(workspace: Workspace) -> Page | None:
    query = st.text_input(t("setup.find_page"), key="notion_query", placeholder=t("setup.find_page_hint"))
    kept = st.session_state.get("notion_pages")
    if not kept or kept[0] != query or not kept[1]:
        with st.spinner(t("setup.finding_pages")):
            kept = st.session_state["notion_pages"] = (query, workspace.notion.pages(query))
    pages: dict[str, Page] = {page.id: page for page in kept[1]}
    if not pages:
        st.html(tag("div", "notice", t("notion.not_shared" if query else "notion.nothing_shared")))
        return None
    # Two pages may have one title, and the browser reports a choice by its label.
    chosen = st.selectbox(
        t("setup.parent_page"), list(pages), format_func=lambda key: f"{pages[key].title} · {key[-6:]}"
    )
    return pages[chosen]


def _approval(workspace: Workspace, conversation: str, page: Page, text: str) -> None:
    st.html(tag("div", "meta", t("notion.target", title=page.title, url=page.url)))
    # Keyed by what it approves, so a click on an outdated preview sends nothing.
    key = hashlib.sha256(f"{page.id} {text}".encode(errors="replace")).hexdigest()[:16]
    if st.button(t("setup.write_record"), f"notion_write_{key}", type="primary"):
        with st.spinner(t("setup.writing_record")):
            written = workspace.notion.write_journal(conversation, page.id, text)
        st.success(t("setup.written" if written.created else "setup.written_before"), icon=":material/check:")
        st.markdown(f"<div>{link(written.url, html_text(written.url))}</div>", unsafe_allow_html=True)
