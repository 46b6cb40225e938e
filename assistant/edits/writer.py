"""The only writer of notes, and the names that a new one may have."""

import errno
import os
import re
import secrets
import stat
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path, PurePosixPath

from assistant.config.windows import patiently
from assistant.edits.splices import Exists, Refused
from assistant.errors import FootnoteError, Unreadable
from assistant.locales import t
from assistant.text.terms import folded
from assistant.vault.apps import read_app_settings
from assistant.vault.files import MAX_TEXT_MB, digest_of, resolve_inside
from assistant.vault.ignore import IgnoreRules
from assistant.vault.names import CANVAS, TRASH, is_markdown, is_note, is_within, without_suffix

_LOGSEQ_FOLDERS = ("pages", "journals")
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL, errno.EACCES)

MAX_NAME_BYTES = 255
# Windows allows 260 characters, the notes folder's own path included.
MAX_PATH_LENGTH = 200
_TITLE_LENGTH = 60
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_ILLEGAL = re.compile(r'[<>:"|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
# In a wikilink, these begin a heading, a block or a label, or end the link.
UNLINKABLE = re.compile(r"[#^|\[\]]|%%")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)", re.IGNORECASE)


class Conflict(FootnoteError):
    """The file is not what the change was made from."""


class OutOfReach(Refused):
    """The file can't be read."""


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


def usual_folder(root: Path, wanted: str = "") -> str:
    """For a new note. Logseq reads pages from one folder alone."""
    if (root / "pages").is_dir() and is_logseq(root, "pages/new.md"):
        return "pages"
    return wanted or read_app_settings(root).new_notes.strip("/")


def new_path(root: Path, name: str) -> str:
    """For a new note. Folders that exist keep their own spelling."""
    name = name.strip()
    is_named = is_note(name) or name.replace("\\", "/").rpartition("/")[2] in ("", ".", "..")
    path = _free_place(root, _name_parts(name if is_named else f"{name}.md"))
    if not is_markdown(path):
        raise Refused(t("edits.not_editable", path=path))
    return path


def destination(root: Path, source: str, name: str) -> str:
    """Where `source` goes when it is moved to `name`: into that folder, if it is one or ends with a slash."""
    own, is_folder = PurePosixPath(source), (root / source).is_dir()
    name = name.strip().replace("\\", "/")
    if name in ("", ".", "/"):
        name = "./"
    elif not is_folder and without_suffix(own.name) != name:
        name = beside(root, source, name)
    parts = _name_parts(name + own.name * name.endswith("/"))
    if not name.endswith("/") and folded("/".join(parts)) != folded(source) and _is_folder(root, parts):
        parts.append(own.name)
    if not is_folder and PurePosixPath(parts[-1]).suffix.lower() != own.suffix.lower():
        parts = _name_parts(
            "/".join(parts) + own.suffix * (not (is_markdown(source) and is_markdown(parts[-1])))
        )
    path = _free_place(root, parts, source)
    if is_within(path, source):
        raise Refused(t("edits.same_place" if path == source else "edits.into_itself", path=source))
    return path


def beside(root: Path, source: str, name: str) -> str:
    """A mere name is meant for the folder of `source`. In Logseq, a slash in it makes a namespace."""
    own, (first, slash, _) = PurePosixPath(source), name.partition("/")
    if (
        PurePosixPath(name).suffix.lower() == own.suffix.lower()
        or name.endswith("/")
        or first in ("", ".", "..")
    ):
        return name
    if _is_folder(root, [first]) or (slash and not (is_markdown(source) and is_logseq(root, source))):
        return name
    return (own.parent / name.replace("/", "___")).as_posix()


def place_in_trash(root: Path, path: str, taken: Collection[str]) -> str:
    """As in Obsidian, the trash is flat, and a name that it has already gets a number."""
    own, names = PurePosixPath(path), {folded(f"{TRASH}/{name}") for name in _names(root / TRASH)}
    places = (f"{TRASH}/{own.stem}{f' {number}' * (number > 1)}{own.suffix}" for number in count(1))
    return next(place for place in places if folded(place) not in {*names, *map(folded, taken)})


