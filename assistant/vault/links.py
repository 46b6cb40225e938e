"""Which note or attachment a link or a name means. A file outside the notes folder is never read."""

import copy
import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.text.dates import date_in_name, is_only_date
from assistant.text.terms import folded
from assistant.vault.files import resolve_inside
from assistant.vault.markdown.inline import Link
from assistant.vault.names import clean_name, is_markdown, percent_decoded, without_suffix

_Table = dict[str, list[str]]

MAX_IMAGE_MB = 5
MAX_ATTACHMENT_MB = 50
# Only what a browser shows or plays without running it. Any other file is mere bytes.
_MEDIA_TYPES = {
    **{f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    **{f".{kind}": f"audio/{kind}" for kind in ("wav", "ogg", "flac")},
    **{f".{kind}": f"video/{kind}" for kind in ("mp4", "webm")},
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".mov": "video/mp4",
}
_BYTES = "application/octet-stream"


class LinkResolver:
    """Each table is built on first use: most look-ups need only the first."""

    def __init__(self, notes: Iterable[tuple[str, str, Sequence[str]]], obsidian: bool = False) -> None:
        """Takes each note's path, title and aliases. In an Obsidian vault, only a file's name resolves."""
        self._notes, self._obsidian = list(notes), obsidian
        self._nearest_by_name: dict[str, dict[str, str]] = {}

    def resolve(self, source_path: str, link: Link) -> str | None:
        """Of several notes with the name, the one nearest to the source wins."""
        if self._obsidian:
            return self._files.resolve(source_path, link.target)
        target = link.target.replace("\\", "/")
        folder = posixpath.dirname(source_path)
        places = [posixpath.normpath(posixpath.join(folder, target)).lstrip("/")]
        if not target.startswith(("./", "../")):
            # Obsidian reads [[a/b]] from the top of the folder, and Markdown reads (a/b) from the note.
            places.insert(0 if link.wiki and "/" in target else 1, target.strip("/"))
        nearest = self._nearest_at(places) or self._nearest_named(target)
        # Foam and GitHub open a folder at its index.
        nearest = nearest or self._nearest_at(f"{at}/{name}" for at in places for name in ("index", "readme"))
        return next(filter(None, map(nearest.get, _folders_above(source_path))), None)

    def find(self, name: str) -> list[str]:
        """The notes that a person or a model may mean: one for an exact path, else all the best matches."""
        for spelling in _spellings(name):
            exact = self._at(spelling) if "/" in spelling or without_suffix(spelling) != spelling else []
            if matches := exact or self._named(spelling):
                return sorted(set(matches))
        return []

    def _nearest_at(self, places: Iterable[str]) -> dict[str, str]:
        return _nearest(next(filter(None, map(self._at, places)), []))

    def _nearest_named(self, name: str) -> dict[str, str]:
        """Kept, since a name that every folder has, such as `index`, is also linked from every folder."""
        if name not in self._nearest_by_name:
            self._nearest_by_name[name] = _nearest(self._named(name))
        return self._nearest_by_name[name]

    def _at(self, path: str) -> list[str]:
        key = folded(path)
        matches = self._by_path.get(key) or self._by_path.get(without_suffix(key), [])
        return [path] if path in matches else _of_same_type(path, matches)

    def _named(self, name: str) -> list[str]:
        key = folded(name)
        stem = re.sub(r"^(?:\.{0,2}/)+", "", without_suffix(key))
        files = (self._by_ending if "/" in stem else self._by_file).get(stem, [])
        return (
            _of_same_type(name, files)
            or self._by_title.get(key)
            or self._by_alias.get(key)
            or self._by_slug.get(_slug(stem))
            or self._journals(stem)
        )

    def _journals(self, name: str) -> list[str]:
        """Logseq links to `2026_03_01.md` as [[Mar 1st, 2026]]."""
        day = date_in_name(name) if is_only_date(name) else None
        return (
            [path for gap in "_-" for path in self._by_file.get(str(day).replace("-", gap), ())]
            if day
            else []
        )

    @cached_property
    def _files(self) -> "FileResolver":
        return FileResolver(path for path, _, _ in self._notes)

    @cached_property
    def _by_path(self) -> _Table:
        return _table((folded(without_suffix(path)), path) for path, _, _ in self._notes)

    @cached_property
    def _by_file(self) -> _Table:
        return _table(
            (key.rpartition("/")[2], path) for key, paths in self._by_path.items() for path in paths
        )

    @cached_property
    def _by_ending(self) -> _Table:
        """`a/b/c.md` is under `a/b/c` and `b/c`."""
        return _table(
            (key.split("/", skipped)[-1], path)
            for key, paths in self._by_path.items()
            for skipped in range(key.count("/"))
            for path in paths
        )

    @cached_property
    def _by_title(self) -> _Table:
        return _table(
            (folded(name), path) for path, title, _ in self._notes for name in {title, clean_name(path)}
        )

    @cached_property
    def _by_alias(self) -> _Table:
        return _table((folded(alias), path) for path, _, aliases in self._notes for alias in aliases)

    @cached_property
    def _by_slug(self) -> _Table:
        tables = (self._by_path, self._by_title, self._by_alias)
        return _table(
            (_slug(key), path) for table in tables for key, paths in table.items() for path in paths
        )


class FileResolver:
    """Obsidian's rule, which goes by the names of files alone."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {folded(path): path for path in sorted(paths, reverse=True)}
        self._by_name = _table((key.rpartition("/")[2], key) for key in self._paths)
        self._by_ending: dict[str, dict[str, str]] = {}

    def resolve(self, source_path: str, target: str, loosely: bool = False) -> str | None:
        """Other apps allow more, as in Logseq's `../assets/x.png` from any depth, or `x.png?raw=true`."""
        folder = folded(posixpath.dirname(source_path))
        names = [target]
        if loosely:
            names += (posixpath.normpath(f"/{name}").lstrip("/") for name in _file_spellings(target))
        return next(filter(None, (self._resolve(folder, folded(name)) for name in names)), None)

    def namesakes(self, path: str) -> int:
        return len(self._by_name.get(folded(posixpath.basename(path)), ()))

    def _resolve(self, folder: str, link: str) -> str | None:
        if "." not in (name := link.rpartition("/")[2]) or name not in self._by_name:
            link += ".md"
        if link.startswith(("./", "../")):
            link = posixpath.normpath(f"/{folder}/{link}".replace("//", "/")).lstrip("/")
        if link.startswith("/") or link in self._paths:
            return self._paths.get(link.removeprefix("/"))
        shortest = self._shortest(link)
        return shortest.get(folder) or shortest.get("")

    def _shortest(self, link: str) -> dict[str, str]:
        """Of the paths that end with the link, the shortest under each folder."""
        if link not in self._by_ending:
            ending = (
                key for key in self._by_name.get(link.rpartition("/")[2], ()) if key.endswith(f"/{link}")
            )
            self._by_ending[link] = {
                folder: self._paths[key]
                for key in sorted(ending, key=lambda key: (len(key), key), reverse=True)
                for folder in _folders_above(key)
            }
        return self._by_ending[link]


class Targets:
    """Where a link leads, among the notes and the folder's other files."""

    def __init__(
        self, notes: Sequence[tuple[str, str, Sequence[str]]], others: Iterable[str], obsidian: bool
    ) -> None:
        self.obsidian = obsidian
        self._notes, self._files = LinkResolver(notes), FileResolver([*(note[0] for note in notes), *others])

    def resolve(self, source_path: str, link: Link) -> str | None:
        as_note = None if self.obsidian else self._notes.resolve(source_path, link)
        return as_note or self._files.resolve(source_path, link.target, loosely=not self.obsidian)

    def is_only_one(self, path: str) -> bool:
        """Of its name."""
        return self._files.namesakes(path) == 1


@dataclass(frozen=True)
class Attachment:
    media_type: str
    data: bytes


def is_image(name: str) -> bool:
    """Also with what may follow the name in a link, as in `map.png#icon` or `map.png?raw=true`."""
    return any(_media_type(spelling).startswith("image/") for spelling in _file_spellings(name))


class Attachments:
    """The folder's files, as one note names them. It lists the folder once, so make one for each reading."""

    def __init__(self, root: Path, note: str) -> None:
        self._root, self._folder = root, posixpath.dirname(note)
        self._by_name: _Table = {}
        self._stamps: dict[str, object] = {}

    def beside(self, note: str) -> "Attachments":
        """For another note in the same reading."""
        other = copy.copy(self)
        other._folder = posixpath.dirname(note)
        return other

    def find(self, target: str) -> str | None:
        """Beside the note, from the top of the folder, or else by the end of its path, the nearest first."""
        names = _file_spellings(target)
        # Logseq writes `../assets/x.png` however deep the page lies.
        tails = [posixpath.normpath(f"/{name}").lstrip("/") for name in names]
        beside = [posixpath.normpath(posixpath.join(self._folder, name)) for name in names]
        places = [path for path in beside + tails if not path.startswith(("/", "../"))]
        for path in places:
            if os.path.lexists(full := f"{self._root}/{path}") and not os.path.isdir(full):  # noqa: PTH112
                return path
        for tail in map(folded, tails):
            namesakes = self._listing().get(posixpath.basename(tail), [])
            if matches := [path for path in namesakes if f"/{folded(path)}".endswith(f"/{tail}")]:
                return min(matches, key=self._distance)
        for path in places:  # A sync often brings a note before its pictures.
            self.watch(path)
        return None

    def image(self, path: str) -> Attachment:
        # Judged where a link has been followed.
        if not _media_type(resolve_inside(self._root, path).name).startswith("image/"):
            raise Unreadable(t("notes_page.not_an_image"))
        return self.read(path, MAX_IMAGE_MB)

    def read(self, path: str, limit_mb: int = MAX_ATTACHMENT_MB) -> Attachment:
        self.watch(path)
        file = resolve_inside(self._root, path)
        media_type = _media_type(file.name)
        try:
            status = file.stat()
            # Some editors keep pictures in a hidden folder. Anything else there is a program's own.
            parts = file.resolve().relative_to(self._root.resolve()).parts
            if media_type == _BYTES and any(part.startswith(".") for part in parts):
                raise Unreadable(t("notes_page.hidden_file"))
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable(t("vault.not_a_file"))
            if status.st_size > limit_mb * 1_000_000:
                raise Unreadable(t("notes_page.file_too_large", limit=limit_mb))
            return Attachment(media_type, file.read_bytes())
        except FileNotFoundError:
            raise Unreadable(t("vault.missing")) from None
        except OSError as error:
            raise Unreadable(t("vault.unavailable", reason=error.strerror or error)) from None
        except ValueError:
            raise Unreadable(t("vault.bad_path", path=repr(path))) from None

    def watch(self, path: str) -> None:
        self._stamps.setdefault(path, self._stamp(path))

    def changed(self) -> bool:
        """Whether a file that was read or watched has been written, made or removed since."""
        return any(self._stamp(path) != stamp for path, stamp in list(self._stamps.items()))

    def _stamp(self, path: str) -> object:
        try:
            status = resolve_inside(self._root, path).stat()
        except (Unreadable, OSError, ValueError):
            return None
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _distance(self, path: str) -> tuple[int, int, str]:
        shared = posixpath.commonpath([self._folder, posixpath.dirname(path)])
        return -len(shared), path.count("/"), path

    def _listing(self) -> _Table:
        if not self._by_name:
            self._by_name |= _table((folded(posixpath.basename(path)), path) for path in files_in(self._root))
        return self._by_name


def files_in(root: Path) -> Iterator[str]:
    """Every file, whether it is a note or ignored or neither, except those in hidden folders."""
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        within = Path(folder).relative_to(root).parts
        yield from ("/".join((*within, name)) for name in files)


def _media_type(name: str) -> str:
    return _MEDIA_TYPES.get(posixpath.splitext(name)[1].lower(), _BYTES)


def _file_spellings(target: str) -> list[str]:
    """Whole first, because a real name may hold `#` or `%`."""
    bare = re.sub(r"(\.[a-zA-Z]\w{0,7}) *[#?].*", r"\1", target)
    names = (spelling for name in (target, bare) for spelling in (name, percent_decoded(name)))
    return [name.replace("\\", "/") for name in dict.fromkeys(names)]


def _table(pairs: Iterable[tuple[str, str]]) -> _Table:
    table = defaultdict(list)
    for key, path in pairs:
        if key:
            table[key].append(path)
    return table


def _slug(key: str) -> str:
    return "-".join(key.replace("-", " ").replace("_", " ").split())


def _of_same_type(name: str, paths: list[str]) -> list[str]:
    """`Report.pdf` means the PDF, when `Report.md` exists too, and `Report` means the note."""
    suffix = name[len(without_suffix(name)) :].lower()
    meant = [path for path in paths if (path.lower().endswith(suffix) if suffix else is_markdown(path))]
    return meant or ([] if suffix and not is_markdown(name) else paths)


def _spellings(name: str) -> Iterator[str]:
    """As given first, because a real name may hold `#`, `%` or brackets."""
    yield name.strip()
    bare = name.strip().strip("\"'`“”《》").removeprefix("!").removeprefix("[[").removesuffix("]]")
    bare = percent_decoded(bare).replace("\\", "/").removeprefix("./").strip()
    yield bare
    yield re.split(r"[|#]|:\d+(?:-\d+)?$", bare)[0].strip()


def _nearest(paths: list[str]) -> dict[str, str]:
    """For each folder that holds any of `paths`, at any depth, the one that lies highest in it."""
    nearest: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: (path.count("/"), not path.lower().endswith(".md"), path)):
        for folder in _folders_above(path):
            nearest.setdefault(folder, path)
    return nearest


def _folders_above(path: str) -> Iterator[str]:
    """From its own folder up to the top, which is the empty name."""
    while path:
        yield (path := path.rpartition("/")[0])
