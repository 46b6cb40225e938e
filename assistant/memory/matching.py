"""How well stored texts match a query: word for word, and in meaning."""

import json
import logging
import math
import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

import numpy as np

from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search.ranking.query import MAX_QUERY_LENGTH
from assistant.search.vectors.encoder import ActiveEncoder
from assistant.storage.database import Database
from assistant.text.languages import language_of, script_of
from assistant.text.terms import FILLER, is_unspaced, terms_of, without_filler

_MOST_TERMS = 200
# Words about the talk itself, as in "what did we say about the boiler earlier".
_CHAT_FILLER = frozenset(
    terms_of(
        "talk discuss mention say said told ask earlier ago just remember user can will not"
    ).words.split()
)
_CHAT_FILLER_RUNS = re.compile("我们|之前|以前|刚才|上次|聊过|说过|提到|讨论|关于|记得|用户|[我你]")
_CHARACTER_SHARE = 0.25
# No text has it, so it can't tell them apart. It still shows that the query is about something else.
_ABSENT_SHARE = 0.5

Embedder = Callable[[], ActiveEncoder | None]
# Asked about the notes that a record drew on.
NotesTest = Callable[[Sequence[str]], bool]

_SECONDS = 3
_BATCH = 8
_REMOTE_BATCH = 32

_log = logging.getLogger(__name__)


def searchable(text: str) -> str:
    """Its terms, each between spaces."""
    return f" {terms_of(text).all} "


def without_subject(fact: str) -> str:
    """Every fact is about "the user", which makes any two look alike."""
    return re.sub(r"(?i)\b(the )?user(['’]s)?\b|用[户戶]|使用者", " ", fact)


def check_query(query: str) -> str:
    if len(query) > MAX_QUERY_LENGTH:
        raise SettingsError(t("search.long_query", limit=MAX_QUERY_LENGTH, length=len(query)))
    return query.strip()


def coverages(query: str, texts: Sequence[str]) -> list[float]:
    """For each `searchable` text, the share of the query that it holds. Rare terms weigh more."""
    held, total = [0.0] * len(texts), 0.0
    for term in wanted_terms(query):
        spaced = f" {term} "
        holders = [at for at, text in enumerate(texts) if spaced in text]
        # As if there were more texts: among a handful, every word would look common.
        weight = math.log(1 + (len(texts) + 10) / max(len(holders), 1))
        if is_unspaced(term) and len(term) == 1:
            weight *= _CHARACTER_SHARE
        if not holders:
            # Most pairs of characters only straddle two words.
            weight *= _ABSENT_SHARE / 2 if is_unspaced(term) and len(term) == 2 else _ABSENT_SHARE
        total += weight
        for at in holders:
            held[at] += weight
    return [weight / total if total else 0 for weight in held]


def wanted_terms(query: str) -> list[str]:
    terms = terms_of(_CHAT_FILLER_RUNS.sub(" ", without_filler(query))).all.split()
    wanted = [term for term in terms if term not in FILLER and term not in _CHAT_FILLER]
    return list(dict.fromkeys(wanted or terms_of(query).all.split()))[:_MOST_TERMS]


def nothing(notes: Sequence[str]) -> bool:
    return False


def notes_of(row: sqlite3.Row) -> tuple[str, ...]:
    return tuple(json.loads(row["notes"]))


class Meanings:
    """The texts' vectors are made when first needed."""

    def __init__(
        self, database: Database, table: Literal["facts", "recall"], embedder: Embedder, private: NotesTest
    ) -> None:
        self._database = database
        self._table = table
        self._embedder = embedder
        self._private = private

    def nearness(self, query: str, rows: Sequence[sqlite3.Row]) -> dict[int, float]:
        """By id: 0 for unrelated text and 1 for the same. Rows that have no vector yet are left out.

        Missing vectors are made in the order of `rows`, for as long as the time allows.
        """
        try:
            if not rows or (active := self._embedder()) is None:
                return {}
            # To an English model, any two Chinese texts look alike.
            if not active.encoder.multilingual and script_of(language_of(query)) != "Latin":
                return {}
            vector = active.encoder.query(query)
            floor = active.floor(vector)
        except FootnoteError as error:
            _log.info("Searching memory by words alone: %s", error)
            return {}
        self._fill(active, rows, len(vector))
        wanted, found = {row["id"] for row in rows}, {}
        with self._database.read() as db:
            for record, blob in db.execute(
                f"SELECT record, vectors FROM {self._table}_vectors WHERE model = ?",
                (_model(active, len(vector)),),
            ):
                if record in wanted:
                    whole, *parts = (np.frombuffer(blob, "<f2").reshape(-1, len(vector)) @ vector).tolist()
                    cosine = (whole + max(parts, default=whole)) / 2
                    found[record] = (cosine - floor) / max(1 - floor, 0.01)
        return found

    def _fill(self, active: ActiveEncoder, rows: Sequence[sqlite3.Row], width: int) -> None:
        model, deadline = _model(active, width), time.monotonic() + _SECONDS
        with self._database.read() as db:
            stored = db.execute(f"SELECT record FROM {self._table}_vectors WHERE model = ?", (model,))
            done = {record for (record,) in stored}
        private = cache(self._private)
        missing = [r for r in rows if r["id"] not in done and not (active.remote and private(notes_of(r)))]
        size = _REMOTE_BATCH if active.remote else _BATCH
        for start in range(0, len(missing), size):
            batch = missing[start : start + size]
            try:
                matrices = active.encoder.passages([row["text"] for row in batch])
            except FootnoteError as error:
                _log.info("Some memories can be found by words alone: %s", error)
                return
            with self._database.write() as db:
                # The text may have been changed or deleted in the meantime.
                db.executemany(
                    f"INSERT OR IGNORE INTO {self._table}_vectors"
                    f" SELECT id, ?, ? FROM {self._table} WHERE id = ? AND text = ?",
                    [
                        (model, matrix.astype("<f2").tobytes(), row["id"], row["text"])
                        for row, matrix in zip(batch, matrices, strict=True)
                    ],
                )
            if time.monotonic() >= deadline:
                return


def _model(active: ActiveEncoder, width: int) -> str:
    """A server may put another model behind the same name."""
    return f"{active.key} {width}"
