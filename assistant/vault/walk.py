"""Finds the notes in a folder."""

import os
import stat
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from assistant.errors import FootnoteError, Problem, Unreadable
from assistant.locales import t
from assistant.vault.files import resolve_inside
from assistant.vault.ignore import RULE_HOLDERS, IgnoreRules, why_not_a_note
from assistant.vault.names import is_markdown, is_note, why_no_format

_JUNCTION = 0xA0000003
# A file that is only in the cloud keeps its name and size: macOS flags it as dataless, and Windows as one to
# recall. Opening it would download it.
_DATALESS, _TO_RECALL = 0x40000000, 0x400000
_LOGSEQ_COPIES = ("/logseq/bak/", "/logseq/version-files/")

# A file's size, mtime, ctime and inode: a rename or a write in place can leave the first two as they were.
# It is a plain tuple, since a named one would add a fifth to the time of a walk.
FileState = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class Listing:
    # By relative POSIX path.
    files: dict[str, FileState]
    # What the user may have expected to be read. Ignored files and attachments are not listed.
    skipped: list[Problem]
    # Files and folders that are out of reach just now. `skipped` has the reason for each.
    unreadable: list[str]
    # Files and folders that the user's rules leave out.
    ignored: list[str]
    folders: list[str]
    # Files that are no notes.
    attachments: list[str]
    ignored_attachments: list[str]
    # Notes that have another name as well, which may be outside the folder.
    hard_linked: list[str]
    # The files that decide what is ignored, or would if they existed.
    rule_files: list[Path]


def walk(root: Path) -> Listing:
    """Links are never followed: what they lead to is either read under its own path, or outside."""
    rules = IgnoreRules(root)
    listing = Listing({}, [], [], [], [], [], [], [], rules.files)
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(root / folder) as found:
                entries = sorted(found, key=attrgetter("name"))
        except OSError as error:
            if not folder:
                raise FootnoteError(t("vault.no_folder", path=root, reason=error.strerror)) from None
            _out_of_reach(listing, folder[:-1], t("vault.unavailable", reason=error.strerror))
            continue
        names = [entry.name for entry in entries]
        if folder and not RULE_HOLDERS.isdisjoint(names):
            rules.enter(folder)
        # Every command waits for the walk, so what can be ruled out for a whole folder is ruled out once.
        doubtful = rules.doubtful(folder, names) if _is_utf8("".join(names)) else set(names)
        for name, entry in zip(names, entries, strict=True):
            path, is_plain = folder + name, name[0] != "." and name.endswith(".md") and name not in doubtful
            try:
                if is_plain and entry.is_file(follow_symlinks=False):
                    _add_note(listing, path, entry)
                elif _visit(root, entry, path, rules, listing):
                    folders.append(f"{path}/")
                    listing.folders.append(path)
            except FileNotFoundError:
                continue
            except OSError as error:
                _out_of_reach(listing, path, t("vault.unavailable", reason=error.strerror))
    return listing


def file_state(status: os.stat_result, inode: int) -> FileState:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, inode


def is_of_saved_page(path: str, listing: Listing) -> bool:
    """A browser puts the icons, scripts and frames of `Page.html` into `Page_files`."""
    page, found, _ = path.partition("_files/")
    return bool(found) and (f"{page}.html" in listing.files or f"{page}.htm" in listing.files)


def is_only_ignored(root: Path, path: str) -> bool:
    """Whether only the user's rules keep it out: it is no link, copy or package, nor in the cloud."""
    *folders, name = path.split("/")
    if name.startswith(".") or not _is_utf8(path) or any(copies in f"/{path}" for copies in _LOGSEQ_COPIES):
        return False
    if why_not_a_note(name, False) or any(why_not_a_note(folder, True) for folder in folders):
        return False
    try:
        status = (root / path).lstat()
    except OSError:
        return False
    is_linked = (root / path).resolve() != root.resolve() / path
    return stat.S_ISREG(status.st_mode) and not (is_linked or is_in_cloud(status))


