"""All that a tool can reach of the user's data: filtered for its reader, with a record of what was served."""

from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import PurePosixPath
from typing import Literal, TypeVar

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.memory.facts import Fact
from assistant.memory.matching import without_subject
from assistant.memory.recall import Recalled
from assistant.outbound.secrets import blanked
from assistant.privacy.drafting import Drafting
from assistant.privacy.exposure import Exposure, Seen
from assistant.privacy.marks import WAS_PRIVATE, Standing, mark_of, paths_of
from assistant.privacy.user_data import UserData
from assistant.search.filters import Condition, Filters, label_value
from assistant.search.index import NoteIndex
from assistant.search.results import Hit, NotePage, NoteSummary, SearchResult, Tie
from assistant.search.tables.copy import Copy, Entry
from assistant.search.tables.grep import grep
from assistant.search.tables.results import Matches, Place
from assistant.text.decoding import decode
from assistant.text.terms import fold, folded
from assistant.vault.links import Attachments, LinkResolver
from assistant.vault.markdown.inline import Link
from assistant.vault.names import is_markdown
from assistant.vault.notes import Note

_MOST_NAMESAKES = 10
_PASSAGES_PER_NOTE = 10
# A result that draws on more notes than this is marked as one of the whole folder.
_MOST_MARKS = 200

T = TypeVar("T")


class TurnedPrivate(FootnoteError):
    """Between the moment when a note was looked up, and the moment when it would have left."""

    def __init__(self) -> None:
        super().__init__(t("privacy.turned_private"))


@dataclass(frozen=True)
class Served:
    marks: set[str] = field(default_factory=set)
    # The texts of facts.
    memories: list[str] = field(default_factory=list)
    # For the user.
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Reader:
    user_data: UserData
    # It is not on this machine, and may not see private notes.
    remote: bool
    conversation: str = ""
    seen: Callable[[], Seen] = Seen
    # Queries are embedded by a service.
    embeds_remotely: bool = False

    def view(self, afresh: bool = False) -> "View":
        standing = self.user_data.now() if afresh else self.user_data.standing()
        seen = self.seen()
        return View(
            self, Exposure(seen, standing), cache(partial(self.user_data.secrets, seen.marks)), standing
        )


