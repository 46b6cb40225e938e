"""A notes folder's own list of private folders and files, and its record of what has ever been hidden.

They are files in the data folder, and are read afresh each time: any process may change them.
"""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from assistant.config.data_folder import neighbours, places_of, replace_text, stamp_of
from assistant.config.settings import (
    Settings,
    default_data_root,
    listed_names,
    private_folders_in,
    private_path,
)
from assistant.config.sources import config_file, save_settings, setting_sources
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.storage.database import needs_room
from assistant.text.terms import folder_key

LIST_FILE = "private.json"
# All that decides what is private: each file, by its name in a backup.
FILES = {"private": LIST_FILE, "once_hidden": "once-hidden.json", "once_attached": "once-attached.json"}
# The entry for a notes folder that lies inside another one's private folder.
EVERYTHING = "."
_TRASH = ".trash"


class PrivateList:
    def __init__(self, settings: Settings) -> None:
        self._root, self._data_root = settings.notes_dir, settings.data_root
        self._file = settings.data_dir / LIST_FILE
        self._record = settings.data_dir / FILES["once_hidden"]
        self._attached = settings.data_dir / FILES["once_attached"]
        # What was taken off the list, and the file system's stamp for each entry.
        self._removed, self._stamps = (
            settings.data_dir / f"private-{name}.json" for name in ("off", "stamps")
        )
        named = self._in_settings()
        # Those that a program gave as an argument.
        self._given = [name for name in settings.private_folders if name not in named]

    def entries(self) -> tuple[str, ...]:
        """The list, with whatever the settings and the notes folders around or inside this one add to it."""
        self._announce(own := self.own())
        offered = [*self._given, *self._in_settings(), *self._next_door()]
        known = {*map(folder_key, own), ""}
        new = [name for name in offered if folder_key(name) not in known]
        if found := list(filter(None, map(self._spelling, new))):
            self.extend(found)
        return tuple(dict.fromkeys([*own, *found, *offered]))

    def follow(self, files: Collection[str]) -> None:
        """Takes in a private folder that was renamed, and those of a vault that was moved or copied here."""
        own, stamps = self.own(), set(_read_list(self._stamps))
        beside = {inner for name in own for inner in _inside((self._root / name).parent) if inner.is_dir()}
        found = [inner.relative_to(self._root).as_posix() for inner in beside if stamp_of(inner) in stamps]
        for file in self._data_root.glob(f"*/{LIST_FILE}"):
            if file != self._file and (names := _read_list(file)):
                paths = (
                    start + name for start in places_of(file.parent, self._root, files) for name in names
                )
                found += filter(None, map(self._spelling, paths))
        if new := set(found).difference(own, _read_list(self._removed)):
            self.extend(new)

    @contextmanager
    def moving(self, source: str, target: str) -> Iterator[None]:
        """What the list covers stays covered during a move and after it. It may be run twice."""
        if not self.entries():
            yield
            return
        entries, old, new = self.entries(), folder_key(source), folder_key(target)
        inside = [name for name in entries if _covers(old, folder_key(name))]
        around = [folder_key(name) for name in entries if name not in inside]
        carried = ["/".join([target, *name.split("/")[source.count("/") + 1 :]]) for name in inside]
        if any(_covers(key, old) for key in around) and not _covers(_TRASH, new):
            carried.append(target)
        self.extend(name for name in carried if not any(_covers(key, folder_key(name)) for key in around))
        try:
            yield
        finally:
            gone = {self._root / n for n in (*inside, *carried) if not os.path.lexists(self._root / n)}
            for folder, notes in ({self._file.parent: self._root} | self._neighbours()).items():
                with _changing(folder / LIST_FILE) as own:
                    own[:] = (name for name in own if notes / name not in gone)

    def own(self) -> list[str]:
        return _read_list(self._file)

    def add(self, name: str) -> str:
        self.entries()
        self.extend([path := self._existing(name)])
        return path

    def rewrite(self, shown: Sequence[str], chosen: Sequence[str]) -> None:
        """For a form that showed these entries. Only the difference is saved."""
        added = [self._existing(name) for name in chosen if name not in shown]
        self.extend(added)
        dropped = set(map(folder_key, shown)) - set(map(folder_key, [*chosen, *added]))
        for name in self.entries():
            if folder_key(name) in dropped and name != EVERYTHING:
                self.remove(name)

    def extend(self, paths: Iterable[str], record: Iterable[str] = ()) -> None:
        with _changing(self._file) as own:
            own += paths
        self._announce(own)
        folders = filter(Path.is_dir, (self._root / name for name in own))
        _record(self._stamps, set(filter(None, map(stamp_of, folders))))
        _record(self._record, set(record))

    def take_in(self, saved: Mapping[str, Sequence[str]]) -> None:
        """What a backup has of `FILES`. It only adds, so it opens nothing that has become private since."""
        self.extend(saved["private"], saved["once_hidden"])
        _record(self._attached, set(saved["once_attached"]))

    def remove(self, name: str) -> None:
        """From everywhere that Footnote keeps it, so that nothing puts it back."""
        key = folder_key(private_path(name, self._root))
        if key not in map(folder_key, self.entries()):
            raise SettingsError(t("privacy.not_listed", name=name))
        origins = {
            origin
            for path, found in self._in_settings().items()
            if folder_key(path) == key
            for origin in found
        }
        if origin := next(iter(origins - {"file"}), None):
            raise SettingsError(t("privacy.still_named", name=name, origin=t(f"setup.from_{origin}")))
        if origins:
            named = listed_names(setting_sources()["file"]["PRIVATE_FOLDERS"])
            kept = (path for path in named if folder_key(private_path(path, self._root)) != key)
            save_settings({"PRIVATE_FOLDERS": ", ".join(kept)})
        self._given = [path for path in self._given if folder_key(path) != key]
        folders = {self._file.parent: self._root} | self._neighbours()
        for folder, notes in folders.items():
            with _changing(folder / LIST_FILE) as own:
                gone = [path for path in own if folder_key(self._seen_from_here(notes / path)) == key]
                own[:] = set(own).difference(gone)
            with _changing(folder / self._removed.name) as removed:
                removed += gone

    def check(self, notes: Callable[[], Collection[str]]) -> None:
        """A misspelt or renamed entry would protect nothing, so nothing is sent until it is put right."""
        for name in self.entries():
            if self._spelling(name) is None and not _covers(_TRASH, name):  # The trash may be emptied.
                if folder_key(name) in map(folder_key, self.own()):
                    raise SettingsError(t("privacy.entry_gone", name=name, root=self._root))
                if not self._is_meant_for_another(folder_key(name), notes()):
                    raise SettingsError(t("privacy.setting_misspelt", name=name, root=self._root))

    def remember(self, hidden: Collection[str]) -> None:
        """What was hidden once must not pass for a public note that was merely deleted."""
        if hidden and (new := set(map(sign_of, hidden)) - self.once_hidden()):
            self.extend((), new)  # Which also stamps a listed folder that was made anew.

    def remember_attached(self, files: Collection[str]) -> None:
        """A scan must not be public because the note that embedded it is ignored, or private and deleted."""
        _record(self._attached, set(map(sign_of, files)))

    def once_attached(self) -> frozenset[str]:
        return frozenset(_read_list(self._attached))

    def once_hidden(self) -> frozenset[str]:
        """The `sign_of` each path."""
        return frozenset(_read_list(self._record))

    def _in_settings(self) -> dict[str, list[str]]:
        """Each name, with the sources that give it."""
        found: dict[str, list[str]] = {}
        for origin, source in setting_sources().items():
            for name in private_folders_in(source, self._root):
                found.setdefault(name, []).append(origin)
        return found

    def _announce(self, own: Sequence[str]) -> None:
        if own and self._data_root != default_data_root():
            with suppress(FootnoteError):  # As in a container, whose home can't be written.
                _record(_moved_roots(), {str(self._data_root)})

    def _neighbours(self) -> dict[Path, Path]:
        """Also with or without FOOTNOTE_DATA_DIR: an MCP client or cron starts Footnote without that."""
        usual = default_data_root()
        others = map(Path, _read_list(_moved_roots())) if self._data_root == usual else [usual]
        near = neighbours([self._data_root], self._root).items()
        return neighbours(others, self._root) | {data: notes for data, notes in near if notes != self._root}

    def _next_door(self) -> list[str]:
        lists = self._neighbours().items()
        paths = (notes / name for folder, notes in lists for name in _read_list(folder / LIST_FILE))
        return [name for name in map(self._seen_from_here, paths) if name]

    def _seen_from_here(self, path: Path) -> str:
        if self._root.is_relative_to(path):
            return EVERYTHING
        return path.relative_to(self._root).as_posix() if path.is_relative_to(self._root) else ""

    def _is_meant_for_another(self, key: str, notes: Collection[str]) -> bool:
        """One setting serves every notes folder, and only one of them may have a folder of that name."""
        last = f"/{key.rpartition('/')[2]}/"
        listed = (name for file in self._data_root.glob(f"*/{LIST_FILE}") for name in _read_list(file))
        return key in map(folder_key, listed) and not any(last in f"/{folder_key(path)}" for path in notes)

    def _existing(self, name: str) -> str:
        if (path := self._spelling(private_path(name, self._root))) is None:
            raise SettingsError(t("privacy.no_such_path", name=name, root=self._root))
        return path

    def _spelling(self, name: str) -> str | None:
        """The path as the disk has it, in whatever letter case it was typed."""
        places = [self._root]
        for part in filter(None, folder_key(name).split("/")):
            places = [inner for place in places for inner in _inside(place) if folder_key(inner.name) == part]
        return places[0].relative_to(self._root).as_posix() if places else None


