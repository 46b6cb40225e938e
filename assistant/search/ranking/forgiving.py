"""What a word of the query may have meant: another form, a word that it starts or is part of, or a slip.

The index holds stems, so they only suggest a guess. It is judged by a word that the reader's notes have.
"""

import re
import sqlite3
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

import Stemmer

from assistant.search import catalog
from assistant.search.filters import Filters
from assistant.search.indexing.store import IN_LIST, IndexFile, as_list
from assistant.search.ranking.query import Guess, Query, rarity
from assistant.text.dictionary import is_english, lemma
from assistant.text.terms import FILLER, UNSPACED, fold, inner_terms, terms_of, unescaped

_WORD = re.compile(rf"(?<![^\W_{UNSPACED}])[^\W\d_{UNSPACED}]{{3,40}}(?![^\W_{UNSPACED}])")
# The index stems English and Russian already.
_INFLECTING = (
    "German",
    "French",
    "Spanish",
    "Portuguese",
    "Italian",
    "Dutch",
    "Swedish",
    "Turkish",
    "Polish",
)
# A query of so few terms is a look-up rather than a question, and a term in so few passages is rare.
_SHORT, _RARE = 3, 20
# For a query: the words that are guessed at. For each: the stems that are tried, and the passages of a stem.
_MOST_WORDS, _MOST_STEMS, _PASSAGES = 8, 12, 3
_ALPHABETS = (string.ascii_lowercase, "абвгдежзиклмнопрстуфхцчшщъыьэюя")

# From a note's path and a text of it to that text as the reader may see it.
Blanker = Callable[[str, str], str]


def forgiven(
    file: IndexFile, db: sqlite3.Connection, query: Query, filters: Filters, screen: Blanker
) -> Query:
    """With guesses for its words. One in quotes, or in a date, is taken as it is."""
    exact = {*" ".join(query.phrases).split(), *terms_of(query.when.text if query.when else "").words.split()}
    typed = {terms_of(word).words: word for word in _WORD.findall(query.subject)}
    terms = [term for term in typed if term in query.weights and term not in exact and term not in FILLER]
    terms.sort(key=lambda term: query.frequency.get(term, 0))
    notes = _Notes(file, db, filters, screen)
    guesses = dict(_in_names({term: typed[term] for term in terms}, query, notes))
    for term in terms[:_MOST_WORDS]:
        guesses = dict(_Word(typed[term], term, query, notes).guesses()) | guesses
    guesses = {form: guess for form, guess in guesses.items() if form not in query.weights}
    # A word that is in no note weighs the most. What it surely meant may be a common one.
    weights, counts = dict(query.weights), notes.counts(guesses)
    for form, guess in guesses.items():
        if guess.is_sure and guess.term not in query.frequency:
            weights[guess.term] = min(weights[guess.term], rarity(counts.get(form, 0), notes.chunks))
    return replace(query, weights=weights, guesses=guesses)


class _Notes:
    def __init__(self, file: IndexFile, db: sqlite3.Connection, filters: Filters, screen: Blanker) -> None:
        self._file, self._db, self._filters, self._screen = file, db, filters, screen
        self.chunks = file.memo(db, catalog.totals)[1]

    @property
    def stems(self) -> frozenset[str]:
        return self._file.memo(self._db, _stems)

    def counts(self, terms: Iterable[str]) -> dict[str, int]:
        sql = f"SELECT term, doc FROM chunk_vocabulary WHERE term {IN_LIST}"
        return dict(self._db.execute(sql, (as_list(terms),)).fetchall())

    def spellings(self, term: str) -> list[tuple[str, str]]:
        """Some words that have this term, each with the language of its note."""
        condition, values = self._filters.sql(of_chunks=True)
        rows = self._db.execute(
            "SELECT path, title, text, language FROM chunk_terms"
            " CROSS JOIN chunks ON chunks.id = chunk_terms.rowid"
            f" CROSS JOIN notes ON notes.id = note WHERE chunk_terms MATCH ? AND {condition} LIMIT ?",
            (f'"{term}"', *values, _PASSAGES),
        )
        found: dict[tuple[str, str], None] = {}
        for path, title, text, language in rows.fetchall():
            seen = self._screen(path, f"{text}\n{title}\n{PurePosixPath(path).stem}")
            for word in dict.fromkeys(_WORD.findall(unescaped(seen))):
                if term in inner_terms(word) if term[0] == "_" else terms_of(word).words == term:
                    found[word, language] = None
        return list(found)