def why_left_out(root: Path, path: str) -> str | None:
    """Why `walk` does not list `path`, or None if it does."""
    parts = [part for part in path.split("/") if part != "."]
    if not parts or "" in parts or ".." in parts:
        return t("vault.outside", path=path)
    rules = IgnoreRules(root)
    for count, part in enumerate(parts, 1):
        so_far = "/".join(parts[:count])
        if part.startswith("."):
            return t("vault.hidden", name=part)
        try:
            status = (root / so_far).lstat()
        except (FileNotFoundError, NotADirectoryError, ValueError):
            placeholder = (root / so_far).parent / f".{part}.icloud"
            return t("vault.in_cloud" if os.path.lexists(placeholder) else "vault.missing")
        except OSError as error:
            return t("vault.unavailable", reason=error.strerror)
        is_folder = stat.S_ISDIR(status.st_mode)
        named = so_far + "/" * is_folder
        if f"/{named}".endswith(_LOGSEQ_COPIES):
            return t("vault.logseq_copies")
        if reason := rules.reason(named) or _obstacle(root, so_far, status, rules):
            return reason
        if is_folder:
            rules.enter(named)
    if is_folder:
        return t("vault.not_a_file")
    if not is_note(path):
        return why_no_format(path)
    return t("vault.in_cloud") if is_in_cloud(status) else None


def _visit(root: Path, entry: os.DirEntry[str], path: str, rules: IgnoreRules, listing: Listing) -> bool:
    """Lists one entry. True if it is a folder to go into."""
    name = entry.name
    if name.startswith("~$"):  # Office's lock on a file that is open.
        return False
    if name[0] == ".":
        # An older iCloud swaps a note that it has offloaded for `.Name.md.icloud`.
        if name.endswith(".icloud") and is_note(real := name[1:-7]):
            note = path.removesuffix(name) + real
            if _is_utf8(note) and not rules.reason(note):
                _out_of_reach(listing, note, t("vault.in_cloud"))
        return False
    is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
    is_read = is_note(name) and (is_markdown(name) or not is_of_saved_page(path, listing))
    if not (is_folder or is_read or (entry.is_symlink() and "." not in name)):
        if _is_utf8(path):
            (listing.ignored_attachments if rules.reason(path) else listing.attachments).append(path)
        return False
    if is_folder and f"/{path}/".endswith(_LOGSEQ_COPIES):
        return False
    if rules.reason(f"{path}/" if is_folder else path):
        listing.ignored.append(path)
        return False
    status = entry.stat(follow_symlinks=False)
    if reason := _obstacle(root, path, status, rules):
        listing.skipped.append(Problem(_printable(path), reason))
        return False
    if not is_folder:
        _add_note(listing, path, entry)
    return is_folder


def _add_note(listing: Listing, path: str, entry: os.DirEntry[str]) -> None:
    status = entry.stat(follow_symlinks=False)
    if is_in_cloud(status):
        _out_of_reach(listing, path, t("vault.in_cloud"))
        return
    # On Windows, the status of an entry has no inode.
    listing.files[path] = file_state(status, status.st_ino or entry.inode())
    if status.st_nlink > 1:
        listing.hard_linked.append(path)


def is_in_cloud(status: os.stat_result) -> bool:
    return bool(
        getattr(status, "st_flags", 0) & _DATALESS or getattr(status, "st_file_attributes", 0) & _TO_RECALL
    )


def _obstacle(root: Path, path: str, status: os.stat_result, rules: IgnoreRules) -> str | None:
    if not _is_utf8(path):
        return t("vault.bad_name")
    if reason := why_not_a_note(path.rpartition("/")[2], stat.S_ISDIR(status.st_mode)):
        return reason
    if original := rules.original_of(path + "/" * stat.S_ISDIR(status.st_mode)):
        return t("vault.ignored_copy", original=original)
    if stat.S_ISREG(status.st_mode):
        return None
    if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION:
        return _link_reason(root, path)
    return None if stat.S_ISDIR(status.st_mode) else t("vault.not_a_file")


def _link_reason(root: Path, path: str) -> str:
    if not os.path.exists(root / path):  # noqa: PTH110
        return t("vault.link_broken")
    try:
        target = resolve_inside(root, path).relative_to(root.resolve())
    except Unreadable:
        return t("vault.link_out")
    return t("vault.link_inside", target=_printable(target.as_posix()))


def _out_of_reach(listing: Listing, path: str, reason: str) -> None:
    listing.unreadable.append(_printable(path))
    listing.skipped.append(Problem(_printable(path), reason))


def _is_utf8(path: str) -> bool:
    return path.isascii() or _printable(path) == path


def _printable(path: str) -> str:
    return path.encode("utf-8", "replace").decode()
