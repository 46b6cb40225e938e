"""Choosing an embedding model, loading it, and embedding the passages that lack a vector."""

import sqlite3
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from assistant.config.settings import Settings
from assistant.outbound.door import Door
from assistant.search import catalog
from assistant.search.filters import Filters
from assistant.search.indexing.store import IndexFile, get_meta, set_meta
from assistant.search.private_notes import private_notes
from assistant.search.vectors.chroma import ChromaBusy
from assistant.search.vectors.encoder import Encoder, Floats, OnDownload, RemoteEncoder, passage_text
from assistant.search.vectors.model_files import model_folder
from assistant.search.vectors.store import Vectors
from assistant.storage.private_list import PrivateList
from assistant.vault.notes import file_digest
from assistant.vault.walk import why_left_out

_BATCH = 32
# Each write to Chroma makes other processes reopen it, so writes are spaced out.
_MIRROR_SECONDS = 15
_NEWEST = 2**62
_UNRELATED = (
    "The grey cover was folded twice and left on the lower shelf.",
    "Section 4 lists the remaining items in alphabetical order.",
    "Nobody answered, so they waited until it got dark.",
    "The committee met again in spring and approved a smaller budget.",
    "Most species of this genus grow on damp rocks near the coast.",
    "If the light blinks, hold the button down for five seconds.",
    "她出生在一个小镇，后来在当地的学校教书。",
    "表格的第三列暂时留空，以后再补。",
)

