"""Temporary copies of the user's data. What a killed process leaves is removed by the next that needs one."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from assistant.database import NoRoom, needs_room

_PREFIX = "footnote-scratch-"
_LOCK = "lock"
# Written once the lock is held, so that a folder that is just being made is not taken for an abandoned one.
_BEGUN = "begun"
# Names the folder that holds the draft.
_DRAFT_IN = "draft-in"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For its owner only."""
    try:
        parent = Path(tempfile.gettempdir())
    except FileNotFoundError as error:  # It could write to none of the usual folders, nor to the current one.
        raise NoRoom(Path.cwd()) from error
    for other in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # In use, as `Timeout` says, or just removed.
            if _is_ours(other) and (other / _BEGUN).exists():
                FileLock(other / _LOCK).acquire(timeout=0).lock.release()
                _remove(other)
    with needs_room(parent):
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        try:
            with FileLock(folder / _LOCK):
                (folder / _BEGUN).touch()
                yield folder
        finally:
            _remove(folder)


def draft_in(folder: Path, scratch: Path) -> Path:
    """A hidden name in `folder`, for a file that gets its real one when whole. It goes with `scratch`."""
    for draft in folder.glob(f".{_PREFIX}*"):
        if not (scratch.parent / draft.name[1:]).exists():  # A restart has emptied the temporary folder.
            with suppress(OSError):
                draft.unlink()
    (scratch / _DRAFT_IN).write_bytes(os.fsencode(folder.absolute()))
    return folder / f".{scratch.name}"


def _is_ours(folder: Path) -> bool:
    return not folder.is_symlink() and (os.name == "nt" or folder.stat().st_uid == os.getuid())


def _remove(scratch: Path) -> None:
    with suppress(OSError):
        Path(os.fsdecode((scratch / _DRAFT_IN).read_bytes()), f".{scratch.name}").unlink()
    shutil.rmtree(scratch, ignore_errors=True)
