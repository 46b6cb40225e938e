"""One search: gather passages by keywords, meaning, names and links, then score them all the same way."""

import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.search import catalog
from assistant.search.filters import Filters
from assistant.search.indexing.store import IndexFile
from assistant.search.ranking import candidates
from assistant.search.ranking.candidates import Candidate
from assistant.search.ranking.forgiving import Blanker, forgiven
from assistant.search.ranking.query import Query, parse_query
from assistant.search.ranking.second_look import Reranker
from assistant.search.ranking.signals import has_words, is_relevant, read_words
from assistant.search.results import Hit, SearchResult, other_words
from assistant.search.vectors.errors import for_the_log
from assistant.vault.formats import Sheet
from assistant.vault.markdown.inline import prose, without_bookkeeping
from assistant.vault.names import is_markdown, is_picture

if TYPE_CHECKING:
    from assistant.search.ranking.meaning import Meaning
    from assistant.search.vectors.embedder import Embedder

# A score is the weighted sum of these signals, most from 0 to 1. docs/search.md says what they mean.
WEIGHTS = {
    "words": 0.15,
    "note": 1.5,
    "nearby": 0.3,
    "order": 0.6,
    "phrase": 8.0,
    "named": 1.8,
    "date": 3.0,
    "meaning": 3.0,
    "similar_words": 0.8,
    "translated": 2.5,
    "linked": 2.0,
    "second_look": 0.3,
}
# Candidates taken from each source before they are scored together.
DEPTH = 60
# Links are followed from this many of the best passages.
_SEEDS = 2
# A passage that points to more notes than this is a list, and says less about each.
_FEW_LINKS = 4
_CHUNKS_PER_NEIGHBOUR = 3
_MOST_NEIGHBOURS = 20
# This many of the best are compared with the query word by word, and this many are read by the cross-encoder.
_COMPARED, _READ_AGAIN = 40, 15
_LENT = 0.6
# Each further chunk of a note counts for less, so that one long note doesn't fill the results.
_REPEAT = 0.85
_BY_MODEL = 0.7

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ranking:
    query: Query
    candidates: list[Candidate]
    meaning: "Meaning | None"
    notices: tuple[str, ...]
    started: float
    # Why a second look that was asked for was not taken.
    no_second_look: str | None

    def result(self, count: int, notices: tuple[str, ...]) -> SearchResult:
        hits = tuple(_hit(self.query, candidate) for candidate in self.candidates[:count])
        also = (
            t("search.also_searched", typed=typed, others=t("search.comma").join(others))
            for typed, others in other_words(hits).items()
        )
        return SearchResult(
            query=self.query.text,
            hits=hits,
            relevant=is_relevant(self.query, self.candidates, self.meaning.floor if self.meaning else None),
            ms=(time.perf_counter() - self.started) * 1000,
            notices=(*self.notices, *notices, *also),
            is_limited=bool(self.notices or notices),
            no_second_look=self.no_second_look,
        )


def query_of(file: IndexFile, text: str, filters: Filters, screen: Blanker | None = None) -> Query:
    with file.database().read() as db:
        query = parse_query(db, text, file.memo(db, catalog.totals)[1], file.memo(db, catalog.main_languages))
        return forgiven(file, db, query, filters, screen or (lambda _, text: text))


def find(
    file: IndexFile,
    embedder: "Embedder | None",
    text: str,
    filters: Filters,
    depth: int,
    reranker: Reranker | None = None,
    screen: Blanker | None = None,
) -> Ranking:
    started = time.perf_counter()
    query = query_of(file, text, filters, screen)
    notices = []

    def understand() -> "Meaning | None":
        if embedder and embedder.encoder:
            from assistant.search.ranking.meaning import Meaning  # Keywords alone need no numpy.

            try:
                return Meaning(embedder, query.subject, depth, filters)
            except FootnoteError as error:
                _log.warning("A search went by keywords alone: %s", for_the_log(error))
                notices.append(t("search.keyword_only", why=error))
        return None

    # The model and the keyword index both work outside Python's global lock, so they run side by side.
    with ThreadPoolExecutor(1) as threads, file.database().read() as db:
        meaning = threads.submit(understand)
        pool = _Pool(db, query, filters, meaning, depth)
        pool.follow_links()
        pool.follow_files()
        pool.compare_words()
    why_not = reranker.why_not(query) if reranker else None
    if reranker and why_not is None:
        pool.look_again(reranker)
    return Ranking(query, pool.ranked(), meaning.result(), tuple(notices), started, why_not)


