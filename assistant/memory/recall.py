"""Finding what was said in earlier turns, by words, meaning and date."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache

from assistant.llm.tokens import estimate_tokens
from assistant.memory.conversations import UnknownConversation
from assistant.memory.matching import (
    Embedder,
    Meanings,
    NotesTest,
    check_query,
    coverages,
    notes_of,
    nothing,
    searchable,
)
from assistant.storage.database import Database
from assistant.text.sentences import split_sentences
from assistant.text.terms import fold

# A part is related if it holds this much of the query's words, or is this near in meaning.
_ENOUGH_WORDS = 0.3
_ENOUGH_MEANING = 0.23
_PARTS_OF_A_TURN = 2

_PART_TOKENS = 300
# What a part of one side shows of the other, so that it makes sense alone.
_GLIMPSE_TOKENS = 50
_OVERLAP_TOKENS = 40
# A word, or a few characters of a script that has no spaces.
_RUN = re.compile(r"[!-~\u00a1-\u052f]{1,100}\s?|[^!-~\u00a1-\u052f]{1,8}")


@dataclass(frozen=True)
class PastTurn:
    conversation: str
    number: int
    at: datetime
    question: str
    answer: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Recalled:
    conversation: str
    title: str
    number: int
    at: datetime
    # The part of the turn that matched.
    text: str
    notes: tuple[str, ...]

    @property
    def words(self) -> str:
        """For the user, who knows who said what."""
        return _without_speakers(self.text)


class Recall:
    def __init__(
        self,
        database: Database,
        read_turns: Callable[[str], list[PastTurn]],
        embedder: Embedder,
        private: NotesTest,
    ) -> None:
        self._database = database
        self._read_turns = read_turns
        self._meanings = Meanings(database, "recall", embedder, private)

    def search(
        self,
        query: str,
        count: int = 5,
        *,
        since: date | None = None,
        until: date | None = None,
        conversation: str | None = None,
        hidden: NotesTest = nothing,
        keyword_only: bool = False,
    ) -> list[Recalled]:
        """The best first, or the latest turns for an empty query. Days are local, and both ends count."""
        query = check_query(query)
        is_hidden = cache(lambda notes: hidden(tuple(json.loads(notes))))
        rows = [
            row
            for row in self._parts(conversation)
            if (since or date.min) <= _local_day(row) <= (until or date.max)
            and not (row["withheld"] or is_hidden(row["notes"]))
        ]
        if not query:
            return _best(rows, ("conversation", "number"), 1, count, "shown_title")
        ranked = self._ranked(query, rows, [row["terms"] for row in rows], keyword_only)
        return _best(ranked, ("conversation", "number"), _PARTS_OF_A_TURN, count, "shown_title")

    def conversations(self, query: str, limit: int = 20) -> list[Recalled]:
        """The best match of each conversation, title included. It is for the user, so nothing is hidden.

        Any part of a word will do. Only if no turn has all that was typed are near matches looked for.
        """
        query, rows = check_query(query), self._parts(None)
        pieces = fold(query).split()
        texts = (fold(f"{row['title']} {_without_speakers(row['text'])}") for row in rows)
        found = [row for row, text in zip(rows, texts, strict=True) if all(piece in text for piece in pieces)]
        if not found:
            title_terms = cache(searchable)
            terms = [row["terms"] + title_terms(row["title"]) for row in rows]
            found = self._ranked(query, rows, terms, keyword_only=False)
        return _best(found, ("conversation",), 1, limit, "title")

    def _ranked(
        self, query: str, rows: list[sqlite3.Row], terms: list[str], keyword_only: bool
    ) -> list[sqlite3.Row]:
        words = dict(zip((row["id"] for row in rows), coverages(query, terms), strict=True))
        likeliest = sorted(
            (row for row in rows if not row["withheld"]), key=lambda row: words[row["id"]] < _ENOUGH_WORDS
        )
        near = {} if keyword_only else self._meanings.nearness(query, likeliest)
        related = [
            row
            for row in rows
            if words[row["id"]] >= _ENOUGH_WORDS or near.get(row["id"], 0) >= _ENOUGH_MEANING
        ]
        # A part with no vector, such as a private one, must not lose to every part that has one.
        return sorted(related, key=lambda row: -words[row["id"]] - near.get(row["id"], words[row["id"]] / 2))

    def _parts(self, conversation: str | None) -> list[sqlite3.Row]:
        """The newest turn first."""
        self._catch_up()
        withheld = "EXISTS (SELECT 1 FROM withheld_turns WHERE conversation = c.id AND number {})"
        first = "<= (SELECT min(number) FROM recall AS own WHERE own.conversation = c.id)"
        with self._database.read() as db:
            rows = db.execute(
                # A title is made of the first question that has not been replaced.
                f"SELECT recall.*, title, iif({withheld.format(first)}, '…', title) AS shown_title,"
                f" {withheld.format('= recall.number')} AS withheld"
                " FROM recall JOIN conversations AS c ON c.id = conversation"
                " WHERE conversation = coalesce(?, conversation)",
                (conversation,),
            ).fetchall()
        return sorted(rows, key=lambda row: (row["at"], row["number"], -row["place"]), reverse=True)

    def _catch_up(self) -> None:
        with self._database.read() as db:
            changed = db.execute(
                "SELECT id, (SELECT coalesce(max(id), 0) FROM events WHERE conversation = c.id) AS latest"
                " FROM conversations AS c LEFT JOIN recall_progress AS p ON p.conversation = c.id"
                " WHERE last_event IS NOT latest"
            ).fetchall()
        for conversation, latest in changed:
            try:
                turns = self._read_turns(conversation)
            except UnknownConversation:  # Deleted in the meantime.
                continue
            with self._database.write() as db:
                if db.execute("SELECT 1 FROM conversations WHERE id = ?", (conversation,)).fetchone():
                    _store(db, conversation, turns)
                    _mark_read(db, conversation, latest)


def split_turn(question: str, answer: str) -> list[tuple[str, str]]:
    """Each part's text, and the share of it that no glimpse repeats. The first holds the answer's start."""
    question, answer = question.strip(), answer.strip()
    if estimate_tokens(question + answer) <= _PART_TOKENS:
        return [(_exchange(question, answer), f"{question}\n{answer}")]
    asked, answered = _glimpse(question), _glimpse(answer)
    parts = []
    if answered != answer:
        parts += [(_exchange(asked, piece), piece) for piece in _pieces(answer)]
        parts[0] = (parts[0][0], f"{asked}\n{parts[0][1]}")
    if asked != question:
        parts += [(_exchange(piece, answered), piece) for piece in _pieces(question)]
        if answered == answer:
            parts[0] = (parts[0][0], f"{parts[0][1]}\n{answer}")
    return parts


def _store(db: sqlite3.Connection, conversation: str, turns: list[PastTurn]) -> None:
    """A finished turn's text never changes, so those already stored keep their parts and vectors."""
    known = dict(
        db.execute("SELECT number, notes FROM recall WHERE conversation = ?", (conversation,)).fetchall()
    )
    replaced = [(conversation, number) for number in known.keys() - {turn.number for turn in turns}]
    db.executemany("DELETE FROM recall WHERE conversation = ? AND number = ?", replaced)
    for turn in turns:
        notes, at = json.dumps(turn.notes), turn.at.astimezone(UTC).isoformat(timespec="microseconds")
        if known.get(turn.number) == notes:
            continue
        db.execute("DELETE FROM recall WHERE conversation = ? AND number = ?", (conversation, turn.number))
        db.executemany(
            "INSERT INTO recall VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            [
                (conversation, turn.number, place, at, notes, text, searchable(own))
                for place, (text, own) in enumerate(split_turn(turn.question, turn.answer))
            ],
        )


