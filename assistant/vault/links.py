"""Which note a link or a name means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from assistant.text.dates import date_in_name, is_only_date
from assistant.text.terms import folded
from assistant.vault.markdown.inline import Link
from assistant.vault.names import clean_name, percent_decoded, without_suffix

_Table = dict[str, list[str]]


class LinkResolver:
    """Each table is built on first use: most look-ups need only the first."""

    def __init__(self, notes: Iterable[tuple[str, str, Sequence[str]]]) -> None:
        """Takes each note's path, title and aliases."""
        self._notes = list(notes)
        self._nearest_by_name: dict[str, dict[str, str]] = {}

    def resolve(self, source_path: str, link: Link) -> str | None:
        """Of several notes with the name, the one nearest to the source wins."""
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


def _table(pairs: Iterable[tuple[str, str]]) -> _Table:
    table = defaultdict(list)
    for key, path in pairs:
        if key:
            table[key].append(path)
    return table


def _slug(key: str) -> str:
    return "-".join(key.replace("-", " ").replace("_", " ").split())


def _of_same_type(name: str, paths: list[str]) -> list[str]:
    """`Report.pdf` means the PDF, when `Report.md` exists too."""
    suffix = name[len(without_suffix(name)) :].lower()
    return [path for path in paths if path.lower().endswith(suffix)] or paths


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