class _Pool:
    """The candidates of one search. Making it gathers and scores the first of them."""

    def __init__(
        self,
        db: sqlite3.Connection,
        query: Query,
        filters: Filters,
        pending: "Future[Meaning | None]",
        depth: int,
    ) -> None:
        self._db, self._query, self._filters = db, query, filters
        self._all: dict[int, Candidate] = {}
        self._notes = candidates.best_notes(db, query, filters, 2 * depth)
        self._named = {
            note: query.coverage({term for term in query.weights if _spells(name, term)})
            for name, notes in candidates.named_in(db, query.words).items()
            for note in notes
        }
        ids = candidates.best_chunks(db, query, filters, depth)
        ids += candidates.first_chunks(db, sorted(self._named, key=self._named.__getitem__)[-depth:], 2)
        if query.when:
            ids += candidates.chunks_of_the_time(
                db, query, replace(filters, date_patterns=query.when.patterns), depth
            )
        found = candidates.load(db, filters, "id", ids)
        self._meaning = meaning = pending.result()
        if meaning:
            found += candidates.load(db, filters, "key", meaning.nearest)
        self._length = 1 + sum(c.row["words"].count(" ") for c in found) / max(len(found), 1)
        self._add(found)

        # Scales are fixed by this first gathering, so later arrivals don't move the others.
        cosines = [c.cosine for c in self._all.values() if c.cosine is not None]
        self._cosines = (min(cosines, default=0), max(cosines, default=0))
        self._top_words = max((c.bm25 for c in self._all.values()), default=0) or 1
        self._top_note = max(self._notes.values(), default=0) or 1
        self._score(self._all.values())

    def best(self) -> list[Candidate]:
        return sorted(self._all.values(), key=lambda c: (-c.score, c.row["path"], c.row["id"]))

    def follow_links(self) -> None:
        """The second half of an answer is often in a note that the first half points to."""
        seeds = [seed for seed in self.best()[:_SEEDS] if seed.score]
        ties: dict[int, list[tuple[Candidate, float]]] = {}
        for seed in seeds:
            outward = candidates.pointed_to(self._db, seed.note, seed.row["words"], seed.row["text"])
            strength = (seed.score / seeds[0].score) ** 4 * min(_FEW_LINKS / max(len(outward), 1), 1) ** 0.5
            for note in outward[:_MOST_NEIGHBOURS]:
                ties.setdefault(note, []).append((seed, strength))
        for note in candidates.referring_to(self._db, seeds[0].note)[:_MOST_NEIGHBOURS] if seeds else ():
            ties.setdefault(note, []).append((seeds[0], 0))
        ids = set(candidates.first_chunks(self._db, ties, _CHUNKS_PER_NEIGHBOUR)) - self._all.keys()
        self._add(candidates.load(self._db, self._filters, "id", ids))

        coverage = self._query.coverage
        linked = [c for c in self._all.values() if c.note in ties]
        for c in linked:
            # How much of the query the two hold together, and how much of that this one brings.
            tie = max(
                strength * coverage(c.matched | seed.matched)
                + (coverage(c.matched - seed.matched) if seed is seeds[0] else 0)
                for seed, strength in ties[c.note]
            )
            # A link brings a note up behind the best one, and never past it.
            c.signals["linked"] = min(tie, 0.9 * (seeds[0].score - c.score) / WEIGHTS["linked"])
        self._score(linked)

    def follow_files(self) -> None:
        """A picture means little without the note that shows it, which then comes right behind it."""
        for file in self.best()[:_COMPARED]:
            if is_markdown(file.row["path"]) or not has_words(self._query, file):
                continue
            notes = candidates.showing(self._db, file.note, self._filters)
            file.shown_in, ids = tuple(notes), [*notes.values()][:_FEW_LINKS] * is_picture(file.row["path"])
            self._add(candidates.load(self._db, self._filters, "id", set(ids) - self._all.keys()))
            self._score(showing := [self._all[chunk] for chunk in ids if chunk in self._all])
            for c in showing:
                lift = max(0.9 * file.score - c.score, 0) / WEIGHTS["linked"]
                c.signals["linked"] = c.signals.get("linked", 0) + lift
            self._score(showing)

    def compare_words(self) -> None:
        if self._meaning and (top := self.best()[:_COMPARED]):
            shares = self._meaning.similar_words(self._db, top)
            for at, candidate in enumerate(top if shares else ()):
                candidate.similar_words = shares[at]
                candidate.signals["similar_words"] = _scaled(shares[at], min(shares), max(shares))
            self._score(top)

    def look_again(self, reranker: Reranker) -> None:
        """The scores only rise, so the passages that were read stay ahead of the others."""
        logits = reranker.logits(self._query, top := self.best()[:_READ_AGAIN])
        for candidate in top if logits else ():
            # One in a language that the model can't read keeps its place among the others.
            logit = logits.get(candidate, sum(logits.values()) / len(logits))
            # The second half of an answer looks like none, so a link lends it some of the best one's score.
            logit += min(_LENT * candidate.signals.get("linked", 0), 1) * (max(logits.values()) - logit)
            candidate.signals["second_look"] = logit - min(logits.values())
        self._score(top)

    def ranked(self) -> list[Candidate]:
        _prefer_prose(self.best())
        _prefer_own(self._query, self.best())
        seen: Counter[int] = Counter()
        for candidate in self.best():
            candidate.score *= _REPEAT ** min(seen[candidate.note], 4)
            seen[candidate.note] += 1
        _prefer_exact(self.best())
        return self.best()

    def _add(self, found: list[Candidate]) -> None:
        fresh = list({c.row["id"]: c for c in found}.values())
        for candidate in fresh:
            read_words(self._query, candidate, self._length)
            self._all[candidate.row["id"]] = candidate
        if self._meaning:
            self._meaning.read_cosines(self._db, fresh)

    def _score(self, which: Iterable[Candidate]) -> None:
        for c in which:
            c.signals["words"] = words = c.bm25 / self._top_words
            c.signals["note"] = self._notes.get(c.note, 0) / self._top_note
            c.signals["named"] = self._named.get(c.note, 0)
            if self._meaning:
                # A paraphrase's best keyword match has one stray word of it, and must not outvote meaning.
                coverage = self._query.coverage(c.matched)
                c.signals["note"] *= coverage**0.5
                # Until a chunk is embedded its keywords stand in, so that a new note isn't buried.
                c.signals["meaning"] = words if c.cosine is None else _scaled(c.cosine, *self._cosines)
                if len(self._query.weights) == 1 and coverage:
                    # A model makes little of a lone name or code, so the chunks that have it come first.
                    c.signals["meaning"] = (1 + c.signals["meaning"]) / 2
                if self._meaning.multilingual and self._query.is_foreign(c.row["language"]):
                    # It can't share the query's words, so meaning makes up for the part that it lacks.
                    likeness = c.signals["meaning"] + c.signals.get("similar_words", c.signals["meaning"] / 2)
                    c.signals["translated"] = likeness / 2 * (1 - coverage)
            c.score = sum(WEIGHTS[name] * value for name, value in c.signals.items())


