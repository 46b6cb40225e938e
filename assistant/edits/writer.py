"""The only writer of notes."""

import errno
import os
import secrets
import stat
import unicodedata
from contextlib import suppress
from io import FileIO
from pathlib import Path, PurePosixPath

from assistant.config.windows import patiently
from assistant.edits.splices import Refused
from assistant.errors import FootnoteError, Unreadable
from assistant.locales import t
from assistant.text.terms import folded
from assistant.vault.files import MAX_TEXT_MB, digest_of, resolve_inside
from assistant.vault.names import CANVAS, TRASH, is_markdown, is_within, without_suffix

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL, errno.EACCES)


class Conflict(FootnoteError):
    """The file is not what the change was made from."""


class OutOfReach(Refused):
    """The file can't be read."""


class HalfWritten(FootnoteError):
    """The drive failed in mid-write, and again when the old bytes were put back. `mend` can finish that."""


def twin_of(root: Path, path: str, source: str = "") -> str | None:
    """What is in the way of a file at `path`. The one that moves there, to change its letter case, is not."""
    folder, slash, name = path.rpartition("/")
    twins = (folder + slash + twin for twin in _namesakes((root / path).parent, name))
    return next((twin for twin in twins if twin != source), None)


def current(root: Path, path: str) -> bytes | None:
    try:
        return _read(_note(root, path), path)
    except OSError as error:
        raise OutOfReach(t("edits.unreadable", path=path, reason=error.strerror or error)) from None


def exists(root: Path, path: str) -> bool:
    """In this letter case."""
    file = root / path
    return os.path.lexists(file) and unicodedata.normalize("NFC", file.name) in (
        unicodedata.normalize("NFC", name) for name in names_in(file.parent)
    )


def is_empty(root: Path) -> bool:
    """This is also how a folder looks while its drive is not mounted, or a sync client is refilling it."""
    try:
        with os.scandir(root) as entries:
            return all(entry.name.startswith(".") for entry in entries)
    except OSError:
        return True


def check_writable(root: Path, path: str, new: bytes | None) -> None:
    """What `write` would refuse, known before anyone is asked to approve it."""
    file = _note(root, path)
    if new and len(new) > MAX_TEXT_MB * 1_000_000:
        raise Refused(t("edits.too_large", path=path, limit=MAX_TEXT_MB))
    for place in (_nearest_parent(file), *[file] * os.path.lexists(file)):
        # The mode counts too, because the superuser has access to everything.
        if not os.access(place, os.W_OK) or (place is file and not file.stat().st_mode & 0o222):
            raise Refused(t("edits.read_only", path=path))


def write(root: Path, path: str, expected: bytes | None, new: bytes | None) -> None:
    """Makes the file `new` if it is `expected`. None stands for no file.

    A note is changed in place, so that it stays the same file, with its creation time, links and attributes.
    The caller therefore stores both versions first, and hands them to `mend` after a kill.
    """
    file = _note(root, path)
    try:
        _expect(file, path, expected)
        check_writable(root, path, new)
        if new is None:
            patiently(lambda: file.unlink(missing_ok=True))
            _sync(file.parent)
        elif expected is None:
            patiently(lambda: _create(file, path, new))
        else:
            patiently(lambda: _change(file, path, expected, new))
    except OSError as error:
        raise Refused(t("edits.unwritable", path=path, reason=error.strerror or error)) from None


def check_movable(root: Path, path: str, to: str, is_coming: bool = False) -> None:
    """What `move` would refuse. A file that `is_coming` will have been written by then."""
    source, target = inside(root, path), inside(root, to)
    if not (is_coming or exists(root, path)):
        raise Conflict(t("edits.gone_since", path=path))
    # A namesake, such as a.txt beside a.md, may go to the trash, and must be able to come back.
    allows_namesake = (is_within(path, TRASH) or is_within(to, TRASH)) and not os.path.lexists(root / to)
    if not allows_namesake and (twin := twin_of(root, to, path)):
        raise Conflict(t("edits.taken_since", path=twin))
    if (root / path).is_symlink():
        raise Refused(t("edits.is_link", path=path))
    for file in (source, target):
        folder = _nearest_parent(file)
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise Refused(t("edits.read_only", path=path if file is source else to))


def move(root: Path, path: str, to: str) -> None:
    """A file or a folder stays the same one, with its times. Nothing is overwritten."""
    check_movable(root, path, to)
    source, target = root / path, root / to
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() or folded(path) == folded(to):
            patiently(lambda: source.rename(target))
        else:
            patiently(lambda: _rename_file(source, target, t("edits.taken_since", path=to)))
    except OSError as error:
        raise Refused(t("edits.unwritable", path=path, reason=error.strerror or error)) from None
    for folder in {source.parent, target.parent}:
        _sync(folder)


def mend(root: Path, path: str, expected: bytes | None, new: bytes | None, to: str | None = None) -> None:
    """Clears up after a `write` or a `move` that was cut short. Its file is then as before it."""
    if to:
        with suppress(OSError):
            if exists(root, path) and exists(root, to) and (root / path).samefile(root / to):
                (root / to).unlink()
        return
    file = _note(root, path)
    with suppress(OSError):
        for draft in file.parent.glob(_draft_name(file, "*")):
            draft.unlink()
    found = current(root, path)
    if found is not None and expected is not None and new is not None and _is_torn(found, expected, new):
        write(root, path, found, expected)


