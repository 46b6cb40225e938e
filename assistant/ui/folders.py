"""The notes folders that this process has open, their keys in a URL, and choosing another.

A URL never holds a path. A key works only for a folder that the user once chose, so a link can't have
another one indexed.
"""

import argparse
import hashlib
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from assistant.config.notes_folders import obsidian_vaults, recent_folders, subfolders
from assistant.config.settings import Settings, as_path, load_settings
from assistant.config.sources import save_settings, setting_sources
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import literal, tag
from assistant.ui.widgets import dialogs
from assistant.ui.widgets.status import on_refusal

if TYPE_CHECKING:
    from assistant.workspace import LongRunningWorkspace, Workspace

_PATH_FILE = "folder"
_RECENT, _LISTED = 5, 100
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


def of_this_tab() -> "Workspace":
    """A tab stays with its folder, though another has since made a different one the default."""
    settings = settings_for(key := place.folder())
    first = st.session_state.get("default_folder", settings.notes_dir)
    if key is None and first != settings.notes_dir:
        del st.session_state["default_folder"]  # If it is gone, that is said once.
        st.query_params["folder"] = key = _key_for(str(first))
        settings = settings_for(key)
    workspace = workspace_for(settings)
    if key is None:
        st.session_state["default_folder"] = first
    return workspace


def _key_for(path: str) -> str:
    """Opens the folder."""
    if not path.strip():
        raise SettingsError(t("ui.folder_blank"))
    settings = load_settings(path.strip())
    workspace_for(settings)
    (settings.data_dir / _PATH_FILE).write_bytes(os.fsencode(settings.notes_dir))
    return settings.data_dir.name


def _remember(key: str) -> None:
    """Make it the folder of the next start."""
    save_settings({"NOTES_DIR": str(settings_for(key).notes_dir)})
    for origin, source in setting_sources().items():
        if origin != "file" and "NOTES_DIR" in source:
            raise SettingsError(t("setup.folder_overridden", origin=t(f"setup.from_{origin}")))


def workspace_for(settings: Settings) -> "Workspace":
    """One for each folder, shared by every tab. It takes on settings that have changed."""
    from assistant.workspace import LongRunningWorkspace

    # Path.exists raises on an overlong name.
    if not (settings.notes_dir in _open or settings.sample or os.path.exists(settings.notes_dir)):  # noqa: PTH110
        raise SettingsError(t("ui.folder_missing", path=settings.notes_dir))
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


def open_chooser() -> None:
    st.session_state.pop("folder_path", None)
    dialogs.open_dialog(t("ui.change_folder"), draw_chooser)


def draw_chooser() -> None:
    refusal, recent = st.container(), list[Path]()
    with suppress(FootnoteError):  # A bad setting is reported above.
        recent = recent_folders(load_settings().data_root)[:_RECENT]
    vaults = [vault for vault in obsidian_vaults() if vault not in recent]
    for chosen in (*_offered("recent", recent), *_offered("obsidian", vaults), *_browsed()):
        with refusal, on_refusal():
            _switch_to(chosen)


def _offered(kind: str, found: list[Path]) -> list[str]:
    """Returns the one that was pressed, if any."""
    if not found:
        return []
    with st.container(key=f"folders_{kind}", gap=None):
        st.html(tag("div", "section", t(f"ui.folders_{kind}")))
        labels = {path: f"{literal(path.name)} *{literal(str(path.parent))}*" for path in found}
        return [str(path) for path, label in labels.items() if _row(label, kind, path)]


def _browsed() -> list[str]:
    """Returns the path once the user opens it."""

    def go_into(folder: Path) -> None:
        st.session_state["folder_path"] = str(folder)

    st.session_state.setdefault("folder_path", str(Path.home()))
    with st.container(gap="xsmall"):
        typed: str = st.text_input(t("ui.folder_path"), key="folder_path", placeholder="~/Documents/notes")
        with st.container(key="folders_inside", gap=None, border=True):
            try:
                inside = subfolders(here := as_path(typed.strip()))
            except SettingsError as error:
                st.html(tag("div", "meta", str(error)))
            else:
                if here.parent != here:
                    _row(t("ui.folder_up"), "up", here.parent, partial(go_into, here.parent))
                for folder in inside[:_LISTED]:
                    _row(literal(folder.name), "inside", folder, partial(go_into, folder))
                if len(inside) > _LISTED:
                    st.html(tag("div", "meta", t("ui.more_folders", count=len(inside) - _LISTED)))
        st.html(tag("div", "meta", t("ui.folder_help")))
        return [typed] * st.button(t("ui.folder_open"), type="primary")


def _row(label: str, kind: str, folder: Path, on_click: Callable[[], None] | None = None) -> bool:
    icon = ":material/arrow_upward:" if kind == "up" else ":material/folder:"
    key = f"folder_{kind}_{hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]}"
    return st.button(label, key, type="tertiary", icon=icon, width="stretch", on_click=on_click)


def _switch_to(path: str) -> None:
    if path == str(Path.home()):  # Browsing starts there, so one stray click would have all of it read.
        raise SettingsError(t("ui.folder_home"))
    place.go_to_folder(key := _key_for(path))
    try:
        _remember(key)
    except FootnoteError as error:  # The folder is open all the same.
        st.toast(literal(str(error)))
    dialogs.close_dialog()
    st.rerun()