def _prefer_prose(ranked: list[Candidate]) -> None:
    """Front matter repeats the title, and so outscores the note's text. Let the text take its place."""
    leaders: dict[int, Candidate] = {}
    for candidate in ranked[:_COMPARED]:
        leader = leaders.setdefault(candidate.note, candidate)
        bare = leader is not candidate and not prose(leader.row["text"])
        if bare and leader.matched <= candidate.matched and prose(candidate.row["text"]):
            leader.score, candidate.score = candidate.score, leader.score
            leaders[candidate.note] = candidate


def _prefer_exact(ranked: list[Candidate]) -> None:
    """A passage that owes a word to a guess stays behind all that have the same words as they were typed."""
    exact = [candidate for candidate in ranked if not candidate.guessed]
    for candidate in ranked:
        if candidate.guessed and (ahead := [c.score for c in exact if c.matched >= candidate.matched]):
            # Scaled, so that such passages keep their own order.
            candidate.score = min(
                candidate.score, 0.99 * min(ahead) * candidate.score / (ranked[0].score or 1)
            )


def _prefer_own(query: Query, ranked: list[Candidate]) -> None:
    """A saved answer repeats its question, and would outscore the notes that it was drawn from."""
    own = (c for c in ranked if not c.row["by_model"] and (has_words(query, c) or c.signals.get("linked")))
    ceiling = next((0.99 * candidate.score for candidate in own), float("inf"))
    for candidate in ranked:
        if candidate.row["by_model"]:
            candidate.score = min(_BY_MODEL * candidate.score, ceiling)


def _hit(query: Query, candidate: Candidate) -> Hit:
    row = candidate.row
    return Hit(
        **{name: row[name] for name in ("path", "title", "heading", "start_line", "end_line", "page")},
        text=without_bookkeeping(row["text"]),
        sheet=Sheet(row["sheet"], row["above"]) if row["sheet"] else None,
        found_as=tuple(dict.fromkeys((guess.typed, guess.found) for guess in candidate.guessed.values())),
        shown_in=candidate.shown_in,
        score=round(candidate.score, 4),
        date=date.fromisoformat(row["date"]),
        date_from_file=bool(row["date_from_file"]),
        digest=row["digest"],
        has_words=has_words(query, candidate),
    )


def _spells(name: str, term: str) -> bool:
    """A term is one of a name's words, or a pair or compound made of several."""
    words = name.split()
    return term in words or term in map("".join, pairwise(words)) or term == "".join(words)


def _scaled(value: float, low: float, high: float) -> float:
    return max(value - low, 0) / (high - low) if high > low else 0
