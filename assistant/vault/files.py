"""A note's file and its bytes. Nothing outside the notes folder is ever read."""

import errno
import hashlib
import os
import stat
from datetime import date, datetime
from pathlib import Path

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.vault.names import format_of, is_note, why_no_format

MAX_TEXT_MB = 20


def read_bytes(root: Path, path: str) -> bytes:
    full = _locate(root, path)
    if not is_note(full):
        raise Unreadable(why_no_format(full))
    limit = kind.max_mb if (kind := format_of(path)) else MAX_TEXT_MB
    try:
        # Checked before opening, which would block for ever on a named pipe.
        status = os.stat(full)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(t("vault.not_a_file"))
        if status.st_size > limit * 1_000_000:
            raise Unreadable(t("vault.too_large", size=f"{status.st_size / 1e6:.1f}", limit=limit))
        with open(full, "rb", buffering=0) as file:  # noqa: PTH123
            return file.readall()
    except FileNotFoundError:
        raise Unreadable(t("vault.missing"), temporary=True) from None
    except OSError as error:
        if error.errno == errno.EDEADLK:  # So macOS refuses a file that it can't fetch from the cloud.
            raise Unreadable(t("vault.in_cloud"), temporary=True) from None
        raise Unreadable(t("vault.unavailable", reason=error.strerror or error), temporary=True) from None


def resolve_inside(root: Path, path: str) -> Path:
    """Where `path` is, whether or not it exists. Raises Unreadable if it or a link leads out of `root`."""
    return Path(_locate(root, path))


def file_digest(root: Path, path: str) -> str | None:
    """The `digest` that the note would have now, or None if it can't be read."""
    try:
        return digest_of(read_bytes(root, path))
    except Unreadable:
        return None


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def file_date(mtime_ns: int) -> date:
    try:
        return datetime.fromtimestamp(mtime_ns / 1e9).astimezone().date()
    except (OSError, OverflowError, ValueError):
        return date(1970, 1, 1)


def _locate(root: Path, path: str) -> str:
    # Works on strings and resolves only when it must: pathlib would double the time to read a short note.
    full = os.fspath(root)
    try:
        for part in path.split("/"):
            full += os.sep + part
            if part in ("", ".", "..") or "\\" in part or ":" in part or _is_link(full):
                break
        else:
            return full
        real = (root / path).resolve()
        if real.is_relative_to(root.resolve()):
            return os.fspath(real)
    except (OSError, RuntimeError, ValueError):
        raise Unreadable(t("vault.bad_path", path=repr(path))) from None
    raise Unreadable(t("vault.outside", path=path))


def _is_link(full: str) -> bool:
    try:
        status = os.lstat(full)
    except OSError:
        return False
    # A Windows junction is a reparse point and not a symbolic link.
    return stat.S_ISLNK(status.st_mode) or bool(getattr(status, "st_reparse_tag", 0))
