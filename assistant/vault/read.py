"""Reads one note, and never a file outside the notes folder."""

import hashlib
import os
import stat
from dataclasses import replace
from pathlib import Path

from assistant.decoding import other_readings, recognise
from assistant.texts import t
from assistant.vault.names import is_note
from assistant.vault.parse import marks_private, parse_note
from assistant.vault.pdf import parse_pdf
from assistant.vault.records import Note, Unreadable

__all__ = ["Unreadable", "digest_of", "file_digest", "read_note", "resolve_inside"]

MAX_TEXT_MB = 20
MAX_PDF_MB = 200


def read_note(root: Path, path: str) -> Note:
    data = _read_bytes(root, path)
    if _is_pdf(path):
        return parse_pdf(path, data, digest_of(data))
    try:
        decoded = recognise(data)
    except UnicodeError:
        raise Unreadable(t("vault.binary")) from None
    note = parse_note(path, decoded.readable, digest_of(data))
    if decoded.encoding == "utf-8" and not decoded.damaged:
        return note
    warning = t(
        "vault.damaged" if decoded.damaged else "vault.encoding", path=path, encoding=decoded.encoding
    )
    # A wrong guess at the encoding garbles 私密, and must not make the note public.
    private = note.private or any(map(marks_private, other_readings(data, decoded)))
    return replace(note, private=private, warnings=(warning, *note.warnings))


def resolve_inside(root: Path, path: str) -> Path:
    """Where `path` is, whether or not it exists. Raises Unreadable if it or a link leads out of `root`."""
    return Path(_locate(root, path))


def file_digest(root: Path, path: str) -> str | None:
    """The `digest` that the note would have now, or None if it can't be read."""
    try:
        return digest_of(_read_bytes(root, path))
    except Unreadable:
        return None


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _is_pdf(path: str) -> bool:
    return path.lower().endswith(".pdf")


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


def _read_bytes(root: Path, path: str) -> bytes:
    full = _locate(root, path)
    if not is_note(full):
        raise Unreadable(t("vault.wrong_type"))
    limit = MAX_PDF_MB if _is_pdf(path) else MAX_TEXT_MB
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
        raise Unreadable(t("vault.unavailable", reason=error.strerror or error), temporary=True) from None