def _mark_read(db: sqlite3.Connection, conversation: str, latest: int) -> None:
    """Not while a turn is open: if its process dies, it ends with no further event."""
    last = db.execute(
        "SELECT kind FROM events WHERE conversation = ? AND id <= ? AND kind IN ('TurnStarted', 'TurnEnded')"
        " ORDER BY id DESC LIMIT 1",
        (conversation, latest),
    ).fetchone()
    if last is None or last["kind"] == "TurnEnded":
        db.execute("INSERT OR REPLACE INTO recall_progress VALUES (?, ?)", (conversation, latest))


def _best(
    rows: Iterable[sqlite3.Row], group: tuple[str, ...], each: int, count: int, title: str
) -> list[Recalled]:
    """The first `count`, with at most `each` that agree in the columns of `group`."""
    taken: list[tuple[object, ...]] = []
    found: list[Recalled] = []
    for row in rows:
        if len(found) >= count:
            break
        if taken.count(key := tuple(row[column] for column in group)) < each:
            taken.append(key)
            at = datetime.fromisoformat(row["at"])
            found.append(
                Recalled(row["conversation"], row[title], row["number"], at, row["text"], notes_of(row))
            )
    return found


def _local_day(row: sqlite3.Row) -> date:
    return datetime.fromisoformat(row["at"]).astimezone().date()


def _without_speakers(exchange: str) -> str:
    return exchange.removeprefix("User: ").replace("\nAssistant:", " ·", 1)


def _exchange(question: str, answer: str) -> str:
    return f"User: {question}\nAssistant: {answer}".rstrip()


def _glimpse(text: str) -> str:
    return text if estimate_tokens(text) <= _GLIMPSE_TOKENS else next(_pieces(text, _GLIMPSE_TOKENS))


def _pieces(text: str, room: int = _PART_TOKENS - _GLIMPSE_TOKENS) -> Iterator[str]:
    """An ellipsis marks each cut. A piece repeats the end of the one before, so no detail is cut in two."""
    held: list[tuple[str, int]] = []
    used, opening = 0, ""
    for unit in _units(text, room // 3):
        size = estimate_tokens(unit)
        if held and used + size > room:
            yield opening + "".join(words for words, _ in held).strip() + " …"
            opening = "… "
            while used > _OVERLAP_TOKENS:
                used -= held.pop(0)[1]
        held.append((unit, size))
        used += size
    yield opening + "".join(words for words, _ in held).strip()


def _units(text: str, room: int) -> Iterator[str]:
    for sentence in split_sentences(text):
        if estimate_tokens(sentence) <= room:
            yield sentence
        else:
            yield from _RUN.findall(sentence)
