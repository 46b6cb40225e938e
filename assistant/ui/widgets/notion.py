"""The Notion panel: syncing, settling a conflict, and sending a conversation's record."""

import hashlib
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.html.diffs import diff_html
from assistant.ui.html.escaping import html_text, literal, tag
from assistant.ui.html.markdown import link, to_html
from assistant.ui.widgets import dialogs
from assistant.ui.widgets.status import draw_error, on_refusal
from assistant.ui.widgets.times import local_time
from assistant.workspace import Page, Report, Workspace

_POLL_SECONDS = 1
_CONVERSATIONS = 100
_PROBLEMS_SHOWN = 50


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    st.subheader("Notion", anchor=False)
    st.html(tag("div", "meta", t("setup.notion_lead", folder=workspace.settings.notion_folder)))
    _sync(workspace)


@st.fragment(run_every=_POLL_SECONDS)
def _sync(workspace: Workspace) -> None:
    notion = workspace.notion
    with st.container(horizontal=True):
        if st.button(t("setup.sync"), icon=":material/sync:", disabled=notion.running):
            st.session_state.pop("notion_settled", None)
            notion.start()
        if st.button(t("setup.send_record"), icon=":material/upload:"):
            _open(t("setup.send_record"), partial(_journal, workspace))
    with st.container(gap="xsmall"), on_refusal():
        _outcome(workspace)


def _open(title: str, body: Callable[[], None]) -> None:
    def framed() -> None:
        with st.container(key="notion_dialog"), on_refusal():
            body()

    dialogs.open_dialog(title, framed, drawer=True)
    st.rerun()


def _outcome(workspace: Workspace) -> None:
    state = workspace.notion.state
    if progress := state.progress:
        st.progress(min(progress.done / progress.total, 1.0) if progress.total else 0.0, progress.text)
        return
    conflicts = workspace.notion.conflicts()
    if state.error and state.time:
        draw_error(f"{t('notion.sync_failed', time=local_time(state.time))} {state.error}")
        if state.synced:
            st.html(tag("div", "meta", t("notion.last_success", time=local_time(state.synced))))
    elif state.report and state.synced:
        when = t("notion.synced", time=local_time(state.synced))
        st.html(tag("div", "value", when) + tag("div", "meta", state.report.summary))
        _problems(workspace, state.report, conflicts)
    else:
        st.html(tag("div", "meta", t("notion.never")))
    if settled := st.session_state.get("notion_settled"):
        st.success(literal(settled), icon=":material/check:")
    for page, path in list(conflicts.items())[:_PROBLEMS_SHOWN]:
        with st.container(key=f"notion_conflict_{page}", horizontal=True, vertical_alignment="center"):
            st.html(tag("div", "path", path) + tag("div", "meta", t("notion.in_conflict")))
            if st.button(t("notion.review"), f"notion_review_{page}"):
                st.session_state.pop("notion_shown", None)
                _open(t("notion.in_conflict"), partial(_conflict, workspace, page))
    if len(conflicts) > _PROBLEMS_SHOWN:
        st.html(tag("div", "meta", t("notion.more", count=len(conflicts) - _PROBLEMS_SHOWN)))


def _problems(workspace: Workspace, report: Report, conflicts: Collection[str]) -> None:
    """A conflict with no row of its own came of a file that was saved in the very moment of the sync."""
    lines = [problem.text for problem in (*report.failed, *report.conflicts) if problem.id not in conflicts]
    lines += [t("notion.gone", path=path) for path in report.gone]
    if len(lines) > _PROBLEMS_SHOWN:
        lines[_PROBLEMS_SHOWN:] = [t("notion.more", count=len(lines) - _PROBLEMS_SHOWN)]
    lines += [t("notion.left_out")] if report.removed else []
    if lines:
        st.html("".join(tag("div", "notice", line) for line in lines))
    if report.removed and st.button(t("notion.bring_back")):
        workspace.notion.start(["all"])


def _conflict(workspace: Workspace, page: str) -> None:
    # A click decides on what the last run drew, which may not be what is there now.
    now = workspace.notion.conflict(page)
    shown, st.session_state["notion_shown"] = st.session_state.get("notion_shown", now), now
    deleted = tag("div", "notice", t("notion.you_deleted")) if now.mine is None else ""
    st.html(tag("div", "path", now.path) + deleted + _difference(now.diff))
    st.html(tag("div", "meta", t("notion.nothing_lost")))
    with st.container(horizontal=True):
        mine, theirs = st.button(t("notion.keep_mine")), st.button(t("notion.take_theirs"))

    def settle() -> None:
        kept = workspace.notion.settle(shown, "mine" if mine else "theirs")
        said = t("notion.kept_mine" if mine else "notion.took_theirs", path=shown.path)
        st.session_state["notion_settled"] = f"{said} {t('notion.mine_is_in', path=kept) if kept else ''}"

    if mine or theirs:
        dialogs.finish_dialog(settle)


def _difference(diff: str) -> str:
    if not diff:
        return tag("div", "empty", t("notion.same_now"))
    lines = (line for line in diff.removesuffix("\n").split("\n")[3:] if not line.startswith("\\"))
    rows = diff_html(["⋯" if line.startswith("@@") else line for line in lines])
    key = tag("span", "removed", t("notion.only_mine")) + tag("span", "added", t("notion.only_theirs"))
    return f'<div class="fn-sides">{key}</div>{rows}'


def _journal(workspace: Workspace) -> None:
    if not (conversations := workspace.conversations.recent(_CONVERSATIONS)):
        st.html(tag("div", "empty", t("setup.no_record")))
        return
    titles = {one.id: f"{one.title} · {local_time(one.updated_at)}" for one in conversations}
    conversation = st.selectbox(
        t("setup.conversation"),
        list(titles),
        format_func=titles.__getitem__,
        key="notion_conversation",
        filter_mode=None,
    )
    title, text = workspace.notion.journal_preview(conversation)
    page = _target(workspace)
    st.html(tag("div", "section", t("notion.preview")) + tag("div", "card-title", title))
    with st.container(key="notion_record", border=True):
        st.markdown(to_html(workspace.notion.as_shown(text), lambda _: None), unsafe_allow_html=True)
    st.expander(t("notion.as_sent"), type="compact").html(tag("div", "verbatim", text))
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
        t("setup.parent_page"),
        list(pages),
        format_func=lambda key: f"{pages[key].title} · {key[-6:]}",
        filter_mode=None,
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