def _moved_roots() -> Path:
    """It lists each FOOTNOTE_DATA_DIR that has held a private list."""
    return config_file().with_name("data-folders.json")


def _covers(entry: str, path: str) -> bool:
    """Each is a `folder_key`."""
    return not entry or f"{path}/".startswith(f"{entry}/")


def sign_of(path: str) -> str:
    """The record needs no names."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def saved_in(data_dir: Path) -> dict[str, list[str]]:
    return {name: _read_list(data_dir / file) for name, file in FILES.items()}


def _read_list(file: Path) -> list[str]:
    try:
        names = json.loads(file.read_bytes())
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise ValueError(t("memory.garbled"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError) as error:
        raise FootnoteError(t("privacy.list_unreadable", path=file, reason=error)) from None
    return names


@contextmanager
def _changing(file: Path) -> Iterator[list[str]]:
    try:
        with needs_room(file.parent):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(file.parent / "private.lock"):
                yield (names := _read_list(file))
                replace_text(file, json.dumps(sorted(set(names)), indent=1))
    except OSError as error:
        raise FootnoteError(t("setup.cannot_save", path=file, reason=error)) from None


def _record(file: Path, signs: set[str]) -> None:
    """Adds to the file, and writes it only if that changes it."""
    if signs and (new := signs.difference(_read_list(file))):
        with _changing(file) as stored:
            stored += new


def _inside(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []
