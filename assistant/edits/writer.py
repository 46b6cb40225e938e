"""The only writer of notes, and the names that a new one may have."""

import errno
import os
import re
import secrets
import stat
import unicodedata
from contextlib import suppress
from io import FileIO
from pathlib import Path, PurePosixPath

from assistant.edits.splices import Exists, Refused
from assistant.errors import FootnoteError, Unreadable
from assistant.locales import t
from assistant.text.terms import folded
from assistant.vault.files import MAX_TEXT_MB, digest_of, resolve_inside
from assistant.vault.ignore import IgnoreRules
from assistant.vault.names import is_markdown, is_note, without_suffix

_LOGSEQ_FOLDERS = ("pages", "journals")
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL, errno.EACCES)

MAX_NAME_BYTES = 255
# Windows allows 260 characters, the notes folder's own path included.
MAX_PATH_LENGTH = 200
_TITLE_LENGTH = 60
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_ILLEGAL = re.compile(r'[<>:"|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)", re.IGNORECASE)


class Conflict(FootnoteError):
    """The file is not what the change was made from."""


class HalfWritten(FootnoteError):
    """The drive failed in mid-write, and again when the old bytes were put back. `mend` can finish that."""


def is_logseq(root: Path, path: str) -> bool:
    """A graph has Logseq's settings, or both of its folders. The notes folder may be one of these two."""
    note = root / path
    for graph in note.parents[: len(PurePosixPath(path).parts) + 1]:
        with suppress(OSError):
            is_page = note.relative_to(graph).parts[0] in _LOGSEQ_FOLDERS
            has_obsidian = (graph / ".obsidian").is_dir()
            if (graph / "logseq/config.edn").is_file():
                return is_page or (graph != root.parent and not has_obsidian)
            if is_page and not has_obsidian and all((graph / name).is_dir() for name in _LOGSEQ_FOLDERS):
                return True
    return False


def new_path(root: Path, name: str) -> str:
    """Folders that exist keep their own spelling."""
    *folders, file = _name_parts(name)
    rules, path = IgnoreRules(root), ""
    for part in folders:
        names = _names(_inside(root, path) if path else root)
        path += part if part in names else next((n for n in names if folded(n) == folded(part)), part)
        place = _inside(root, path)
        if os.path.lexists(place) and not place.is_dir():
            raise Refused(t("edits.not_a_folder", path=path))
        # The index follows no links, so the note is named by where it really is.
        path = "".join(f"{part}/" for part in place.relative_to(root.resolve()).parts)
    path += file
    places = [*(f"{folder}/" for folder in PurePosixPath(path).parents[:-1]), path]
    if reason := next(filter(None, map(rules.reason, places)), None):
        raise Refused(t("edits.ignored", path=path, reason=reason))
    _note(root, path)
    if twin := _namesake((root / path).parent, file):
        raise Exists(path.removesuffix(file) + twin)
    return path


def current(root: Path, path: str) -> bytes | None:
    try:
        return _read(_note(root, path), path)
    except OSError as error:
        raise Refused(t("edits.unreadable", path=path, reason=error.strerror or error)) from None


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
    folder = next(parent for parent in file.parents if os.path.lexists(parent))
    for place in (folder, file) if os.path.lexists(file) else (folder,):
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
            file.unlink(missing_ok=True)
            _sync(file.parent)
        elif expected is None:
            _create(file, path, new)
        else:
            _change(file, path, expected, new)
    except OSError as error:
        raise Refused(t("edits.unwritable", path=path, reason=error.strerror or error)) from None


def mend(root: Path, path: str, expected: bytes | None, new: bytes | None) -> None:
    """Clears up after a `write` that was cut short. A note that is half of each becomes `expected` again."""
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


def remove_empty_folders(root: Path, path: str, count: int) -> None:
    with suppress(Refused, OSError):
        for folder in _note(root, path).parents[:count]:
            folder.rmdir()


def name_from(title: str) -> str:
    """A name that works as a file's and in a link, from any text."""
    words = re.sub(r"[\\/#^\[\]？]", " ", _ILLEGAL.sub(" ", title)).split()
    name = " ".join(words)[:_TITLE_LENGTH].strip(" .")
    return f"Footnote {name}".strip() if not name or _DEVICE.match(name) else name


def _inside(root: Path, path: str) -> Path:
    if not root.is_dir():
        raise Refused(t("edits.no_folder", path=root))
    try:
        place = resolve_inside(root.resolve(), path)
    except Unreadable as error:
        raise Refused(str(error)) from None
    if any(part.startswith(".") for part in place.relative_to(root.resolve()).parts):
        raise Refused(t("edits.hidden", path=path))
    return place


def _note(root: Path, path: str) -> Path:
    """A link to another note stays a link: the note it leads to is the one that changes."""
    file = _inside(root, path)
    if not is_markdown(file.name):
        raise Refused(t("edits.not_editable", path=path))
    return file


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Refused(t("edits.unreadable", path=folder.name, reason=error.strerror)) from None


def _namesake(folder: Path, name: str) -> str | None:
    """Names that differ in case or Unicode form are one file on macOS and Windows, and one link anywhere."""
    stem = folded(without_suffix(name))
    twins = [n for n in _names(folder) if is_markdown(n) and folded(without_suffix(n)) == stem]
    return name if name in twins else next(iter(twins), None)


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
    if expected is None and (found is not None or _namesake(file.parent, file.name)):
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
        try:
            # Unlike a rename, a link never overwrites. FAT and some network drives have none.
            os.link(draft, file)
        except FileExistsError:
            raise Conflict(t("edits.appeared", path=path)) from None
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            draft.rename(file)
    finally:
        draft.unlink(missing_ok=True)
    _sync(file.parent)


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


def _name_parts(name: str) -> list[str]:
    """The folders and the file name that `name` stands for."""
    name = unicodedata.normalize("NFC", name.strip()).replace("\\", "/")
    parts = [part.strip() for part in name.split("/") if part != "."]
    if _ABSOLUTE.match(name) or ".." in parts:
        raise Refused(t("edits.not_relative", name=name[:MAX_PATH_LENGTH]))
    if not parts or not parts[-1]:
        raise Refused(t("edits.no_name"))
    if found := _ILLEGAL.search(name):
        raise Refused(t("edits.illegal_character", sign=ascii(found[0])[1:-1]))
    parts = [*filter(None, parts[:-1]), parts[-1] if is_note(parts[-1]) else f"{parts[-1]}.md"]
    if len("/".join(parts)) > MAX_PATH_LENGTH or any(len(part.encode()) > MAX_NAME_BYTES for part in parts):
        raise Refused(t("edits.long_name", length=MAX_PATH_LENGTH, size=MAX_NAME_BYTES))
    for part in parts:
        if part.endswith(".") or _DEVICE.match(part):
            raise Refused(t("edits.reserved_name", name=part))
    return parts
