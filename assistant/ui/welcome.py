"""An empty chat: questions that suit the folder, and what a new user has yet to set up."""

from collections.abc import Callable

import streamlit as st

from assistant.locales import t
from assistant.ui import alerts, folder_form, personas, place, sidebar
from assistant.ui.literal import literal, tag
from assistant.workspace import Workspace

_POLL_SECONDS = 1.5


def draw(workspace: Workspace, ask: Callable[[str], None]) -> None:
    settings = workspace.settings
    with st.container(key="welcome"):
        st.title(t("ui.welcome"), anchor=False)
        lead = t("ui.welcome_lead", folder=settings.notes_dir.name)
        st.html(tag("div", "lead", t("setup.sample_lead") if settings.sample else lead))
        if place.conversation():
            return
        _questions(workspace, ask)
        if settings.sample or not workspace.index.paths():
            with st.container(key="own_folder"):
                folder_form.draw_inline()
        if workspace.model:
            personas.draw_picker()
        else:
            with st.container(gap="xxsmall"):
                st.html(tag("div", "meta", t("setup.no_model")))
                place.link("settings", t("setup.set_up_model"), ":material/tune:")


@st.fragment(run_every=_POLL_SECONDS)
def _questions(workspace: Workspace, ask: Callable[[str], None]) -> None:
    with st.container(key="suggestions"), alerts.on_refusal():
        progress = (status := workspace.index.status()).progress
        reading = not status.whole or (progress is not None and progress.step == "reading")
        with st.container(horizontal=True, gap="xsmall"):
            for question in _suggested(workspace, status.notes, reading):
                if st.button(literal(question), icon=":material/arrow_outward:"):
                    ask(question)
                    st.rerun()
        if progress:
            with st.container(gap="xxsmall"):
                st.progress(min(progress.done / (progress.total or 1), 1.0), sidebar.progress_text(progress))
                st.html(tag("div", "meta", "" if reading else t("setup.ask_meanwhile")))
        elif status.whole and not status.notes:
            st.html(tag("div", "notice", t("setup.no_notes")))


def _suggested(workspace: Workspace, notes: int, reading: bool) -> list[str]:
    """Kept, so that a button doesn't change under the pointer."""
    folder, kept = workspace.settings.notes_dir, st.session_state.get("suggested")
    if reading:
        return list(kept[1]) if kept and kept[0][0] == folder else []
    state = (folder, notes, workspace.index.private().others)
    if not kept or kept[0] != state:
        st.session_state["suggested"] = kept = (state, workspace.suggestions())
    return list(kept[1])