ENGLISH = "ibm-granite/granite-embedding-30m-english"
MULTILINGUAL = "ibm-granite/granite-embedding-107m-multilingual"
# Older and a little weaker, for a mirror that carries only the best-known models.
STAND_INS = {
    ENGLISH: "intfloat/e5-small-v2",
    MULTILINGUAL: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# A share of notes in other languages that is more than a stray quotation or a wrong guess.
_MANY = 0.05


class Embedder:
    def __init__(self, name: str, file: IndexFile, settings: Settings, private_list: PrivateList) -> None:
        self.name = name
        self.remote = settings.embedding.base_url is not None
        self.vectors = Vectors(file, f"{settings.embedding.base_url or ''} {name}", settings.chroma_url)
        self.encoder: Encoder | None = None
        self._unrelated: Floats | None = None
        self._file = file
        self._settings = settings
        self._loading = threading.Lock()
        self._turn = FileLock(file.path.parent / f"embed-{self.vectors.model}.lock")
        self._private_list = private_list

    def load(self, on_download: OnDownload | None = None) -> Encoder:
        """Downloads nothing without `on_download`, and then never waits for a download either."""
        if self.encoder is None:
            settings = self._settings
            place = (self.name, settings.cache_dir, on_download, settings.embedding.hub_url)
            folder = None if self.remote else model_folder(*place)
            with self._loading:
                self.encoder = self.encoder or _open(self.name, folder, settings)
        return self.encoder

    def floor(self, query: Floats) -> float:
        """Unrelated texts have a cosine of 0.7 in one model and 0.1 in another."""
        if (texts := self._unrelated) is None or texts.shape[1] != len(query):
            texts = self._unrelated = np.array([matrix[0] for matrix in self.load().passages(_UNRELATED)])
        # The model's usual level steadies the query's own, which a chance likeness can raise.
        usual = np.median((texts @ texts.T)[np.triu_indices(len(texts), 1)])
        return float(usual + (texts @ query).mean()) / 2

    def coverage(self) -> tuple[int, int]:
        """How many chunks can be found by meaning, of how many should be."""
        with self._file.database().read() as db:
            return self._file.memo(db, _coverage, self.vectors.model, self._eligible(db))

    def fill(self) -> Generator[int | None, None, None]:
        """Embed what is missing, the newest first, yielding how many after each step.

        Processes take turns by the batch, so no chunk is embedded twice. None means it is another's turn.
        """
        encoder = self.load()
        yield from self._mirror()
        below, newest, mirrored = _NEWEST, 0, time.monotonic()
        while True:
            try:
                with self._turn.acquire(timeout=0.1):
                    with self._file.database().read() as db:
                        latest = db.execute("SELECT max(id) FROM chunks").fetchone()[0]
                        if latest != newest:
                            below, newest = _NEWEST, latest
                        if not (rows := self._missing(db, below)):
                            break
                        below, rows = rows[-1]["id"], self._sendable(db, rows) if self.remote else rows
                    texts = {r["key"]: passage_text(r["title"], r["heading"], r["text"]) for r in rows}
                    if texts:
                        self.vectors.save(list(texts), encoder.passages(list(texts.values())))
            except Timeout:
                yield None
                continue
            yield len(texts)
            if time.monotonic() - mirrored > _MIRROR_SECONDS:
                yield from self._mirror()
                mirrored = time.monotonic()
        yield from self._mirror()

    def _mirror(self) -> Iterator[int | None]:
        while True:
            try:
                if not self.vectors.mirror():
                    return
            except ChromaBusy:
                yield None
            else:
                yield 0

    def _eligible(self, db: sqlite3.Connection) -> Filters:
        """A service never gets private notes: they are found by keywords alone."""
        if not self.remote:
            return Filters()
        return private_notes(self._file, db, self._settings.notes_dir, self._private_list).others

    def _sendable(self, db: sqlite3.Connection, rows: list[sqlite3.Row]) -> list[sqlite3.Row]:
        """What the index trails may have become private. It is embedded after the next reading."""
        root = self._settings.notes_dir
        self._private_list.check(lambda: catalog.paths(db))
        if get_meta(db, "links") == "stale":
            return []
        versions = {(row["path"], row["digest"]) for row in rows}
        current = {
            p for p, digest in versions if file_digest(root, p) == digest and not why_left_out(root, p)
        }
        return [row for row in rows if row["path"] in current]

    def _missing(self, db: sqlite3.Connection, below: int) -> list[sqlite3.Row]:
        eligible, values = self._eligible(db).sql()
        return db.execute(
            f"""SELECT chunks.id, key, path, digest, embedded_title AS title, heading, text
                FROM chunks CROSS JOIN notes ON notes.id = note
                WHERE chunks.id < ? AND {eligible}
                  AND NOT EXISTS (SELECT 1 FROM vectors WHERE model = ? AND vectors.key = chunks.key)
                ORDER BY chunks.id DESC LIMIT ?""",
            (below, *values, self.vectors.model, _BATCH),
        ).fetchall()


def _open(name: str, folder: Path | None, settings: Settings) -> Encoder:
    if folder is None:
        return RemoteEncoder(
            name, str(settings.embedding.base_url), settings.embedding.api_key, Door(settings)
        )

    # Here, so that a search by keywords loads neither onnxruntime nor the tokenizers.
    from assistant.search.vectors.local_encoder import LocalEncoder

    return LocalEncoder(name, folder, settings.cache_dir)


def _coverage(db: sqlite3.Connection, model: str, eligible: Filters) -> tuple[int, int]:
    condition, values = eligible.sql()
    done, total = db.execute(
        f"""SELECT total(EXISTS (SELECT 1 FROM vectors WHERE model = ? AND key = chunks.key)), count(*)
            FROM chunks WHERE ? OR note IN (SELECT id FROM notes WHERE {condition})""",
        (model, not eligible.hidden, *values),
    ).fetchone()
    return int(done), total


def note_languages(db: sqlite3.Connection) -> dict[str, int]:
    """Notes by language, the commonest first."""
    return dict(db.execute("SELECT language, count(*) FROM notes GROUP BY 1 ORDER BY 2 DESC").fetchall())


def many_foreign(languages: dict[str, int]) -> bool:
    total = sum(languages.values())
    return total - languages.get("English", 0) > _MANY * total


def reads_english_only(model: str) -> bool:
    return model in (ENGLISH, STAND_INS.get(ENGLISH))


def stored_choice(db: sqlite3.Connection) -> tuple[str, str] | None:
    """The model that answers searches, and the one being filled. They differ during a switch."""
    serving = get_meta(db, "serving model")
    return (serving, get_meta(db, "wanted model") or serving) if serving else None


def choose_model(db: sqlite3.Connection, interface_language: str) -> tuple[str, str]:
    if (stored := stored_choice(db)) is not None:
        return stored
    model = ENGLISH if interface_language == "en" and not many_foreign(note_languages(db)) else MULTILINGUAL
    set_meta(db, "serving model", model)
    return model, model


def want_multilingual(db: sqlite3.Connection) -> None:
    set_meta(db, "wanted model", MULTILINGUAL)
    if stored_choice(db) is None:
        serve_model(db, MULTILINGUAL)


def serve_model(db: sqlite3.Connection, model: str) -> None:
    set_meta(db, "serving model", model)


def substitute_model(db: sqlite3.Connection, model: str, stand_in: str) -> None:
    db.execute("UPDATE meta SET value = ? WHERE key LIKE '% model' AND value = ?", (stand_in, model))
