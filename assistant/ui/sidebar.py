"""The sidebar: the folder and its index, the model, web search, memory, cost and past conversations."""

import math
from contextlib import suppress
from functools import partial

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts, dialogs, folder_form, history, place
from assistant.ui.literal import tag
from assistant.workspace import IndexStatus, Progress, UnknownConversation, Workspace

_POLL_SECONDS = 2


def draw(workspace: Workspace) -> None:
    st.button(
        t("ui.new_conversation"),
        icon=":material/add:",
        width="stretch",
        on_click=place.open_chat,
        args=(None,),
    )
    of_the_chat = () if place.away_from_chat() else (_memory, _spent)
    for section in (_folder, _model, _web_search, *of_the_chat, history.draw):
        with st.container(gap="xxsmall"), alerts.on_refusal():
            section(workspace)


def _fact(heading: str, value: str, detail: str = "") -> None:
    st.html(tag("div", "section", heading) + tag("div", "value", value) + tag("div", "meta", detail))


def _folder(workspace: Workspace) -> None:
    folder = workspace.settings.notes_dir
    _fact(t("ui.folder"), folder.name, str(folder))
    _index(workspace)
    st.button(
        t("ui.change_folder"),
        type="tertiary",
        icon=":material/folder_open:",
        on_click=dialogs.open_dialog,
        args=(t("ui.change_folder"), partial(folder_form.draw, str(folder))),
    )


@st.fragment(run_every=_POLL_SECONDS)
def _index(workspace: Workspace) -> None:
    with st.container(gap="xxsmall"), alerts.on_refusal():
        status = workspace.index.status()
        _index_state(status)
        if status.offer_multilingual:
            st.html(tag("div", "notice", t("ui.offer_multilingual")))
            if st.button(t("ui.use_multilingual"), type="tertiary", icon=":material/translate:"):
                workspace.index.use_multilingual_model()


def _index_state(status: IndexStatus) -> None:
    st.html(tag("div", "meta", _totals(status)))
    total = status.embedded + status.to_embed
    filling = t("search.filling", count=status.to_embed, total=total)
    # While the model loads there is no progress to report yet, but the bar belongs there.
    waiting = Progress("embedding", status.embedded, total) if filling in status.notices else None
    if progress := status.progress or waiting:
        st.progress(min(progress.done / (progress.total or 1), 1.0), progress_text(progress))
    for notice in status.notices:
        if notice not in (filling, t("search.offer_multilingual")):  # The bar and the button say these.
            st.html(tag("div", "notice", notice))


def _totals(status: IndexStatus) -> str:
    parts = [t("ui.notes", count=status.notes), t("ui.passages", count=status.chunks)]
    if status.skipped:
        parts.append(t("ui.skipped", count=status.skipped))
    return " · ".join(parts)


def progress_text(progress: Progress) -> str:
    unit = 1_000_000 if progress.step == "downloading" else 1
    text = t(f"ui.{progress.step}")
    if progress.total:
        text += " " + t(f"ui.{progress.step}_count", done=progress.done // unit, total=progress.total // unit)
    if progress.seconds_left:
        text += " · " + t("ui.minutes_left", count=math.ceil(progress.seconds_left / 60))
    return text


def _model(workspace: Workspace) -> None:
    if model := workspace.model:
        _fact(t("ui.model"), model.label, model.host)
        st.html(tag("div", "meta", t("ui.local" if model.local else "ui.remote")))
    else:
        _fact(t("ui.model"), t("ui.no_model"))
        place.link("settings", t("setup.open_settings"), ":material/tune:")


def _web_search(workspace: Workspace) -> None:
    if workspace.settings.tavily_key:
        _fact(t("ui.web_search"), t("ui.tavily_on"))
    else:
        _fact(t("ui.web_search"), t("ui.tavily_off"), t("ui.tavily_how"))
        place.link("settings", t("setup.open_settings"), ":material/tune:")


def _spent(workspace: Workspace) -> None:
    with suppress(UnknownConversation):
        if (conversation := place.conversation()) and (
            spent := workspace.history.spent(conversation).describe()
        ):
            st.html(tag("div", "section", t("ui.spent")) + tag("div", "meta fn-spent", spent))


def _memory(workspace: Workspace) -> None:
    state = None
    with suppress(UnknownConversation):  # The chat page says so.
        state = workspace.context(place.conversation())
    if state is None:
        return
    used = t(
        "ui.context_estimated" if state.estimated else "ui.context", used=state.used, budget=state.budget
    )
    compressed = (
        t("ui.compressed", count=state.compressed_turns) if state.compressed_turns else t("ui.not_compressed")
    )
    _fact(t("ui.memory"), used, compressed)
    st.progress(min(state.used / state.budget, 1.0))
    if state.summary:
        with st.expander(t("ui.summary"), type="compact"):
            st.html(tag("div", "verbatim", state.summary))
