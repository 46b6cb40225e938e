"""Knowing, without a walk, that nothing in the folder has changed since the last one.

Linux queues an inotify event before the write that causes it returns, so an empty queue is proof. Other
systems report changes later, and network drives never, so there the answer is always "walk".
"""

import os
import re
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from assistant.vault.walk import Listing

_LOCAL = re.compile(r"ext[234]|btrfs|xfs|zfs|f2fs|bcachefs|tmpfs|overlay")


class Sentinel:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._events: Any = None
        # The last walk, and the number of walks that have begun.
        self._listing: Listing | None = None
        self._walks = 0
        # What was watched, and how all that can't be watched stood, when the latest walk began.
        self._watched: tuple[list[str], list[Path]] | None = None
        self._surroundings: object = None
        self._quiet = False

    def is_quiet(self) -> bool:
        with self._lock:
            return self._still_quiet()

    def before_walk(self) -> int:
        """Watches what the last walk found. So a process that walks only once pays nothing."""
        with self._lock:
            if not self._still_quiet() and (listing := self._listing):
                self._watched = None
                with suppress(OSError):  # Out of watches, or a folder is gone.
                    self._watch(listing)
            self._walks += 1
            return self._walks

    def after_walk(self, walk: int, listing: Listing) -> None:
        """Call it once the index holds what that walk saw."""
        with self._lock:
            if walk == self._walks:
                self._listing = listing
                # A note with a second name can be written under that one, outside the folder.
                is_whole = not (listing.unreadable or listing.hard_linked)
                self._quiet = is_whole and self._watched == (listing.folders, listing.rule_files)

    def close(self) -> None:
        with self._lock:
            if self._events:
                self._events.close()
            self._events, self._watched, self._listing, self._quiet = None, None, None, False

    def _still_quiet(self) -> bool:
        if self._quiet and self._watched:
            self._quiet = not self._events.read(0) and self._surroundings == self._around(self._watched[1])
        return self._quiet

    def _watch(self, listing: Listing) -> None:
        if sys.platform != "linux" or not self._is_local():
            return
        from inotify_simple import INotify, flags

        self._events = self._events or INotify()
        changes = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        changes |= flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF | flags.DELETE_SELF
        self._events.read(0)
        self._surroundings = self._around(listing.rule_files)
        for folder in ("", *listing.folders):
            self._events.add_watch(self._root / folder, changes)
        self._watched = listing.folders, listing.rule_files

    def _around(self, rule_files: list[Path]) -> object:
        return _mounts(), _stamp(self._root), list(map(_stamp, rule_files))

    def _is_local(self) -> bool:
        root, drives = self._root.resolve(), dict[Path, str]()
        for line in _mounts().splitlines():
            _, place, kind, *_ = line.split()
            drives[Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place))] = kind
        own = max(filter(root.is_relative_to, drives), key=lambda place: len(place.parts), default=None)
        kinds = [kind for place, kind in drives.items() if place == own or place.is_relative_to(root)]
        return bool(kinds) and all(map(_LOCAL.fullmatch, kinds))


def _mounts() -> str:
    with suppress(OSError):
        return os.fsdecode(Path("/proc/self/mounts").read_bytes())
    return ""


def _stamp(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
    return None
