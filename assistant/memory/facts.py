"""Lasting facts about the user."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from assistant.errors import SettingsError
from assistant.llm.tokens import estimate_tokens
from assistant.locales import t
from assistant.memory.forgetting import TakenBack, withhold_turns
from assistant.memory.matching import (
    Embedder,
    Meanings,
    NotesTest,
    coverages,
    notes_of,
    nothing,
    searchable,
    without_subject,
)
from assistant.search.ranking.query import MAX_QUERY_LENGTH
from assistant.storage.database import Database, timestamp
from assistant.text.lines import storable

MAX_FACT_LENGTH = 500
# While facts cost little, all are offered: no measure of likeness sees every way in which one can matter.
_FEW_TOKENS = 1000
# For a fact's number and date.
_LABEL_TOKENS = 12
# The share of the words held, plus the nearness in meaning. A fact missed costs more than one too many.
_RELEVANT = 0.05
_MOST_RELEVANT = 8
_SIMILAR = 0.25
_MOST_SIMILAR = 3


class UnknownFact(SettingsError):
    def __init__(self, fact: int) -> None:
        super().__init__(t("facts.unknown", id=fact))


@dataclass(frozen=True)
class Fact:
    id: int
    text: str
    at: datetime
    # None if the user typed it, or its conversation was deleted.
    conversation: str | None
    notes: tuple[str, ...]
    # False while it is only what the model drew from a note or a page.
    confirmed: bool
    # The fact that confirming this one removes.
    replaces: int | None = None


class Facts:
    def __init__(
        self, database: Database, embedder: Embedder, private: NotesTest, without_keys: Callable[[str], str]
    ) -> None:
        self._without_keys = without_keys
        self._database = database
        self._meanings = Meanings(database, "facts", embedder, private)

    @property
    def enabled(self) -> bool:
        with self._database.read() as db:
            row = db.execute("SELECT is_on FROM switches WHERE name = 'memory'").fetchone()
        return row is None or bool(row["is_on"])

    def set_enabled(self, enabled: bool) -> None:
        with self._database.write() as db:
            db.execute("INSERT OR REPLACE INTO switches VALUES ('memory', ?)", (enabled,))
            if enabled:
                db.execute("DELETE FROM withheld_turns WHERE cause = 'paused'")
            else:
                withhold_turns(db, _every_fact(db), "paused")

    def add(
        self,
        text: str,
        conversation: str | None = None,
        notes: Sequence[str] = (),
        confirmed: bool = True,
        replaces: int | None = None,
    ) -> Fact:
        """The same text twice is one fact. An unconfirmed one changes nothing that is already there."""
        text = _checked(self._without_keys(text))
        with self._database.write() as db:
            if replaces is not None:
                _get(db, replaces)
            if (same := _same(db, text)) is None:
                (fact,) = db.execute(
                    "INSERT INTO facts VALUES"
                    " (NULL, ?, ?, (SELECT id FROM conversations WHERE id = ?), ?, 0, ?) RETURNING id",
                    (text, timestamp(), conversation, json.dumps(list(notes)), replaces),
                ).fetchone()
            elif confirmed:
                fact = same.id
                # Said again with no note behind it, it no longer depends on the notes it first came from.
                db.execute(
                    "UPDATE facts SET at = ?, notes = ?, replaces = nullif(?, id),"
                    " conversation = (SELECT id FROM conversations WHERE id = ?) WHERE id = ?",
                    (timestamp(), json.dumps(same.notes if notes else ()), replaces, conversation, fact),
                )
            else:
                return same
            return _confirm(db, fact) if confirmed else _get(db, fact)

    def all(self) -> list[Fact]:
        """In the order they were added."""
        with self._database.read() as db:
            return [_fact(row) for row in db.execute("SELECT * FROM facts ORDER BY id")]

    def get(self, fact: int) -> Fact:
        with self._database.read() as db:
            return _get(db, fact)

    def correct(self, fact: int, text: str) -> Fact:
        """It keeps its notes, since the new wording may still give them away."""
        text = _checked(self._without_keys(text))
        with self._database.write() as db:
            old = _get(db, fact)
            if (same := _same(db, text)) and same.id != fact:
                raise SettingsError(t("facts.same", id=fact, other=same.id))
            db.execute("UPDATE facts SET text = ?, at = ? WHERE id = ?", (text, timestamp(), fact))
            if _key(text) != _key(old.text):
                withhold_turns(db, [TakenBack(fact, old.text, text)], "forgotten")
            db.execute("DELETE FROM facts_vectors WHERE record = ?", (fact,))
        self._database.erase_log()
        return self.get(fact)

    def confirm(self, fact: int) -> Fact:
        with self._database.write() as db:
            return _confirm(db, fact)

    def forget(self, fact: int) -> None:
        with self._database.write() as db:
            withhold_turns(db, [TakenBack(fact, _get(db, fact).text)], "forgotten")
            db.execute("DELETE FROM facts WHERE id = ?", (fact,))
        self._database.erase_log()

    def forget_all(self) -> int:
        """Returns how many there were."""
        with self._database.write() as db:
            withhold_turns(db, _every_fact(db), "forgotten")
            count = db.execute("DELETE FROM facts").rowcount
        self._database.erase_log()
        return count

    def offered(self, query: str, hidden: NotesTest = nothing, room: int = _FEW_TOKENS) -> list[Fact]:
        """What rides with a question: all confirmed facts if they are few and short, else the relevant."""
        rows = self._confirmed(hidden)
        size = sum(estimate_tokens(row["text"]) + _LABEL_TOKENS for row in rows)
        if len(rows) > _MOST_RELEVANT and size > min(room, _FEW_TOKENS):
            return self.relevant(query, hidden)
        return [fact for _, fact in self._scored(query, rows, keyword_only=True)]

    def relevant(self, query: str, hidden: NotesTest = nothing) -> list[Fact]:
        """Confirmed facts that are related to a question, the likeliest first."""
        scored = self._scored(query, self._confirmed(hidden), keyword_only=False)
        return [fact for score, fact in scored if score >= _RELEVANT][:_MOST_RELEVANT]

    def similar(self, text: str, hidden: NotesTest = nothing, keyword_only: bool = False) -> list[Fact]:
        """The confirmed facts that `text` may outdate, other than itself."""
        rows = [row for row in self._confirmed(hidden) if _key(row["text"]) != _key(text)]
        scored = self._scored(without_subject(text), rows, keyword_only)
        return [fact for score, fact in scored if score >= _SIMILAR][:_MOST_SIMILAR]

    def _confirmed(self, hidden: NotesTest) -> list[sqlite3.Row]:
        with self._database.read() as db:
            rows = db.execute("SELECT * FROM facts WHERE confirmed ORDER BY at DESC").fetchall()
        return [row for row in rows if not hidden(notes_of(row))]

    def _scored(self, query: str, rows: list[sqlite3.Row], keyword_only: bool) -> list[tuple[float, Fact]]:
        query = query.strip()[:MAX_QUERY_LENGTH]
        near = {} if keyword_only or not query else self._meanings.nearness(query, rows)
        words = coverages(query, [searchable(row["text"]) for row in rows])
        scored = [
            (share + max(near.get(row["id"], 0), 0), _fact(row))
            for row, share in zip(rows, words, strict=True)
        ]
        return sorted(scored, key=lambda pair: -pair[0])


def _checked(text: str) -> str:
    text = " ".join(storable(text).replace("\0", "").split())
    if not 0 < len(text) <= MAX_FACT_LENGTH:
        raise SettingsError(t("facts.bad_length", limit=MAX_FACT_LENGTH, length=len(text)))
    return text


def _key(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(".。!！")


def _same(db: sqlite3.Connection, text: str) -> Fact | None:
    key = _key(text)
    return next(
        (_fact(row) for row in db.execute("SELECT * FROM facts").fetchall() if _key(row["text"]) == key), None
    )


def _get(db: sqlite3.Connection, fact: int) -> Fact:
    # As text, because a number past 64 bits can't be bound.
    if (row := db.execute("SELECT * FROM facts WHERE id = ?", (str(fact),)).fetchone()) is None:
        raise UnknownFact(fact)
    return _fact(row)


def _confirm(db: sqlite3.Connection, fact: int) -> Fact:
    if (new := _get(db, fact)).replaces is not None:
        old = TakenBack(new.replaces, _get(db, new.replaces).text, new.text)
        withhold_turns(db, [old], "forgotten", spare=new.conversation)
        db.execute("DELETE FROM facts WHERE id = ?", (new.replaces,))
    db.execute("UPDATE facts SET confirmed = 1 WHERE id = ?", (fact,))
    return _get(db, fact)


def _every_fact(db: sqlite3.Connection) -> list[TakenBack]:
    return [TakenBack(*row) for row in db.execute("SELECT id, text FROM facts")]


def _fact(row: sqlite3.Row) -> Fact:
    at, confirmed = datetime.fromisoformat(row["at"]), bool(row["confirmed"])
    return Fact(row["id"], row["text"], at, row["conversation"], notes_of(row), confirmed, row["replaces"])
