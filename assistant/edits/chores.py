"""What there is to ask for, as proposals. The model's tools, the commands and the page all use these."""

import posixpath
import textwrap
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial

from assistant.edits import body, naming, properties, writer
from assistant.edits.front_matter import typed
from assistant.edits.merge import merged
from assistant.edits.pending import Change, Proposal
from assistant.edits.records import AND_PRIVATE, Move
from assistant.edits.relink import Graph
from assistant.edits.splices import Exists, NoteText, Refused, writable
from assistant.edits.tags import retagged, tag_name
from assistant.edits.tasks import Status, with_status
from assistant.edits.templates import template_text
from assistant.errors import SettingsError
from assistant.locales import t
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.text.lines import one_line
from assistant.text.terms import folded
from assistant.vault.apps import read_app_settings
from assistant.vault.context import app_of
from assistant.vault.daily import Daily, daily_settings, formatted, from_template
from assistant.vault.ignore import IgnoreRules
from assistant.vault.markdown.scan import LIST_ITEM
from assistant.vault.names import is_markdown, is_within


def on_note(path: str, action: str, change: Callable[[bytes], bytes]) -> Change:
    """Of one that exists, or has been proposed."""

    def on_existing(data: bytes | None) -> bytes:
        if data is None:
            raise Refused(t("edits.gone_since", path=path))
        return change(data)

    return Change(path, on_existing, action)


class Chores:
    """`waiting` are a conversation's pending moves, and `latest` gives a note as its edits leave it."""

    def __init__(
        self, index: NoteIndex, waiting: Sequence[Move], latest: Callable[[str], bytes | None]
    ) -> None:
        self._index, self._root, self._waiting, self._latest = index, index.root, waiting, latest

    def named(self, name: str) -> list[str]:
        """The notes, the other file or the folder that a name may mean. An exact path comes first."""
        path = posixpath.normpath(name.strip().replace("\\", "/").removeprefix(f"{self._root.as_posix()}/"))
        listing = self._index.listing()
        places = [*listing.files, *listing.attachments, *listing.folders]
        exact = [place for place in places if folded(place) == folded(path)]
        if exact:
            return [path] if path in exact else exact
        return self._index.resolver().find(name) or list(
            filter(None, [self._index.attachment("", name.strip())])
        )

    def move(self, path: str, to: str) -> Proposal:
        target = naming.destination(self._root, path, to)
        for ignored in filter(partial(is_within, place=path), self._index.ignored()):
            slash = "/" * (self._root / ignored).is_dir()
            # The rules inside a folder go with it, so only those around it are asked.
            was, will_be = (
                self._rule_from_above(place, ignored[len(path) :] + slash) for place in (path, target)
            )
            if was and not will_be:
                raise Refused(t("edits.would_not_be_ignored", path=path))
        writer.check_movable(
            self._root, path, target, is_coming=is_markdown(path) and self._latest(path) is not None
        )
        return Proposal(moves=[Move(path, target)])

    def trash(self, paths: Iterable[str], merged_into: str | None = None) -> Proposal:
        moves: list[Move] = []
        for path in dict.fromkeys(paths):
            taken = [move.to for move in (*self._waiting, *moves) if move.path != path]
            moves.append(Move(path, naming.place_in_trash(self._root, path, taken), merged_into))
            writer.check_movable(self._root, path, moves[-1].to)
        return Proposal(moves=moves)

    def merge(self, paths: Sequence[str], into: str) -> Proposal:
        """`into` may be one of them, another note, or a new one."""
        others = [path for path in dict.fromkeys(paths) if path != into]
        if not others:
            raise SettingsError(t("edits.merge_needs_two"))
        graph, logseq = Graph(self._index.copy()), naming.is_logseq(self._root, into)
        texts = {path: graph.as_if_at(path, self._latest(path) or b"", into) for path in others}
        linked, private = graph.linked_spots(others), self._index.private()
        marks = not private.includes(into) and any(map(private.includes, others))

        def change(data: bytes | None) -> bytes:
            data = data or b""
            for path, text in texts.items():
                data = merged(into, data, path, text, logseq, linked[path])
            return properties.with_property(into, data, "private", True, logseq) if marks else data

        own = Change(into, change, "merge" + AND_PRIVATE * marks)
        return Proposal([own], self.trash(others, merged_into=into).moves)

    def retag(self, old: str, new: str) -> Proposal:
        """An empty `new` removes it."""
        old, new = tag_name(old), tag_name(writable(new))
        if not old or old == new:
            raise SettingsError(t("edits.retag_needs_two"))
        if new:
            properties.checked_tag(new, spaces=True)
        action = f"retag #{old} → #{new}" if new else f"untag #{old}"
        paths = sorted(note.path for note in self._index.notes(Filters(tags=(old,)), 2**31).notes)
        change = partial(retagged, old=old, new=new, app=app_of(self._root))
        changes = [on_note(path, action, partial(change, path)) for path in paths]
        return Proposal(changes, each_alone=True)

    def set_property(self, paths: Iterable[str], name: str, value: str) -> Proposal:
        """An empty `value` removes it."""

        def change(path: str, data: bytes) -> bytes:
            if not value.strip():
                return properties.without_property(path, data, name)
            return properties.with_property(
                path, data, name, typed(value), naming.is_logseq(self._root, path)
            )

        name = name.strip()
        action = f"set {name}: {one_line(value, 80)}" if value.strip() else f"unset {name}"
        return Proposal(
            [on_note(path, action, partial(change, path)) for path in dict.fromkeys(paths)], each_alone=True
        )

    def set_task(self, path: str, line: int, status: Status) -> Proposal:
        """`line` is of the note as it is on disk, which is what anyone has read."""
        lines = NoteText(path, writer.current(self._root, path) or self._latest(path) or b"").lines
        text, app = "".join(lines[line - 1 : line]), read_app_settings(self._root)
        change = partial(with_status, path, line=line, text=text, status=status, app=app, today=_now().date())
        return Proposal([on_note(path, f"task {status}", change)])

    def relink(self, path: str, target: str, file: str) -> Proposal:
        graph = Graph(self._index.copy())
        return Proposal([on_note(path, "relink", lambda data: graph.pointed_at(path, data, target, file))])

    def capture(self, text: str) -> Proposal:
        """As an item of a list, in today's daily note."""
        now, daily = _now(), daily_settings(self._root, self._index.paths())
        path, text = daily.path(now), writable(text).strip()
        if not text:
            raise SettingsError(t("edits.no_text"))
        item = text if LIST_ITEM.match(text) else f"- {textwrap.indent(text, '  ')[2:]}"
        try:
            path, template = naming.new_path(self._root, path), self._beginning(daily, now)
        except Exists as taken:
            path, template = taken.path, b""

        def change(data: bytes | None) -> bytes:
            return body.appended(path, template if data is None else data, item)

        return Proposal([Change(path, change, "capture", template)])

    def _beginning(self, daily: Daily, now: datetime) -> bytes:
        if not daily.template:
            return b""
        name = daily.format.rpartition("/")[2]
        template = template_text(self._index, daily.template)
        return from_template(self._root, template, now, formatted(now, name), name).encode()

    def _rule_from_above(self, folder: str, rest: str) -> bool:
        rules = IgnoreRules(self._root)
        return bool(rules.reason_along(f"{folder}/") or rules.reason(folder + rest))


def _now() -> datetime:
    return datetime.now().astimezone()
