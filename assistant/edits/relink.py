"""Keeping every link on its file while files move. Each is rewritten in the style that it was written in."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from assistant.edits import naming, writer
from assistant.edits.records import Move
from assistant.edits.splices import NoteText, Refused, Splice, with_splices
from assistant.errors import Unreadable
from assistant.locales import t
from assistant.search.tables.copy import Copy
from assistant.text.decoding import decode
from assistant.text.lines import split_lines
from assistant.text.terms import folded
from assistant.vault.context import App, app_of
from assistant.vault.files import read_bytes
from assistant.vault.links import Targets
from assistant.vault.markdown.header import Header
from assistant.vault.markdown.inline import Link, links_in, places
from assistant.vault.markdown.scan import Scan
from assistant.vault.names import CANVAS, TRASH, clean_name, is_markdown, is_within, moved, percent_decoded
from assistant.vault.notes import parse_note
from assistant.vault.walk import is_only_ignored

_HTML = re.compile(r"""<(?:a|video|audio|source)\b[^<>]{0,300}?\b(?:src|href)=["']([^"'<>#?:\n]+)[#?"']""")
_CANVAS_TEXT = re.compile(r'"(file|background|text)"\s*:\s*("(?:[^"\\]|\\.)*+")')
_TO_A_SPOT = re.compile(r"(\[\[|\]\(<?)([^\[\]|#\n]{0,300})#([^\[\]|>)\n]{1,300})")
_UNSAFE = re.compile(r"""[\s()<>#?%"']""")

# The new target of a link, or None to leave it.
_Retarget = Callable[[Link], str | None]


class Unmendable(Refused):
    """A link in the note at `path` can't be kept on its file."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(t("edits.unmendable", path=path, reason=reason))
        self.path = path


class Mends(NamedTuple):
    # Before and after, by the path that the note has before any move.
    notes: dict[str, tuple[bytes, bytes]]
    # For each move to the trash, the note and line of each link that it breaks.
    breaking: dict[str, list[tuple[str, int]]]
    ignored: Set[str] = frozenset()
    # Why, for each ignored note or Org file whose links can't be mended. It stops no move.
    unmended: Mapping[str, str] = {}

    def without_ignored(self) -> "Mends":
        return Mends(
            {path: versions for path, versions in self.notes.items() if path not in self.ignored},
            {
                path: [place for place in places if place[0] not in self.ignored]
                for path, places in self.breaking.items()
            },
        )


class Graph:
    """The folder's files and their links, private and ignored ones too."""

    def __init__(self, copy: Copy) -> None:
        self._copy, self._root = copy, copy.files.root
        self._obsidian, self._app = copy.app.obsidian, app_of(self._root)
        self._ignored = {
            path
            for path in set(copy.other_files).difference(copy.files.attachments)
            if (is_markdown(path) or _is_canvas(path)) and is_only_ignored(self._root, path)
        }
        self._notes = {path: (entry.title, json.loads(entry.aliases)) for path, entry in copy.entries.items()}
        # Or a link to one would be taken for a link to its namesake in the index.
        self._notes |= {path: (clean_name(path), []) for path in self._ignored if is_markdown(path)}
        self._others = [path for path in copy.other_files if path not in self._notes]

    def affected(self, moves: Sequence[Move]) -> Iterator[str]:
        """The notes that may have a link which these moves would break."""
        return self._affected(self._shift(moves, {}))

    def mends(self, moves: Sequence[Move], texts: Mapping[str, bytes]) -> Mends:
        """`texts` has the notes that are about to be changed or created, as they will be."""
        shift, unmended = self._shift(moves, texts), dict[str, str]()
        mends = Mends({}, {move.path: [] for move in moves}, self._ignored, unmended)
        canvases = filter(_is_canvas, (*self._notes, *self._copy.files.attachments, *self._ignored))
        for path in sorted({*self._affected(shift), *texts, *canvases}):
            if is_within(shift.place(path), TRASH):
                continue

            def retarget(link: Link, source: str = path) -> str | None:
                if (old := shift.before.resolve(source, link)) and is_within(shift.home(old), TRASH):
                    gone = next(move.path for move in moves if is_within(old, move.path))
                    mends.breaking[gone].append((source, link.line + 1))
                    return None
                return shift.respelled(source, link)

            try:
                if (data := texts[path] if path in texts else writer.current(self._root, path)) is None:
                    continue
                if (new := _relinked(path, data, retarget, shift.home, self._app)) != data:
                    writer.check_writable(self._root, path, new)
                    mends.notes[path] = data, new
            except Refused as error:
                if _is_canvas(path) and isinstance(error, writer.OutOfReach):
                    continue  # It is read on the chance that it has such a link.
                if path not in self._ignored:
                    raise Unmendable(path, str(error)) from None
                unmended[path] = str(error)
        for path in self._copy.entries:
            links = () if is_markdown(path) or _is_canvas(path) else self._likely_links(path, "")
            if not is_within(shift.place(path), TRASH) and any(shift.is_broken(path, own) for own in links):
                unmended[path] = t("edits.not_editable", path=path)
        return mends

    def as_if_at(self, path: str, data: bytes, place: str) -> bytes:
        """A note's text for use in another, with its links still on the same files."""
        targets = self._targets(self._notes, self._others)
        shift = _Shift(targets, targets, lambda _: place, lambda file: file)
        return _relinked(path, data, lambda link: shift.respelled(path, link), shift.home, self._app)

    def pointed_at(self, path: str, data: bytes, target: str, file: str) -> bytes:
        """With each link to `target` leading to `file`."""
        targets = self._targets(self._notes, self._others)

        def is_meant(link: Link) -> bool:
            return folded(link.target).removesuffix(".md") == folded(target).removesuffix(".md")

        def retarget(link: Link) -> str | None:
            return (
                _spelled(targets, path, link, file, _Style.of(path, link, file)) if is_meant(link) else None
            )

        if is_markdown(path) and not any(map(is_meant, _links(NoteText(path, data, self._app).scan))):
            raise Refused(t("edits.no_such_link", path=path, target=target))
        return _relinked(path, data, retarget, lambda file: file, self._app)

    def linked(self) -> set[str]:
        """The notes that a link leads to."""
        targets = self._targets(self._notes, ())
        return {
            file
            for source, text in self._texts()
            for link in self._likely_links(source, text)
            if (file := targets.resolve(source, link))
        }

    def linked_spots(self, paths: Iterable[str]) -> dict[str, set[str]]:
        """For each of these notes, the `spot_key` of each heading and block that a link leads to."""
        targets, spots = self._targets(self._notes, ()), {path: set[str]() for path in paths}
        for source, text in self._texts():
            for opening, target, spot in _TO_A_SPOT.findall(text):
                link = Link(percent_decoded(target.strip()), opening == "[[")
                if (file := targets.resolve(source, link) if link.target else source) in spots:
                    spots[file].add(spot_key(percent_decoded(spot.rpartition("#")[2])))
        return spots

    def _shift(self, moves: Sequence[Move], texts: Mapping[str, bytes]) -> "_Shift":
        new_places = {move.path: move.to for move in moves}
        heirs = {move.path: move.merged_into for move in moves if move.merged_into}
        written = {path: parse_note(path, decode(data), "") for path, data in texts.items()}
        coming = {path: (note.title, list(note.aliases)) for path, note in written.items()}

        @cache
        def place(path: str) -> str:
            return moved(path, new_places)

        # A title that was only the file's name goes with that name.
        after = {
            place(path): (clean_name(place(path)) if title == clean_name(path) else title, aliases)
            for path, (title, aliases) in (self._notes | coming).items()
        }
        return _Shift(
            self._targets(coming | self._notes, self._others),
            self._targets(after, map(place, self._others)),
            place,
            lambda path: place(heirs.get(path, path)),
        )

    def _targets(self, notes: Mapping[str, tuple[str, Sequence[str]]], others: Iterable[str]) -> Targets:
        kept = [(path, *names) for path, names in sorted(notes.items()) if not is_within(path, TRASH)]
        return Targets(kept, [path for path in others if not is_within(path, TRASH)], self._obsidian)

    def _affected(self, shift: "_Shift") -> Iterator[str]:
        for path, text in self._texts():
            links = self._likely_links(path, text) if is_markdown(path) else ()
            if any(shift.is_broken(path, Link(*link)) for link in {link[:2] for link in links}):
                yield path

    def _likely_links(self, path: str, text: str) -> list[Link]:
        """For a note of the index, without a scan and so generously: what looks like one in code counts."""
        if not (entry := self._copy.entries.get(path)):
            return _links(Scan(split_lines(text), app=self._app))
        links = [*links_in(text, text.split("\n"), self._app), *_html_links(text)]
        if '"links"' in entry.structure:  # A header may spell one with an escape.
            links += [Link(*row[1:]) for row in json.loads(entry.structure).get("links", ())]
        return links

    def _texts(self) -> Iterator[tuple[str, str]]:
        """By the index. An ignored note is read from the disk, and its text is not kept."""
        yield from ((path, entry.text) for path, entry in self._copy.entries.items())
        for path in sorted(self._ignored):
            with suppress(Unreadable, UnicodeError):
                yield path, decode(read_bytes(self._root, path))


def _is_canvas(path: str) -> bool:
    return path.lower().endswith(CANVAS)


def spot_key(name: str) -> str:
    """The same for a heading as a wikilink names it, and as a Markdown link does."""
    return re.sub(r"[^\w^]", "", folded(name))


class _Style(NamedTuple):
    """What a link says of its file, and must go on saying. Footnote forgives more than other programs do."""

    has_name: bool
    has_suffix: bool
    is_relative: bool

    @classmethod
    def of(cls, source: str, link: Link, file: str) -> "_Style":
        name, own = folded(posixpath.basename(link.target)), folded(posixpath.basename(file))
        at = folded(posixpath.normpath(posixpath.join(posixpath.dirname(source), link.target)))
        is_path = link.target.startswith(("./", "../")) or not link.wiki
        return cls(
            has_name=name in (own, own.rpartition(".")[0]),
            has_suffix=name == own or name.endswith(".md"),
            is_relative=is_path and folded(file) in (at, f"{at}.md"),
        )


class _Shift(NamedTuple):
    """The folder before and after. A file goes to its `place`, and links to it go to its `home`."""

    before: Targets
    after: Targets
    place: Callable[[str], str]
    home: Callable[[str], str]

    def is_broken(self, source: str, link: Link) -> bool:
        if (old := self.before.resolve(source, link)) is None:
            return False
        place, home = self.place(source), self.home(old)
        if self.after.resolve(place, link) != home:
            return True
        if (place, home) == (source, old):
            return False
        style = self._style(source, link, old)
        is_recased = style.has_name and home != old and folded(home) == folded(old)
        return is_recased or not _holds(self.after, place, link, home, style)

    def respelled(self, source: str, link: Link) -> str | None:
        if not self.is_broken(source, link):
            return None
        old = self.before.resolve(source, link) or ""
        return _spelled(self.after, self.place(source), link, self.home(old), self._style(source, link, old))

    def _style(self, source: str, link: Link, file: str) -> _Style:
        style = _Style.of(source, link, file)
        # To Obsidian, a bare name is a name, even in a Markdown link to the note next door.
        return style._replace(is_relative=False) if self.before.obsidian and "/" not in link.target else style


def _holds(targets: Targets, source: str, link: Link, file: str, style: _Style) -> bool:
    now = _Style.of(source, link, file)
    is_as_plain = now.has_name >= style.has_name and now.is_relative >= style.is_relative
    return is_as_plain and targets.resolve(source, link) == file


def _spelled(targets: Targets, source: str, link: Link, file: str, style: _Style) -> str:
    """The first spelling that leads to the file, beginning with the one that is most like the old."""
    whole = file if style.has_suffix else file.removesuffix(".md")
    if not (link.wiki or style.has_name or style.has_suffix) and "/" in file:  # A folder, for its README.
        folder = posixpath.relpath(f"/{posixpath.dirname(file)}", f"/{posixpath.dirname(source)}")
        target = folder + "/" * link.target.endswith("/")
        if targets.resolve(source, link._replace(target=target)) == file:
            return target
    relative = posixpath.relpath(f"/{whole}", f"/{posixpath.dirname(source)}")
    dotted = relative if relative.startswith("../") else f"./{relative}"
    liked = []
    if link.target.startswith("/"):
        liked = [f"/{whole}"]
    elif style.is_relative or link.target.startswith(("./", "../")) or not (link.wiki or targets.obsidian):
        liked = [dotted if link.wiki or link.target.startswith("./") else relative, dotted]
    elif not targets.obsidian and (not style.has_name or "/" in clean_name(file)):
        liked = [clean_name(file)]
    elif "/" not in link.target and targets.is_only_one(file):
        liked = [posixpath.basename(whole)]
    for target in (*liked, whole, f"/{whole}", dotted, file, f"/{file}"):
        can_be_written = not (link.wiki and naming.UNLINKABLE.search(target))
        if can_be_written and targets.resolve(source, link._replace(target=target)) == file:
            return target
    raise Refused(t("edits.unlinkable", path=file))


def _relinked(path: str, data: bytes, retarget: _Retarget, home: Callable[[str], str], app: App) -> bytes:
    source = NoteText(path, data, app, for_links=True)
    if not is_markdown(path):
        return source.spliced(*_in_canvas(source.text, retarget, home))
    splices, wanted = _in_text(source.scan, source.starts, retarget)
    if not splices:
        return data
    result = NoteText(path, new := source.spliced(*splices), app)
    is_spoiled = result.header.fault and not source.header.fault
    if is_spoiled or Counter(link.target for link in _links(result.scan)) != wanted:
        raise Refused(t("edits.link_not_plain"))
    return new


def _in_text(scan: Scan, starts: Sequence[int], retarget: _Retarget) -> tuple[list[Splice], Counter[str]]:
    """The splices, and the targets that the text should then have."""
    splices, wanted = dict[int, Splice](), Counter[str]()
    for link in _links(scan):
        wanted[(target := retarget(link)) or link.target] += 1
        if (
            target
            and (link := link if link.target_columns else _placed(scan, link, starts, splices)).target_columns
        ):
            line, columns = scan.lines[link.line], link.target_columns
            text = _written(target, line[columns.start : columns.stop], link.wiki, line[: columns.start])
            if link.line < scan.header.end and line[: link.column].count("'") % 2:
                text = text.replace("'", "''")
            start = starts[link.line] + columns.start
            splices[start] = Splice(start, start + len(columns), text)
    return sorted(splices.values(), key=lambda splice: splice.start), wanted


def _placed(scan: Scan, link: Link, starts: Sequence[int], taken: Mapping[int, Splice]) -> Link:
    """For a header's link that is in single quotes, where an apostrophe is doubled."""
    header = scan.lines[: scan.header.end]
    for found in links_in("\n".join(header), header, scan.app):
        is_free = starts[found.line] + found.target_columns.start not in taken
        if is_free and found.target == link.target.replace("'", "''"):
            return found
    return link


def _written(target: str, old: str, wiki: bool, ahead: str) -> str:
    if wiki or ahead.endswith("<"):
        return quote(target) if percent_decoded(target) != target else target
    if re.search("%[89A-F][0-9A-F]", old, re.IGNORECASE):
        return quote(target)
    return _UNSAFE.sub(lambda sign: " " if sign[0] == " " and " " in old else quote(sign[0]), target)


def _links(scan: Scan) -> list[Link]:
    """In a comment or an HTML tag too, but never in code."""
    links = [*scan.links, *_html_links(scan.prose)]
    return [link for link in links if link.line < scan.header.end or link.line not in scan.indented_code]


def _html_links(text: str) -> Iterator[Link]:
    tags = list(_HTML.finditer(text)) if "<" in text else []
    place = places(text if tags else "")
    for tag in tags:
        line, column = place(tag.start(1))
        yield Link(percent_decoded(tag[1]), False, line, column, range(column, column + len(tag[1])))


def _in_card(text: str, line: int, retarget: _Retarget) -> str:
    """`line` is the canvas's own."""
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    splices, _ = _in_text(
        Scan(text.split("\n"), Header()), starts, lambda link: retarget(link._replace(line=line))
    )
    return with_splices(text, splices)


def _in_canvas(text: str, retarget: _Retarget, home: Callable[[str], str]) -> Iterator[Splice]:
    """A card names a file by its whole path, or has Markdown of its own."""
    place = places(text)
    for field in _CANVAS_TEXT.finditer(text):
        try:
            old = new = json.loads(field[2], strict=False)
        except ValueError:
            continue
        line = place(field.start())[0]
        if field[1] == "text":
            new = _in_card(old, line, retarget)
        elif is_within(new := home(old), TRASH):
            retarget(Link(f"/{old}", False, line))  # So that it is named as broken.
            continue
        if new != old:
            yield Splice(*field.span(2), json.dumps(new, ensure_ascii="\\u" in field[2]))
