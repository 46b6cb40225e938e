"""Which data folder belongs to a notes folder, wherever that is renamed or moved.

Nothing is written among the notes, and a data folder never moves. Each has a record of its notes folder: its
path, the file system's stamp for it, and a sample of its notes. The stamp follows a rename. The sample
follows a move to another drive, or a fresh clone, unless the original is still in its place.
"""

import ctypes
import hashlib
import heapq
import json
import os
import re
import struct
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

from assistant.config.windows import patiently

_RECORD = "folder.json"
_SAMPLE_NOTES = 32
_SAMPLE_BYTES = 4096
# Some file systems give a folder a new stamp each time they are mounted.
_STAMPS_KEPT = 8
_AT_FDCWD, _STATX_BTIME = -100, 0x800


@dataclass(frozen=True)
class _Record:
    path: str
    # Of each folder that has had this data, the latest last.
    stamps: list[str] = field(default_factory=list)
    # A digest of each note's beginning, by its path.
    sample: dict[str, str] = field(default_factory=dict)

    def is_stamped(self, notes: Path) -> bool:
        if (stamp := stamp_of(notes)) not in self.stamps:
            return False
        # Without a time of birth, the inode may be that of a folder that was deleted.
        return "@" in str(stamp) or self.path == str(notes) or self.is_like(notes)

    def is_like(self, notes: Path) -> bool:
        """A note's name counts for half and its text for half, so names alone are never enough."""
        found = _digests(notes, self.sample)
        return len(found) + len(found.items() & self.sample.items()) > len(self.sample)

    def is_at_home(self) -> bool:
        return self.is_stamped(Path(self.path)) or self.is_like(Path(self.path))


def locate(root: Path, notes: Path) -> Path:
    """It only reads. The data folder may not exist yet, and the notes folder may no longer."""
    records = _records(root)
    here = [folder for folder, record in records.items() if record.path == str(notes)]
    unrecorded = next(folder for folder in _names(root, notes) if folder not in records)
    if stamped := [folder for folder in (*here, *records) if records[folder].is_stamped(notes)]:
        return stamped[0]
    if here and _is_away(notes):
        return max(here, key=lambda folder: (folder / _RECORD).stat().st_mtime_ns)
    if alike := [folder for folder in here if records[folder].is_like(notes)]:
        return alike[0]
    moved = [
        folder for folder, record in records.items() if record.is_like(notes) and not record.is_at_home()
    ]
    # Data that has no record yet is known by its name alone.
    return moved[0] if len(moved) == 1 and not os.path.lexists(unrecorded / "state.db") else unrecorded


def claim(folder: Path, notes: Path, list_notes: Callable[[], Iterable[str]]) -> None:
    """Make the data folder if need be, and bring its record up to date."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    old = _read(folder)
    if old and _is_away(notes) and not old.is_stamped(notes):
        return
    stamps, sample = (old.stamps, old.sample) if old else ([], {})
    if (stamp := stamp_of(notes)) and stamp not in stamps:
        stamps = [*stamps, stamp][-_STAMPS_KEPT:]
    if len(sample) < _SAMPLE_NOTES or _digests(notes, sample) != sample:
        chosen = heapq.nsmallest(_SAMPLE_NOTES, list_notes(), key=lambda name: zlib.crc32(name.encode()))
        sample = _digests(notes, chosen) or sample
    if (new := _Record(str(notes), stamps, sample)) != old:
        replace_text(folder / _RECORD, json.dumps(asdict(new), indent=1))


def notes_folders(root: Path) -> dict[Path, Path]:
    """Where each data folder's notes were last seen."""
    return {folder: Path(record.path) for folder, record in _records(root).items()}


def neighbours(roots: Iterable[Path], notes: Path) -> dict[Path, Path]:
    """The notes folders that are this one, or lie inside it or around it, by their data folders."""
    return {
        folder: other
        for root in roots
        for folder, record in _records(root).items()
        if ((other := Path(record.path)).is_relative_to(notes) or notes.is_relative_to(other))
        and record.is_at_home()
    }


def places_of(folder: Path, notes: Path, files: Collection[str]) -> list[str]:
    """Where among these files the notes of another data folder lie, moved or copied. Each ends in a slash."""
    if (record := _read(folder)) is None:
        return []
    names = {name.rpartition("/")[2] for name in record.sample}
    namesakes = (f"/{path}" for path in files if path.rpartition("/")[2] in names)
    starts = Counter(
        path[1 : -len(name)] for path in namesakes for name in record.sample if path.endswith(f"/{name}")
    )
    likely = (start for start, count in starts.items() if 2 * count > len(record.sample))
    return [start for start in likely if record.is_like(notes / start)] + [""] * (record.path == str(notes))


def stamp_of(folder: Path) -> str | None:
    """Its inode and, where known, its time of birth. Device numbers change from one mount to the next."""
    try:
        status = folder.stat()
    except OSError:
        return None
    born = getattr(status, "st_birthtime", status.st_ctime if os.name == "nt" else 0)
    if sys.platform == "linux" and (statx := getattr(ctypes.CDLL(None), "statx", None)):  # Python has none.
        answer = ctypes.create_string_buffer(256)
        if statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer) == 0:
            known, seconds, nanoseconds = struct.unpack_from("=I76xqI", answer)
            born = seconds * 10**9 + nanoseconds if known & _STATX_BTIME else 0
    return f"{status.st_ino}@{born}" if born else str(status.st_ino)


def replace_text(path: Path, text: str) -> None:
    """All or nothing, and readable by the owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        patiently(lambda: Path(draft).replace(path))
    finally:
        Path(draft).unlink(missing_ok=True)


def _is_away(notes: Path) -> bool:
    """A drive that is not mounted leaves no folder, or an empty one."""
    with suppress(OSError):
        return all(entry.name.startswith(".") for entry in notes.iterdir())
    return True


def _names(root: Path, notes: Path) -> Iterator[Path]:
    digest = hashlib.sha256(os.fsencode(notes)).hexdigest()[:12]
    name = re.sub(r"\W+", "-", notes.name)[:40].strip("-") or "notes"
    return (root / f"{name}-{digest}{f'-{number}' * (number > 1)}" for number in count(1))


def _digests(notes: Path, names: Iterable[str]) -> dict[str, str]:
    found = {}
    for name in names:
        with suppress(OSError):
            if (notes / name).is_file():
                with (notes / name).open("rb") as note:
                    found[name] = hashlib.sha256(note.read(_SAMPLE_BYTES)).hexdigest()[:16]
    return found


def _records(root: Path) -> dict[Path, _Record]:
    with suppress(OSError):
        return {folder: record for folder in sorted(root.iterdir()) if (record := _read(folder))}
    return {}


def _read(folder: Path) -> _Record | None:
    with suppress(OSError, ValueError, TypeError):
        return _Record(**json.loads((folder / _RECORD).read_bytes()))
    return None
