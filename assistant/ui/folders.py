"""The notes folders that this process has open, their keys in a URL, and the form that chooses another.

A URL never holds a path. A key works only for a folder that the user once typed in, so a link can't have
another one indexed.
"""

import argparse
import os
import re
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from assistant.config.settings import Settings, load_settings
from assistant.config.sources import save_settings, setting_sources
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import literal
from assistant.ui.widgets import dialogs

if TYPE_CHECKING:
    from assistant.workspace import LongRunningWorkspace, Workspace

_PATH_FILE = "folder"
_open: dict[Path, "LongRunningWorkspace"] = {}
_lock = threading.Lock()


def settings_for(key: str | None) -> Settings:
    """With no key, those of the folder that the app was started on."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--notes", nargs="?")
    settings = load_settings(parser.parse_known_args()[0].notes)
    if key is None:
        return settings
    if not (re.fullmatch(r"[\w-]{1,60}", key) and (file := settings.data_root / key / _PATH_FILE).is_file()):
        raise SettingsError(t("ui.unknown_folder"))
    return load_settings(Path(os.fsdecode(file.read_bytes())))


def choose(path: str) -> str:
    """Open a folder that the user typed, and return its key."""
    if not path.strip():
        raise SettingsError(t("ui.folder_blank"))
    settings = load_settings(path.strip())
    if not os.path.exists(settings.notes_dir):  # noqa: PTH110 - Path.exists raises on an overlong name.
        raise SettingsError(t("ui.folder_missing", path=settings.notes_dir))
    workspace_for(settings)
    (settings.data_dir / _PATH_FILE).write_bytes(os.fsencode(settings.notes_dir))
    return settings.data_dir.name


def remember(key: str) -> None:
    """Make it the folder of the next start."""
    save_settings({"NOTES_DIR": str(settings_for(key).notes_dir)})
    for origin, source in setting_sources().items():
        if origin != "file" and "NOTES_DIR" in source:
            raise SettingsError(t("setup.folder_overridden", origin=t(f"setup.from_{origin}")))


def workspace_for(settings: Settings) -> "Workspace":
    """One for each folder, shared by every tab. It takes on settings that have changed."""
    from assistant.workspace import LongRunningWorkspace

    with _lock:
        if settings.notes_dir in _open and _open[settings.notes_dir].settings.data_dir != settings.data_dir:
            _open.pop(settings.notes_dir).close()
        if settings.notes_dir not in _open:
            _open[settings.notes_dir] = LongRunningWorkspace(settings)
        _open[settings.notes_dir].reconfigure(settings)
        return _open[settings.notes_dir]


def apply_saved_settings() -> None:
    """To every open folder: one that no tab is showing still embeds and syncs."""
    for folder in list(_open):
        try:
            workspace_for(load_settings(folder))
        except FootnoteError:
            with _lock:
                if workspace := _open.pop(folder, None):
                    workspace.close()


def close_all() -> None:
    with _lock:
        while _open:
            _open.popitem()[1].close()


def draw_form(present: str) -> None:
    with st.form("folder_form", border=False):
        path = st.text_input(t("ui.folder_path"), present, placeholder="~/Documents/notes")
        st.caption(t("ui.folder_help"))
        submitted = st.form_submit_button(t("ui.folder_open"), type="primary")
    if submitted:
        _switch_to(path)


def draw_inline_form() -> None:
    with (
        st.form("inline_folder_form", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        path = st.text_input(t("setup.own_folder"), placeholder="~/Documents/notes")
        submitted = st.form_submit_button(t("setup.use_folder"))
    if submitted:
        _switch_to(path)


def _switch_to(path: str) -> None:
    try:
        place.go_to_folder(key := choose(path))
    except FootnoteError as error:
        st.error(literal(str(error)))
        return
    try:
        remember(key)
    except FootnoteError as error:  # The folder is open all the same.
        st.toast(literal(str(error)))
    dialogs.close_dialog()
    st.rerun()
