"""The frame around every page. It imports little, so that something is painted at once."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import catalog, language, t
from assistant.ui import access, folders, place
from assistant.ui.widgets import dialogs
from assistant.ui.widgets.status import POLL_SECONDS, draw_error, on_refusal

if TYPE_CHECKING:
    from assistant.workspace import Workspace

_HERE = Path(__file__).parent
_SCRIPT = (_HERE / "frame.js").read_text(encoding="utf-8")
# The other pages are in a menu. Changes joins these while an edit waits.
_IN_FRONT = ("chat", "notes", "tasks", "research")


def draw() -> None:
    st.set_page_config(page_title="Footnote", page_icon=_HERE / "icon.svg", initial_sidebar_state="auto")
    st.html(_HERE / "style.css")
    script = st.container(key="unseen_frame")
    if access.admit():
        _draw_folder()
    with script:  # Last, since only now are the settings read that name the language.
        english, own = catalog("en", "streamlit"), catalog(language(), "streamlit")
        words = {english[name]: text for name, text in own.items()}
        st.components.v2.component("frame", js=_SCRIPT)(data={"language": language(), "words": words})


def _draw_folder() -> None:
    st.sidebar.html('<div class="fn-brand">Footnote<sup>1</sup></div>')
    try:
        with st.spinner(t("ui.opening")):
            workspace = folders.of_this_tab()
    except FootnoteError as error:
        place.know({}, "")
        st.title(t("ui.cannot_open"), anchor=False)
        draw_error(str(error))
        folders.draw_chooser()
        _offer_setup()
    else:
        _draw_workspace(workspace)


def _offer_setup() -> None:
    """If it is the model that can't be used."""
    from assistant.ui.widgets import setup_form
    from assistant.workspace import has_unusable_model

    with suppress(FootnoteError):
        if has_unusable_model(settings := folders.settings_for(place.folder())):
            setup_form.draw(settings)


def _draw_workspace(workspace: "Workspace") -> None:
    from assistant.ui import sidebar

    with on_refusal():
        pages = _pages(workspace)
        page = st.navigation(list(pages.values()), position="hidden")
        place.know(pages, current := page.url_path or "chat")
        place.arrive(page, pages)
        with st.container(key="pages"):
            _navigation(workspace, pages, current)
        page.run()
    with st.sidebar:
        sidebar.draw(workspace)
    dialogs.draw_dialog()


@st.fragment(run_every=POLL_SECONDS)
def _navigation(workspace: "Workspace", pages: dict[str, st.Page], current: str) -> None:
    waiting = 0
    with suppress(FootnoteError):  # The page below reports it.
        waiting = len(workspace.edits.pending())
    in_front = [*_IN_FRONT, *["changes"] * bool(waiting)]
    with st.container(horizontal=True, wrap=False, gap=None, vertical_alignment="center"):
        with st.container(horizontal=True, wrap=False, gap=None, width="content"):
            for name in in_front:
                with st.container(key=f"page_{name}" + "_current" * (name == current), width="content"):
                    place.link(name, pages[name].title + (f" ({waiting})" if name == "changes" else ""))
        with st.container(key="page_more" + "_current" * (current not in in_front), width="content"):
            # Streamlit's own menus close whenever the page scrolls, as a chat does while it loads.
            st.html(
                f'<details class="fn-more"><summary>{t("ui.more_pages")}</summary></details>', width="content"
            )
            with st.container(key="more_pages", gap=None):
                if waiting:  # On a phone, it makes room for Changes.
                    with st.container(key="more_research"):
                        place.link("research", pages["research"].title)
                for name in pages:
                    if name not in _IN_FRONT:
                        place.link(name, pages[name].title)


def _pages(workspace: "Workspace") -> dict[str, st.Page]:
    from assistant.ui.pages import (
        changes,
        chat,
        check,
        compare,
        memory,
        research,
        routines,
        settings,
        tasks,
        usage,
    )
    from assistant.ui.pages.notes import page as notes

    bodies = {
        "chat": chat.draw,
        "notes": notes.draw,
        "tasks": tasks.draw,
        "research": research.draw,
        "routines": routines.draw,
        "changes": changes.draw,
        "check": check.draw,
        "memory": memory.draw,
        "compare": compare.draw,
        "usage": usage.draw,
        "settings": settings.draw,
    }
    return {
        name: st.Page(
            partial(body, workspace), title=t(f"ui.page_{name}"), url_path=name, default=name == "chat"
        )
        for name, body in bodies.items()
    }