def missing_folders(root: Path, path: str) -> int:
    """How many folders writing `path` would make."""
    return sum(not os.path.lexists(root / folder) for folder in PurePosixPath(path).parents[:-1])


def remove_empty_folders(root: Path, path: str, depth: int) -> None:
    with suppress(Refused, OSError):
        for folder in inside(root, path).parents[:depth]:
            with suppress(FileNotFoundError):
                folder.rmdir()


def inside(root: Path, path: str) -> Path:
    if not root.is_dir():
        raise Refused(t("edits.no_folder", path=root))
    try:
        place = resolve_inside(root.resolve(), path)
    except Unreadable as error:
        raise Refused(str(error)) from None
    parts = place.relative_to(root.resolve()).parts
    if any(part.startswith(".") for part in parts[is_within(path, TRASH) and parts[:1] == (TRASH,) :]):
        raise Refused(t("edits.hidden", path=path))
    return place


def _nearest_parent(file: Path) -> Path:
    return next(parent for parent in file.parents if os.path.lexists(parent))


def _note(root: Path, path: str) -> Path:
    """A link to another note stays a link: the note it leads to is the one that changes."""
    file = inside(root, path)
    if not (is_markdown(file.name) or file.suffix.lower() == CANVAS):
        raise Refused(t("edits.not_editable", path=path))
    return file


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise Refused(t("edits.unreadable", path=folder.name, reason=error.strerror)) from None


def _namesakes(folder: Path, name: str) -> list[str]:
    """Names that differ in case or Unicode form are one file on macOS and Windows, and one link anywhere."""

    def key(own: str) -> str:
        return folded(f"{without_suffix(own)}.md" if is_markdown(own) else own)

    wanted = key(name)
    return sorted((other for other in names_in(folder) if key(other) == wanted), key=name.__ne__)


def _read(file: Path, path: str) -> bytes | None:
    try:
        # Checked before opening, which would block for ever on a named pipe.
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Refused(t("edits.not_editable", path=path))
        if status.st_size > MAX_TEXT_MB * 1_000_000:
            raise Refused(t("edits.too_large", path=path, limit=MAX_TEXT_MB))
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _expect(file: Path, path: str, expected: bytes | None) -> None:
    found = _read(file, path)
    if expected is None and (found is not None or _namesakes(file.parent, file.name)):
        raise Conflict(t("edits.appeared", path=path))
    if found != expected:
        raise Conflict(t("edits.gone" if found is None else "edits.changed", path=path))


def _draft_name(file: Path, token: str) -> str:
    return f".footnote-{digest_of(os.fsencode(file.name))}-{token}.tmp"


def _create(file: Path, path: str, new: bytes) -> None:
    """The note appears whole or not at all."""
    draft = file.with_name(_draft_name(file, secrets.token_hex(4)))
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("xb") as stream:
            stream.write(new)
            stream.flush()
            os.fsync(stream.fileno())
        _expect(file, path, None)
        _rename_file(draft, file, t("edits.appeared", path=path))
    finally:
        draft.unlink(missing_ok=True)
    _sync(file.parent)


def _rename_file(source: Path, target: Path, if_taken: str) -> None:
    try:
        # Unlike a rename, a link never overwrites. FAT and some network drives have none.
        os.link(source, target)
    except FileExistsError:
        raise Conflict(if_taken) from None
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        source.rename(target)
    else:
        try:
            source.unlink()
        except OSError:
            target.unlink()
            raise


def _change(file: Path, path: str, old: bytes, new: bytes) -> None:
    with FileIO(file, "r+") as stream:
        if stream.readall() != old:
            raise Conflict(t("edits.changed", path=path))
        try:
            _overwrite(stream, new, len(old))
        except OSError as error:
            with suppress(OSError):
                stream.truncate(len(old))
                _overwrite(stream, old, len(old))
            if _read(file, path) != old:
                raise HalfWritten(t("edits.half_written", path=path, reason=error.strerror)) from None
            raise
    # An editor may have saved meanwhile, perhaps by putting another file in this one's place.
    _expect(file, path, new)


def _overwrite(stream: FileIO, data: bytes, size: int) -> None:
    """What lies beyond the file's `size` goes first, so a full drive is met before any old byte is gone."""
    for start, end in ((size, len(data)), (0, min(size, len(data)))):
        stream.seek(start)
        while start < end:
            start += stream.write(data[start:end])
    stream.truncate(len(data))
    os.fsync(stream.fileno())


def _is_torn(found: bytes, old: bytes, new: bytes) -> bool:
    """Every byte is the old or the new one of its place. A power cut can leave zeros where the file grew."""
    shorter, longer = sorted((old, new), key=len)
    if found in (old, new) or not len(shorter) <= len(found) <= len(longer):
        return False
    return all(a in (b, c) for a, b, c in zip(found, shorter.ljust(len(longer), b"\0"), longer, strict=False))


def _sync(folder: Path) -> None:
    """Makes a new or removed name last through a power cut, on the systems that can sync a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
