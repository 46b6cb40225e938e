"""The name and the place that a new note may have, or one that moves."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from assistant.edits.splices import Exists, Refused
from assistant.edits.writer import inside, names_in, twin_of
from assistant.locales import t
from assistant.text.terms import folded
from assistant.vault.apps import read_app_settings
from assistant.vault.ignore import IgnoreRules
from assistant.vault.names import TRASH, is_markdown, is_note, is_within, without_suffix

_LOGSEQ_FOLDERS = ("pages", "journals")
_MAX_NAME_BYTES = 255
# Windows allows 260 characters, the notes folder's own path included.
_MAX_PATH_LENGTH = 200
_TITLE_LENGTH = 60
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_ILLEGAL = re.compile(r'[<>:"|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
# In a wikilink, these begin a heading, a block or a label, or end the link.
UNLINKABLE = re.compile(r"[#^|\[\]]|%%")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)", re.IGNORECASE)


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
    own, names = PurePosixPath(path), {folded(f"{TRASH}/{name}") for name in names_in(root / TRASH)}
    places = (f"{TRASH}/{own.stem}{f' {number}' * (number > 1)}{own.suffix}" for number in count(1))
    return next(place for place in places if folded(place) not in {*names, *map(folded, taken)})


def name_from(title: str) -> str:
    """A name that works as a file's and in a link, from any text."""
    words = re.sub(r"[\\/#^\[\]？]|%%", " ", _ILLEGAL.sub(" ", title)).split()
    name = " ".join(words)[:_TITLE_LENGTH].strip(" .")
    return f"Footnote {name}".strip() if not name or _DEVICE.match(name) else name


def _is_folder(root: Path, parts: Sequence[str]) -> bool:
    for part in parts:
        root /= _spelling(root, part) if root.is_dir() else part
    return root.is_dir()


def _spelling(folder: Path, name: str) -> str:
    names = names_in(folder)
    return name if name in names else next((n for n in names if folded(n) == folded(name)), name)


def _free_place(root: Path, parts: Sequence[str], source: str = "") -> str:
    """`source` is what moves there. It may keep a name that a new file could not have."""
    *folders, file = parts
    rules, path = IgnoreRules(root), ""
    if any(part.startswith(".") for part in parts):
        raise Refused(t("edits.hidden", path="/".join(parts)))
    for part in folders:
        path += _spelling(inside(root, path) if path else root, part)
        _check_linkable("" if os.path.lexists(root / path) else part)
        place = inside(root, path)
        if os.path.lexists(place) and not place.is_dir():
            raise Refused(t("edits.not_a_folder", path=path))
        # The index follows no links, so the note is named by where it really is.
        path = "".join(f"{part}/" for part in place.relative_to(root.resolve()).parts)
    path += file
    _check_linkable("" if file == PurePosixPath(source).name else file)
    if reason := rules.reason_along(path + "/" * bool(source and (root / source).is_dir())):
        raise Refused(t("edits.ignored", path=path, reason=reason))
    inside(root, path)
    if twin := twin_of(root, path, source):
        raise Exists(twin)
    return path


def _check_linkable(name: str) -> None:
    if found := UNLINKABLE.search(name):
        raise Refused(t("edits.unlinkable_name", sign=found[0]))


def _name_parts(name: str) -> list[str]:
    """The folders and the file name that `name` stands for."""
    name = unicodedata.normalize("NFC", name.strip()).replace("\\", "/")
    parts = [part.strip() for part in name.split("/") if part != "."]
    if _ABSOLUTE.match(name) or ".." in parts:
        raise Refused(t("edits.not_relative", name=name[:_MAX_PATH_LENGTH]))
    if not parts or not parts[-1]:
        raise Refused(t("edits.no_name"))
    if found := _ILLEGAL.search(name):
        raise Refused(t("edits.illegal_character", sign=ascii(found[0])[1:-1]))
    parts = [*filter(None, parts[:-1]), parts[-1]]
    if len("/".join(parts)) > _MAX_PATH_LENGTH or any(len(part.encode()) > _MAX_NAME_BYTES for part in parts):
        raise Refused(t("edits.long_name", length=_MAX_PATH_LENGTH, size=_MAX_NAME_BYTES))
    for part in parts:
        if part.endswith(".") or _DEVICE.match(part):
            raise Refused(t("edits.reserved_name", name=part))
    return parts
