"""Folders that the user may want to open: recent ones, Obsidian's vaults, and those inside another."""

import json
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from assistant.config.data_folder import notes_folders
from assistant.errors import SettingsError
from assistant.locales import t

# Where Obsidian keeps its settings when it is installed as a Flatpak or a snap.
_SANDBOXES = (".var/app/md.obsidian.Obsidian/config/obsidian", "snap/obsidian/current/.config/obsidian")


def recent_folders(data_root: Path) -> list[Path]:
    """Those that are still there, the last used first."""
    used: dict[Path, float] = {}
    for data, notes in notes_folders(data_root).items():
        with suppress(OSError, ValueError):
            used[notes] = max(file.stat().st_mtime for file in data.iterdir())
    return _newest_first(used)


def obsidian_vaults() -> list[Path]:
    opened: dict[Path, float] = {}
    usual = platformdirs.user_config_path("obsidian", appauthor=False, roaming=True)
    for folder in (usual, *(Path.home() / sandbox for sandbox in _SANDBOXES)):
        # The file is another program's, and its form is not documented.
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            for vault in json.loads((folder / "obsidian.json").read_bytes())["vaults"].values():
                opened[Path(vault["path"])] = float(vault.get("ts", 0))
    return _newest_first(opened)


def subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if _is_listed(entry)]
    except (FileNotFoundError, NotADirectoryError):
        raise SettingsError(t("ui.folder_missing", path=folder)) from None
    except OSError as error:
        raise SettingsError(t("search.folder_unreadable", path=folder, reason=error.strerror)) from None
    return [folder / name for name in sorted(names, key=str.casefold)]


def _newest_first(times: dict[Path, float]) -> list[Path]:
    return sorted(filter(os.path.isdir, times), key=lambda folder: -times[folder])


def _is_listed(entry: os.DirEntry[str]) -> bool:
    """A name that is not valid text can be neither shown nor opened."""
    with suppress(OSError, UnicodeError):
        return not entry.name.encode().startswith(b".") and entry.is_dir()
    return False
