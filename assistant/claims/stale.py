"""Which overviews no longer hold: a quoted line has changed or gone, or the notes say more on their topic.

It takes no model, and nothing but the notes themselves.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from assistant.claims.lines import HEADING
from assistant.claims.overview import MOST_KNOWN, Footnote, Overview, overview_in, quotable, sign, stands
from assistant.claims.standing import SHORTEST_FOLLOWED
from assistant.outbound.secrets import BLANK
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.search.tables.copy import Copy, Entry
from assistant.search.tables.results import Stale, StaleSentence, StaleSource
from assistant.text.sentences import sentences as sentences_in
from assistant.text.sentences import split_sentences
from assistant.text.terms import FILLER, is_unspaced, term_set, without_filler
from assistant.vault.context import app_of
from assistant.vault.markdown.header import parse_header
from assistant.vault.names import BY_MODEL, is_note

_ALIKE = 0.6
# Among the signs, it says that they cover every sentence on the topic.
_ALL_SENTENCES = "all"


class Stand(NamedTuple):
    """Of one quote, now."""

    path: str
    change: Literal["", "changed", "gone"]
    # The sentence that has taken its place, if one is much like it.
    now: str = ""


@dataclass(frozen=True)
class Notes:
    """The folder as one reader may see it."""

    index: NoteIndex
    remote: bool

    @property
    def copy(self) -> Copy:
        return self.index.copy(Filters(), self.remote)

    def on_topic(self, topic: str, is_private: bool) -> list[Entry]:
        """A note that a model wrote is on none. A public overview does not follow private notes."""
        copy, hidden = self.copy, () if is_private else self.index.private().reasons
        found = (copy.entries.get(path) for path in self.index.having(topic) if path not in hidden)
        return [
            entry
            for entry in found
            if entry and not (_is_by_model(entry) or copy.app.is_template(entry.path))
        ]

    def stale(self) -> list[Stale]:
        copy, app = self.copy, app_of(self.index.root)
        written = (
            (entry.path, overview_in(entry.text, app)) for entry in copy.counted if _is_by_model(entry)
        )
        found = (self.judged(path, overview) for path, overview in written if overview)
        return [stale for stale in found if stale.sources]

    def stands(self, path: str, overview: Overview, footnote: Footnote) -> Iterator[tuple[str, Stand]]:
        """Each of its quotes, and what has become of that."""
        return _Judge(self.copy, self.index, path, overview).stands(footnote)

    def judged(self, path: str, overview: Overview) -> Stale:
        """With no `sources` if it holds."""
        judge = _Judge(self.copy, self.index, path, overview)
        sentences, cited = list[StaleSentence](), set[str]()
        for sentence in overview.sentences:
            for number in filter(overview.footnotes.__contains__, sentence.numbers):
                for quote, stand in judge.stands(overview.footnotes[number]):
                    cited.add(stand.path)
                    if stand.change:
                        line = overview.text.count("\n", 0, sentence.start) + 1
                        text = sentence.text.replace("\u200b", "")
                        sentences.append(
                            StaleSentence(line, text, number, stand.path, stand.change, quote, stand.now)
                        )
        known = overview.known | {sign(part) for own in sentences for part in sentences_in(own.now)}
        is_cut = _ALL_SENTENCES not in known and len(overview.known) >= 0.95 * MOST_KNOWN
        new, added = list[str](), dict[str, list[str]]()
        for entry in self.on_topic(overview.topic, path in self.index.private().reasons):
            if is_cut and entry.modified <= overview.checked:
                continue
            if entry.path not in cited and overview.known.isdisjoint(_signs_of(entry)):
                new.append(entry.path)
            elif _ALL_SENTENCES in known and entry.modified >= overview.checked:
                said = self._said(entry, overview.topic)
                if unknown := [own for own in said if sign(own) not in known]:
                    added[entry.path] = unknown
        changes = dict.fromkeys(StaleSource(own.path, own.change) for own in sentences)
        new += (other for other in added if StaleSource(other, "changed") not in changes)
        return Stale(path, [*changes, *(StaleSource(other, "new") for other in new)], sentences, added)

    def known(self, entries: Sequence[Entry], topic: str) -> set[str]:
        """The signs by which an overview tells what is new later: of all the sentences, or of none."""
        notes = {own for entry in entries[: MOST_KNOWN // 2] for own in _signs_of(entry)}
        said = (sign(sentence) for entry in entries for sentence in self._said(entry, topic))
        whole = {*notes, *islice(said, MOST_KNOWN), _ALL_SENTENCES}
        return whole if len(whole) < MOST_KNOWN and not any(said) else notes

    def _said(self, entry: Entry, topic: str) -> Iterator[str]:
        """Its sentences that have the topic's words. The note's title may give some of them, but not all."""
        terms = term_set(without_filler(topic)) - FILLER
        wanted = {term for term in terms if len(term) > 1 or not is_unspaced(term)} or terms
        needed, lines = wanted - term_set(entry.title), entry.text.split("\n")
        body = "\n".join(line for line in lines[parse_header(lines).end :] if not HEADING.match(line))
        for line in quotable(body, self.index.masks([entry.path])):
            for sentence in sentences_in(line):
                if needed <= (own := term_set(sentence)) and wanted & own:
                    yield sentence


def _signs_of(entry: Entry) -> tuple[str, str]:
    """A note is still known once it has been either edited or moved."""
    return sign(entry.path), sign(entry.text[:2000])


class _Judge:
    def __init__(self, copy: Copy, index: NoteIndex, path: str, overview: Overview) -> None:
        self._copy, self._index, self._path, self._checked = copy, index, path, overview.checked
        self._read: dict[tuple[str, bool], list[str]] = {}

    def _lines(self, path: str, quote: str) -> list[str]:
        if (key := (path, is_masked := BLANK in quote)) not in self._read:
            secrets = self._index.masks([path]) if is_masked else frozenset()
            self._read[key] = quotable(self._copy.entries[path].text, secrets)
        return self._read[key]

    def stands(self, footnote: Footnote) -> Iterator[tuple[str, Stand]]:
        target = footnote.link.target
        home = self._copy.resolve(self._path, footnote.link)
        home = home if home in self._copy.entries else None
        gone = Stand(target if is_note(target) else f"{target}.md", "gone")
        for quote in footnote.quotes or ("",):
            if home and (not quote or stands(quote, self._lines(home, quote))):
                yield quote, Stand(home, "")
            elif home and (now := self._likeness(home, quote)):
                yield quote, Stand(home, "changed", now)
            elif other := self._holder(quote, is_any=not home):
                yield quote, Stand(other, "")
            else:
                yield quote, Stand(home, "changed") if home else gone

    def _likeness(self, path: str, quote: str) -> str:
        lines = self._lines(path, quote)
        sentences = {
            part.strip() for line in lines for part in (*split_sentences(line), line[: 2 * len(quote)])
        }
        return "".join(difflib.get_close_matches(quote, sentences, 1, _ALIKE))

    def _holder(self, quote: str, is_any: bool) -> str | None:
        """The note that the line has moved to. While its own note stands, an old copy elsewhere is none."""
        if len(quote.encode()) < SHORTEST_FOLLOWED and not is_any:
            return None
        word = max(re.findall(r"\w+", quote), key=len, default=None)
        others = (
            entry.path
            for entry in self._copy.counted
            if word
            and word in entry.text
            and (is_any or entry.modified >= self._checked)
            and not _is_by_model(entry)
        )
        return next((path for path in others if stands(quote, self._lines(path, quote))), None)


def _is_by_model(entry: Entry) -> bool:
    return f'"{BY_MODEL}"' in entry.structure