class View:
    """A hidden note looks as if it did not exist."""

    def __init__(
        self,
        reader: Reader,
        exposure: Exposure,
        secrets: Callable[[], frozenset[str]],
        standing: Standing,
        written: str = "",
        before_storing: Callable[[], None] = lambda: None,
    ) -> None:
        self._seen_secrets = secrets
        self.served = Served()
        self.exposure = exposure
        self._reader, self._user_data, self._index = reader, reader.user_data, reader.user_data.index
        self._standing = standing
        self._public = standing.private.others
        self._visible = self._public if reader.remote else Filters()
        self._written, self._before_storing = written, before_storing

    def again(self, written: str, before_storing: Callable[[], None]) -> "View":
        """For one call, with a record of its own. `written` is what the model asks to have stored."""
        return View(
            self._reader,
            self.exposure,
            self._seen_secrets,
            self._user_data.standing(),
            written,
            before_storing,
        )

    def recorded(self) -> tuple[str, ...]:
        """The marks of what was served."""
        return self._standing.recorded(self.served.marks)

    def confirm(self) -> None:
        """Call it before what was served leaves by another way than a tool's result."""
        if self._reader.remote and self._user_data.now().covers(self.served.marks):
            raise TurnedPrivate

    def secrets(self) -> frozenset[str]:
        return self._user_data.secrets(self.served.marks) | self._seen_secrets()

    # Notes.

    def search(
        self,
        query: str,
        count: int,
        filters: Filters,
        near_misses: int,
        one_per_note: bool = False,
        rerank: bool = False,
    ) -> SearchResult:
        """If nothing is relevant, only so many `near_misses` are served."""
        depth = count * _PASSAGES_PER_NOTE if one_per_note else count
        found = self._index.search(
            query, depth, self._within(filters), keyword_only=self._keyword_only, rerank=rerank
        )
        best = {hit.path: hit for hit in reversed(found.hits)}
        hits = tuple(hit for hit in found.hits if best[hit.path] is hit or not one_per_note)[:count]
        hits = hits if found.relevant or filters.paths else hits[:near_misses]
        self.serve(path for hit in hits for path in (hit.path, *hit.shown_in))
        return replace(found, hits=hits)

    def widened(self, hits: Sequence[Hit], count: int) -> list[Hit]:
        self.serve(hit.path for hit in hits)
        return self._index.widened(hits, count)

    def passages_on(self, query: str, paths: Sequence[str], filters: Filters, count: int) -> list[Hit]:
        """Of these notes: each one's best, and all with its words. `widened` serves the chosen ones."""
        within = self._within(replace(filters, paths=tuple(paths)))
        hits = self._index.search(query[:2000], count, within, keyword_only=True).hits if paths else ()
        best = {hit.path: hit for hit in reversed(hits)}
        return [hit for hit in hits if hit.has_words or best[hit.path] is hit]

    def inspect(self, judge: Callable[[NoteIndex, bool], T]) -> T:
        """For code that goes through the reader's copy of the folder. `tell_of` the notes that it finds."""
        return judge(self._index, self._reader.remote)

    def count_having(self, query: str, filters: Filters) -> int:
        return len(self._index.having(query, self._within(filters)))

    def visible(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path not in self._visible.hidden]

    def resolve(self, source: str, link: Link) -> str | None:
        return self._if_visible(self._index.resolver().resolve(source, link))

    def resolve_anywhere(self, source: str, link: Link) -> str | None:
        """Also to an attachment, or to a note that this conversation has proposed to create."""
        path = self.resolve(source, link) or self._index.attachment(source, link.target)
        if path and self.may_know(path):
            return path
        pending = self._user_data.changes.pending(self._reader.conversation)
        return LinkResolver((edit.path, "", ()) for edit in pending if edit.is_new).resolve(source, link)

    def block_home(self, block: str) -> str | None:
        return self._if_visible(self._index.block_homes().get(block))

    def base(self, source: str, target: str) -> str | None:
        """The definition of an embedded Obsidian Base. It is no note, so it has no mark of its own."""
        path = self._index.attachment(source, target)
        if not path or ((is_private := self._standing.private.lists(path)) and self._reader.remote):
            return None
        self.served.marks.add(WAS_PRIVATE if is_private else self._standing.whole_folder)
        with suppress(UnicodeError):  # It is no Base.
            return decode(Attachments(self._index.root, source).read(path, 1).data)
        return None

    def without_templates(self, filters: Filters) -> Filters:
        """Unless they are all that the filters ask for."""
        templates = self._index.templates()
        rest = replace(filters, hidden=filters.hidden | self._visible.hidden | templates)
        return rest if templates and self._index.notes(rest, 0).total else filters

    def find(self, name: str) -> list[str]:
        """The paths that a name may mean."""
        return self.serve(self.visible(self._index.resolver().find(name))[:_MOST_NAMESAKES])

    def why_unread(self, name: str) -> str | None:
        """If the name means a file whose words are not in the index."""
        reasons = {file.path: file.reason for file in self._index.unread(self._visible)}
        names = ((path, "", [PurePosixPath(path).stem]) for path in reasons)
        if not (found := LinkResolver(names).find(name)):
            return None
        if not self._reader.remote and found[0] not in (
            file.path for file in self._index.unread(self._public)
        ):
            self.served.marks.add(WAS_PRIVATE)
        return reasons[found[0]]

    def read(self, path: str) -> Note:
        note = self._index.read(self.serve([path])[0])
        if note.digest != self._index.digests().get(path):  # Saved just now.
            self._check(note.private)
            text = "\n".join(chunk.text for chunk in note.chunks)
            self.served.marks.update([mark_of(path, note.digest, text), *[WAS_PRIVATE] * note.private])
        return note

    def notes(self, filters: Filters, limit: int, offset: int = 0) -> NotePage:
        page = self._index.notes(self._within(filters), limit, offset)
        self.serve(note.path for note in page.notes)
        return page

    def openings(self, paths: Sequence[str]) -> dict[str, str]:
        return self._index.openings(self.serve(paths))

    def property_values(self, paths: Sequence[str], names: Sequence[str]) -> dict[str, str]:
        return self._index.property_values(self.serve(paths), names)

    def with_secret_in(self, name: str) -> frozenset[str]:
        """The notes in which this property is masked. Comparing it would spell it out, a letter at a time."""
        if not self._reader.remote:
            return frozenset()
        having = self._within(Filters(properties=(Condition(name),)))
        paths = [note.path for note in self._index.notes(having, 2**31).notes]
        secrets, values = self._index.masks(paths), self._index.property_values(paths, [name])
        return frozenset(path for path, value in values.items() if blanked(value, secrets) != value)

    def related(self, path: str, each: int) -> dict[Tie, NotePage]:
        related = self._index.related(self.serve([path])[0], self._visible, every=True)
        groups: dict[Tie, list[NoteSummary]] = {}
        for tie in related:
            groups.setdefault(tie.how, []).append(tie.note)
        self.serve(note.path for group in groups.values() for note in group[:each])
        return {how: NotePage(tuple(group[:each]), len(group)) for how, group in groups.items()}

    def in_use(
        self, kind: Literal["folders", "tags", "properties"], limit: int, wanted: Callable[[str], bool] = bool
    ) -> dict[str, int]:
        """Names in public notes, with their counts if known. Each is served with one note that has it."""
        counts = (
            dict.fromkeys(self._index.property_names(self._public), 0)
            if kind == "properties"
            else {"folders": self._index.folders, "tags": self._index.tags}[kind](self._public)
        )
        names = list(islice(filter(wanted, counts), limit))
        carriers, key = self._index.carriers(self._public), label_value if kind == "tags" else fold
        self.serve(filter(None, (carriers.get((kind, key(name))) for name in names)))
        return {name: counts[name] for name in names}

    def folders_named(self, is_meant: Callable[[str], bool]) -> list[str]:
        """Unlike `in_use`, it serves no note: `is_meant` tests for a name that the reader gave."""
        return list(filter(is_meant, self._index.folders(self._visible)))

    def usual_spelling(self, tag: str) -> str:
        return self._index.tag_spellings(self._public).get(folded(tag), tag)

    def languages(self) -> list[str]:
        return self._index.languages()

    # The whole folder.

    def grep(self, pattern: str, regex: bool, filters: Filters) -> Matches:
        found = grep(self._index.copy(filters, self._reader.remote), pattern, regex)
        self._serve_many({match.path for match in found.matches})
        return found

    def go_through(self, filters: Filters, ask: Callable[[Copy], T]) -> T:
        """A local reader's result counts as private if a remote one would have got another."""

        def outcome(remote: bool) -> tuple[T] | FootnoteError:
            try:
                return (ask(self._index.copy(filters, remote)),)
            except FootnoteError as error:  # Its message may quote a value.
                return error

        self.served.marks.add(self._standing.whole_folder)
        own = outcome(self._reader.remote)
        if not self._reader.remote and repr(own) != repr(outcome(remote=True)):
            self.served.marks.add(WAS_PRIVATE)
        if isinstance(own, FootnoteError):
            raise own
        return own[0]

    def entries(self, places: Iterable[Place]) -> list[tuple[Place, Entry] | None]:
        """For citing each place: with its page, and its note. None for one that has gone since."""
        copy = self._index.copy(Filters(), self._reader.remote)
        found = [copy.place(place.path, place.line or 1) for place in places]
        self.serve(place.path for place in found if place)
        return [place and (place, copy.entries[place.path]) for place in found]

    # What was drawn from notes earlier.

    def admit(self, marks: Iterable[str] = (), paths: Iterable[str] = ()) -> bool:
        """Serves text that drew on these, if the reader may see it."""
        marks = {*marks, *self._user_data.marks(paths)}
        if admitted := not self._hides(list(marks)):
            self.served.marks.update(marks)
        return admitted

    def in_view(self) -> tuple[str, ...]:
        """The marks for whatever the model writes now."""
        return self._standing.recorded(self.exposure.seen.marks)

    def has_seen(self, path: str) -> bool:
        return path in paths_of(self.exposure.seen.marks)

    # Facts and earlier chat.

    def recall(
        self, query: str, count: int, since: date | None, until: date | None
    ) -> tuple[list[Recalled], bool]:
        """The turns, and whether there are more."""
        found = self._user_data.recall.search(
            query,
            count + 1,
            since=since,
            until=until,
            conversation=None if self._user_data.facts.enabled else self._reader.conversation,
            hidden=self._hides,
            keyword_only=self._keyword_only,
        )
        self.served.marks.update(mark for turn in found[:count] for mark in turn.notes)
        return found[:count], len(found) > count

    def facts_for(self, question: str, room: int, known: Iterable[str] = ()) -> list[Fact]:
        """What rides with a question, other than the `known` texts."""
        facts, skipped = self._user_data.facts, set(known)
        offered = facts.offered(question, self._hides, room) if facts.enabled else []
        return self._serve_facts(fact for fact in offered if fact.text not in skipped)

    def fact(self, number: int) -> Fact | None:
        found = (
            fact for fact in self._user_data.facts.all() if fact.id == number and not self._hides(fact.notes)
        )
        return next(iter(self._serve_facts(found)), None)

    def similar_facts(self, text: str) -> list[Fact]:
        return self._serve_facts(self._user_data.facts.similar(text, self._hides, self._keyword_only))

    def remember(self, text: str, confirmed: bool, replaces: int | None) -> Fact:
        """What is all in the user's own words owes nothing to a note."""
        marks = () if self.exposure.share_typed(without_subject(text)) == 1 else self.in_view()
        self._before_storing()
        return self._user_data.facts.add(text, self._reader.conversation, marks, confirmed, replaces)

    # Edits.

    @property
    def drafting(self) -> Drafting:
        return Drafting(
            self, self._reader, self._standing, self._seen_secrets, self._written, self._before_storing
        )

    def may_know(self, path: str) -> bool:
        """Also of a note that does not exist yet."""
        if not self._reader.remote:
            return True
        is_private = self._standing.private.includes(path)
        return not (is_private or (not is_markdown(path) and path in self._private_attachments))

    @cached_property
    def _private_attachments(self) -> set[str]:
        return {file.path for file in {*self._index.unread()} - {*self._index.unread(self._public)}}

    def tell_of(self, paths: Iterable[str]) -> None:
        """A result names these, or counts them."""
        self._serve_many(self._index.paths().intersection(paths))

    @property
    def _keyword_only(self) -> bool:
        """A model's query could repeat private text to an embedding service."""
        return self._reader.embeds_remotely and self.exposure.holds_private

    def _within(self, filters: Filters) -> Filters:
        return filters.seen_as(self._visible)

    def _if_visible(self, path: str | None) -> str | None:
        return None if path in self._visible.hidden else path

    def _hides(self, marks: Sequence[str]) -> bool:
        return self._reader.remote and self._standing.covers(marks)

    def serve(self, paths: Iterable[str]) -> list[str]:
        served = list(paths)
        # Another thread or process may have read the folder since the filters were made.
        self._check(self._reader.remote and not self._index.private().others.hidden.isdisjoint(served))
        self.served.marks.update(self._user_data.marks(served))
        return served

    def _serve_many(self, paths: Set[str]) -> None:
        if len(paths) <= _MOST_MARKS:
            self.serve(paths)
        else:
            self.served.marks.add(self._standing.whole_folder)
            self.served.marks.update([] if self._public.hidden.isdisjoint(paths) else [WAS_PRIVATE])

    def _serve_facts(self, facts: Iterable[Fact]) -> list[Fact]:
        served = list(facts)
        self.served.marks.update(mark for fact in served for mark in fact.notes)
        self.served.memories.extend(fact.text for fact in served)
        return served

    def _check(self, is_private: bool) -> None:
        if is_private and self._reader.remote:
            raise TurnedPrivate