def _is_folder(root: Path, parts: Sequence[str]) -> bool:
    for part in parts:
        root /= _spelling(root, part) if root.is_dir() else part
    return root.is_dir()


def _spelling(folder: Path, name: str) -> str:
    names = _names(folder)
    return name if name in names else next((n for n in names if folded(n) == folded(name)), name)


def _free_place(root: Path, parts: Sequence[str], source: str = "") -> str:
    """`source` is what moves there. It may keep a name that a new file could not have."""
    *folders, file = parts
    rules, path = IgnoreRules(root), ""
    if any(part.startswith(".") for part in parts):
        raise Refused(t("edits.hidden", path="/".join(parts)))
    for part in folders:
        path += _spelling(_inside(root, path) if path else root, part)
        _check_linkable("" if os.path.lexists(root / path) else part)
        place = _inside(root, path)
        if os.path.lexists(place) and not place.is_dir():
            raise Refused(t("edits.not_a_folder", path=path))
        # The index follows no links, so the note is named by where it really is.
        path = "".join(f"{part}/" for part in place.relative_to(root.resolve()).parts)
    path += file
    _check_linkable("" if file == PurePosixPath(source).name else file)
    if reason := rules.reason_along(path + "/" * bool(source and (root / source).is_dir())):
        raise Refused(t("edits.ignored", path=path, reason=reason))
    _inside(root, path)
    if twin := _twin(root, path, source):
        raise Exists(twin)
    return path


def _check_linkable(name: str) -> None:
    if found := UNLINKABLE.search(name):
        raise Refused(t("edits.unlinkable_name", sign=found[0]))


def _twin(root: Path, path: str, source: str = "") -> str | None:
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
        unicodedata.normalize("NFC", name) for name in _names(file.parent)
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
    source, target = _inside(root, path), _inside(root, to)
    if not (is_coming or exists(root, path)):
        raise Conflict(t("edits.gone_since", path=path))
    if twin := _twin(root, to, path):
        raise Conflict(t("edits.taken_since", path=twin))
    if (root / path).is_symlink():
        raise Refused(t("edits.is_link", path=path))
    for file in (source, target):
        folder = next(parent for parent in file.parents if os.path.lexists(parent))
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
        for folder in _inside(root, path).parents[:depth]:
            with suppress(FileNotFoundError):
                folder.rmdir()


def name_from(title: str) -> str:
    """A name that works as a file's and in a link, from any text."""
    words = re.sub(r"[\\/#^\[\]？]|%%", " ", _ILLEGAL.sub(" ", title)).split()
    name = " ".join(words)[:_TITLE_LENGTH].strip(" .")
    return f"Footnote {name}".strip() if not name or _DEVICE.match(name) else name


def _inside(root: Path, path: str) -> Path:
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


def _note(root: Path, path: str) -> Path:
    """A link to another note stays a link: the note it leads to is the one that changes."""
    file = _inside(root, path)
    if not (is_markdown(file.name) or file.suffix.lower() == CANVAS):
        raise Refused(t("edits.not_editable", path=path))
    return file


def _names(folder: Path) -> list[str]:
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
    return sorted((other for other in _names(folder) if key(other) == wanted), key=name.__ne__)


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
    parts = [*filter(None, parts[:-1]), parts[-1]]
    if len("/".join(parts)) > MAX_PATH_LENGTH or any(len(part.encode()) > MAX_NAME_BYTES for part in parts):
        raise Refused(t("edits.long_name", length=MAX_PATH_LENGTH, size=MAX_NAME_BYTES))
    for part in parts:
        if part.endswith(".") or _DEVICE.match(part):
            raise Refused(t("edits.reserved_name", name=part))
    return parts
