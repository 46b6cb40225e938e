"""Why a note ranks where it does, or is missing."""

import os
import sqlite3
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal

from assistant.locales import t
from assistant.search import catalog
from assistant.search.filters import Filters
from assistant.search.indexing.store import IndexFile
from assistant.search.ranking.candidates import Candidate
from assistant.search.ranking.forgiving import Blanker
from assistant.search.ranking.query import Query
from assistant.search.ranking.rank import DEPTH, WEIGHTS, find
from assistant.search.unread import LeftOut
from assistant.text.lines import storable
from assistant.text.terms import is_unspaced, terms_of
from assistant.vault.links import LinkResolver, files_in
from assistant.vault.walk import why_left_out

if TYPE_CHECKING:
    from assistant.search.vectors.embedder import Embedder

_DEEP = 500


@dataclass(frozen=True)
class Explanation:
    path: str
    verdict: Literal["missing", "ignored", "unreadable", "filtered", "unmatched", "ranked"]
    # Sentences for the user.
    reasons: tuple[str, ...]
    # Among notes, each counted by its best passage.
    rank: int | None = None
    # What each signal adds to its best passage's score.
    signals: dict[str, float] = field(default_factory=dict)
    # The kinds of file that no search can find anything in.
    left_out: tuple[LeftOut, ...] = ()


def explain(
    root: Path,
    file: IndexFile,
    embedder: "Embedder | None",
    query: str,
    name: str,
    filters: Filters,
    screen: Blanker | None,
) -> Explanation:
    name = name.replace("\\", "/").removeprefix(f"{root.as_posix()}/").removeprefix("./")
    with file.database().read() as db:
        on_disk = os.path.lexists(root / name)
        matches = [name] if on_disk and not os.path.isdir(root / name) else []  # noqa: PTH112
        matches = (
            matches or file.memo(db, catalog.link_resolver).find(name) or _outside_the_index(root, db, name)
        )
        if matches and not (matches := [match for match in matches if match not in filters.hidden]):
            return Explanation(name, "filtered", (t("explain.private"),))
        path = matches[0] if len(matches) == 1 else name
        note = catalog.note_id(db, path)
        skipped = db.execute("SELECT reason FROM skipped WHERE path = ?", (path,)).fetchone()
        if skipped and note is None:
            return Explanation(path, "unreadable", (t("explain.unreadable", reason=skipped[0]),))
        if len(matches) > 1:
            return Explanation(path, "missing", (t("explain.ambiguous", paths="; ".join(matches[:10])),))
        if note is None:
            reason = why_left_out(root, path) or t("search.behind")
            return Explanation(
                path, "ignored" if on_disk or matches else "missing", (t("explain.left_out", reason=reason),)
            )
        if refusals := _refusing_filters(db, path, filters):
            return Explanation(path, "filtered", refusals)
        keys = [row[0] for row in db.execute("SELECT DISTINCT key FROM chunks WHERE note = ?", (note,))]
        waiting = len(keys) - len(embedder.vectors.load(db, keys)) if embedder else 0
    caveats = (t("explain.not_embedded", count=waiting, total=len(keys)),) if waiting else ()

    for depth in (DEPTH, _DEEP):
        ranking = find(file, embedder, query, filters, depth, screen=screen)
        best = list({c.note: c for c in reversed(ranking.candidates)}.values())
        best.sort(key=ranking.candidates.index)
        for place, candidate in enumerate(best, 1):
            if candidate.note == note:
                reasons = _ranked(ranking.query, place, candidate, best[0])
                return Explanation(path, "ranked", (*reasons, *caveats), place, _contributions(candidate))
    return Explanation(path, "unmatched", (t("explain.unmatched", depth=_DEEP), *caveats))


def _outside_the_index(root: Path, db: sqlite3.Connection, name: str) -> list[str]:
    """The files that the name may mean, among those that are ignored, unreadable or of another type."""
    # A note that iCloud has offloaded is skipped under a name that no file has.
    paths = {*files_in(root), *(path for (path,) in db.execute("SELECT path FROM skipped"))}
    # SQLite takes no name that is not valid UTF-8.
    usable = {storable(path) for path in paths}
    return LinkResolver((path, "", [PurePosixPath(path).stem]) for path in usable).find(name)


def _refusing_filters(db: sqlite3.Connection, path: str, filters: Filters) -> tuple[str, ...]:
    (note,) = catalog.list_notes(db, Filters(paths=(path,)), 1, 0).notes
    each = {
        "tags": Filters(tags=filters.tags),
        "folder": Filters(folder=filters.folder),
        "properties": Filters(properties=filters.properties),
        "date": Filters(since=filters.since, until=filters.until),
    }
    return tuple(
        t(f"explain.filtered_{name}", tags=", ".join(note.tags) or "-", date=note.date)
        for name, single in each.items()
        if not catalog.list_notes(db, replace(single, paths=(path,)), 1, 0).total
    )


def _ranked(query: Query, place: int, own: Candidate, leader: Candidate) -> list[str]:
    row, parts = own.row, _contributions(own)
    shares = ", ".join(f"{t(f'explain.signal_{name}')} {value:.2f}" for name, value in parts.items())
    reasons = [
        t("explain.ranked", rank=place, start=row["start_line"], end=row["end_line"], score=own.score),
        t("explain.made_of", parts=shares or "-"),
    ]
    typed = {terms_of(word).words: word.strip("?!.,;:\"'") for word in query.text.split()}
    lacking = [
        typed.get(term, term)
        for term in query.weights
        if term not in own.matched and not (len(term) == 1 and is_unspaced(term))
    ]
    for typed_word, found in dict.fromkeys((guess.typed, guess.found) for guess in own.guessed.values()):
        reasons.append(t("explain.other_word", typed=typed_word, found=found))
    if lacking:
        reasons.append(t("explain.lacks", words=", ".join(lacking[:12])))
    if own is not leader:
        lead = {name: value - parts.get(name, 0) for name, value in _contributions(leader).items()}
        signal = t(f"explain.signal_{max(lead, key=lead.__getitem__, default='words')}")
        reasons.append(t("explain.leader", path=leader.row["path"], score=leader.score, signal=signal))
    return reasons


def _contributions(candidate: Candidate) -> dict[str, float]:
    parts = {name: round(WEIGHTS[name] * value, 3) for name, value in candidate.signals.items()}
    return {
        name: parts[name] for name in sorted(parts, key=lambda name: -parts[name]) if parts[name] >= 0.005
    }