def _in_names(typed: dict[str, str], query: Query, notes: _Notes) -> Iterator[tuple[str, Guess]]:
    """Such as fetchInvoiceTotals. In a question, one common word in a name is chance, and two are not."""
    forms = notes.counts(f"_{term}" for term in typed).keys()
    for form in forms:
        term, names = form[1:], [name for name, _ in notes.spellings(form)]
        meant = [name for name in names if len(query.weights) <= _SHORT or len(forms & inner_terms(name)) > 1]
        if meant or (names and term not in query.frequency):
            yield form, Guess(term, typed[term], (meant or names)[0], is_sure=bool(meant))


class _Word:
    """A guess is sure, and so may make a search `relevant`, only if what was typed is no word by itself."""

    def __init__(self, typed: str, term: str, query: Query, notes: _Notes) -> None:
        self._typed, self._term, self._word, self._notes = typed, term, fold(typed), notes
        self._language = query.language
        self._is_absent = term not in query.frequency and term not in query.forms.values()
        self._is_look_up = len(query.weights) <= _SHORT
        self._is_open = self._is_absent or (self._is_look_up and query.frequency.get(term, 0) <= _RARE)

    def guesses(self) -> Iterator[tuple[str, Guess]]:
        if not (self._is_open or self._language in _INFLECTING):
            return
        related = [
            (stem, Guess(self._term, self._typed, found, is_sure))
            for stem in self._likely_stems()
            for found, is_sure in [*self._judged(stem)][:1]
        ]
        yield from related
        if self._is_absent and len(self._word) > 4 and not any(guess.is_sure for _, guess in related):
            yield from self._slip()

    @cached_property
    def _is_real(self) -> bool:
        return is_english(self._typed.lower())

    @cached_property
    def _roots(self) -> dict[str, str]:
        languages = _INFLECTING if self._is_open else [self._language]
        roots = {language: _root(self._typed, language) for language in languages}
        return {language: root for language, root in roots.items() if len(root) > 2}

    def _likely_stems(self) -> list[str]:
        word, term = self._word, self._term
        inner = term if self._is_open and len(word) > 3 else "\0"
        near = [stem for stem in self._notes.stems if stem.startswith(word[:3]) or inner in stem]
        likely = [
            stem
            for stem in near
            if (
                self._is_open
                and (inner in stem or stem.startswith(word) or (len(stem) > 3 and word.startswith(stem)))
            )
            or any(
                _root(stem, language) == root
                for language, root in self._roots.items()
                if stem.startswith(root[:-1])
            )
        ]
        return sorted(set(likely) - {term} - FILLER, key=lambda stem: (len(stem), stem))[:_MOST_STEMS]

    def _judged(self, stem: str) -> Iterator[tuple[str, bool]]:
        """Those of its words that may be meant, and whether that is sure."""
        for found, language in self._notes.spellings(stem):
            is_foreign = language in _INFLECTING
            forms = [name for name, root in self._roots.items() if _root(found, name) == root]
            if language in forms:
                yield found, not self._is_other_word(found, language)
            elif self._is_absent:
                for _, is_sure in self._in_place(found, is_foreign, bool(forms)):
                    yield found, is_sure and not (is_foreign and self._is_other_word(found, language))
            elif self._is_open and self._is_plainly_in(fold(found), is_foreign):
                yield found, False

    def _is_other_word(self, found: str, language: str) -> bool:
        """Küche has the stem of Kuchen. Sicherung is in Hausratversicherung, but Hausratver is no word."""
        if not (self._is_absent and (own := lemma(self._typed, language))):
            return False
        before, inside, after = found.lower().partition(own)
        rests = [rest for rest in (before.removesuffix("s"), after.removeprefix("s")) if len(rest) > 2]
        is_compound = inside and rests and all(lemma(rest.title(), language) for rest in rests)
        return not is_compound and lemma(found, language) != own

    def _is_plainly_in(self, other: str, is_foreign: bool) -> bool:
        """A word that the notes have is looked for inside others only where that is hardly chance."""
        word = self._word
        is_telling = is_foreign or len(word) > 7 or (other.startswith(word) and len(word) > 4)
        return is_telling and word in other and len(other) - len(word) > 3

    def _in_place(self, found: str, is_foreign: bool, is_form: bool) -> Iterator[tuple[str, bool]]:
        """Of a word that no note has."""
        before, inside, _ = fold(found).partition(self._term if is_foreign else self._word)
        is_start, is_part = fold(found).startswith(self._word), bool(inside) and len(before) > 2
        if not (is_start or is_part or is_form):
            return
        if not self._is_real:
            # A short note's language is often missed, so a form in any language will do.
            yield found, len(self._word) > 3 and (is_start or (is_part and len(self._word) > 5) or is_foreign)
        elif self._is_look_up and (is_start or (is_part and is_english(before))):
            yield found, False

    def _slip(self) -> Iterator[tuple[str, Guess]]:
        """The commonest word that is one slip of the hand away, or else two in a long word."""
        once = set(_slips(self._word))
        is_near = self._among_stems(once)
        if not (is_near or len(self._word) > 7) or self._is_real:
            return
        twice = (second for first in _slips(self._word, "aeiou") for second in _slips(first, "aeiou"))
        near = is_near or self._among_stems(
            s for s in set(twice) if s[0] + s[-1] == self._word[0] + self._word[-1]
        )
        counts = self._notes.counts(near)
        by_use = sorted(counts, key=lambda stem: (-counts[stem], stem))[:_MOST_STEMS]
        spelled = ((stem, *own) for stem in by_use for own in self._notes.spellings(stem))
        for stem, found, language in spelled:
            if fold(found) in near[stem] or (is_english(found.lower()) and any(map(is_english, near[stem]))):
                # A name, or a word of another language, may be right as it is.
                is_name = not (found.islower() or self._typed.islower())
                is_sure = not is_name and is_english(found.lower()) and language not in _INFLECTING
                yield stem, Guess(self._term, self._typed, found, is_sure and self._language == "English")
                return

    def _among_stems(self, words: Iterable[str]) -> dict[str, set[str]]:
        stemmer = Stemmer.Stemmer("russian" if self._word[0] in _ALPHABETS[1] else "english", 0)
        stems, near = self._notes.stems, dict[str, set[str]]()
        for word in words:
            if (stem := stemmer.stemWord(word)) in stems and stem not in FILLER:
                near.setdefault(stem, set()).add(word)
        return near


def _slips(word: str, letters: Sequence[str] = "") -> Iterator[str]:
    """With a letter dropped, swapped, doubled, added or changed. If given, only `letters` come in."""
    letters = letters or next((alphabet for alphabet in _ALPHABETS if word[0] in alphabet), "")
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield from (head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:], head + tail[:1] + tail)
        yield from (head + letter + rest for letter in letters for rest in (tail, tail[1:]))


def _root(word: str, language: str) -> str:
    # A stemmer may not be shared by threads.
    return fold(Stemmer.Stemmer(language.lower(), 0).stemWord(word.lower()))


def _stems(db: sqlite3.Connection) -> frozenset[str]:
    """Those in the Latin, Greek and Cyrillic alphabets. As one value, which is quicker than many rows."""
    sql = "SELECT group_concat(term, ' ') FROM chunk_vocabulary WHERE term >= 'a' AND term < char(0x530)"
    return frozenset(filter(str.isalpha, (db.execute(sql).fetchone()[0] or "").split()))
