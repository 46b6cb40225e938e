"""The frame around every page. It imports little, so that something is painted at once."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import access, folders, place
from assistant.ui.html.escaping import literal
from assistant.ui.widgets import dialogs
from assistant.ui.widgets.status import on_refusal

if TYPE_CHECKING:
    from assistant.workspace import Workspace

_HERE = Path(__file__).parent


def draw() -> None:
    st.set_page_config(page_title="Footnote", page_icon=_HERE / "icon.svg", initial_sidebar_state="auto")
    st.html(_HERE / "style.css")
    if not access.admit():
        return
    st.sidebar.html('<div class="fn-brand">Footnote<sup>1</sup></div>')
    try:
        settings = folders.settings_for(place.folder())
        with st.spinner(t("ui.opening")):
            workspace = folders.workspace_for(settings)
    except FootnoteError as error:
        st.title(t("ui.cannot_open"), anchor=False)
        st.error(literal(str(error)))
        folders.draw_form("")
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
        page = st.navigation(pages, position="top")
        place.know(pages)
        place.arrive(page, chat=pages[0], notes=pages[1])
        page.run()
    with st.sidebar:
        sidebar.draw(workspace)
    dialogs.draw_dialog()


def _pages(workspace: "Workspace") -> list[st.Page]:
    from assistant.ui.pages import changes, chat, compare, memory, research, settings, usage
    from assistant.ui.pages.notes import page as notes

    bodies = {
        "chat": chat.draw,
        "notes": notes.draw,
        "research": research.draw,
        "changes": changes.draw,
        "memory": memory.draw,
        "compare": compare.draw,
        "usage": usage.draw,
        "settings": settings.draw,
    }
    titles = {name: t(f"ui.page_{name}") for name in bodies}
    if waiting := len(workspace.edits.pending()):
        titles["changes"] += f" ({waiting})"
    return [
        st.Page(partial(body, workspace), title=titles[name], url_path=name, default=name == "chat")
        for name, body in bodies.items()
    ]
