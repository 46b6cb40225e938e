"""One embedding model: loading it, and embedding the passages that lack a vector."""

import json
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from assistant.config.settings import Settings
from assistant.outbound.secrets import blanked
from assistant.search import catalog
from assistant.search.filters import Filters
from assistant.search.indexing.store import IN_LIST, IndexFile, as_list, get_meta
from assistant.search.note_secrets import NoteSecrets
from assistant.search.private_notes import private_notes
from assistant.search.vectors.chroma import ChromaBusy
from assistant.search.vectors.encoder import ActiveEncoder, Encoder, Floats, RemoteEncoder, passage_text
from assistant.search.vectors.model_files import OnDownload, model_folder
from assistant.search.vectors.store import Vectors
from assistant.storage.private_list import PrivateList
from assistant.vault.files import file_digest
from assistant.vault.walk import why_left_out

if TYPE_CHECKING:
    from assistant.search.vectors.local_encoder import LocalEncoder

_BATCH = 32
# Each write to Chroma makes other processes reopen it, so writes are spaced out.
_MIRROR_SECONDS = 15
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

# Whole passages make a folder searchable by meaning. Their sentences take as long again, and come afterwards.
Stage = Literal["embedding", "refining"]
_DONE: dict[Stage, str] = {
    "embedding": "SELECT key FROM vectors WHERE model = ?",
    # SQLite would choose the unique index, and then read each long row to learn that it has tokens.
    "refining": "SELECT key FROM details INDEXED BY details_with_tokens WHERE model = ? AND tokens NOTNULL",
}


class Filled(NamedTuple):
    stage: Stage
    # Chunks. None means that it is another process's turn.
    size: int | None


class Embedder:
    def __init__(self, name: str, file: IndexFile, settings: Settings, private_list: PrivateList) -> None:
        self.name = name
        self.remote = settings.embedding.base_url is not None
        self.vectors = Vectors(file, f"{settings.embedding.base_url or ''} {name}", settings.chroma_url)
        self.encoder: Encoder | None = None
        # The same, if it runs on this machine.
        self.local: LocalEncoder | None = None
        self._stages: tuple[Stage, ...] = ("embedding",) if self.remote else ("embedding", "refining")
        self._file = file
        self._settings = settings
        self._loading = threading.Lock()
        self._turn = FileLock(file.path.parent / f"embed-{self.vectors.model}.lock")
        self._private_list = private_list
        self._secrets = NoteSecrets()

    def load(self, on_download: OnDownload | None = None) -> Encoder:
        """Downloads nothing without `on_download`, and then never waits for a download either."""
        if self.encoder is None:
            settings = self._settings
            place = (self.name, settings.cache_dir, on_download, settings.embedding.hub_url)
            folder = None if self.remote else model_folder(*place)
            with self._loading:
                self.encoder = self.encoder or self._open(folder)
        return self.encoder

    def active(self) -> ActiveEncoder | None:
        return (
            ActiveEncoder(self.vectors.model, self.encoder, self.remote, self.floor) if self.encoder else None
        )

    def floor(self, query: Floats) -> float:
        """Unrelated texts have a cosine of 0.7 in one model and 0.1 in another."""
        texts = self.vectors.remembered("unrelated", len(query), self._unrelated)
        # The model's usual level steadies the query's own, which a chance likeness can raise.
        pairs = np.sort((texts @ texts.T)[np.triu_indices(len(texts), 1)])
        usual = pairs[(len(pairs) - 1) // 2 : len(pairs) // 2 + 1].mean()  # `np.median` is slow to import.
        return float(usual + (texts @ query).mean()) / 2

    def coverage(self, stage: Stage = "embedding") -> tuple[int, int]:
        """How many chunks are through this stage, of how many should be."""
        with self._file.database().read() as db:
            if stage not in self._stages:
                return 0, 0
            return self._file.vector_memo(db, _coverage, stage, self.vectors.model, self._eligible(db))

    def fill(self, mirror: bool) -> Generator[Filled, None, None]:
        """Embed what is missing, yielding after each step. With `mirror`, Chroma is kept up as well.

        Processes take turns by the batch, so no chunk is embedded twice.
        """
        work, newest, mirrored = deque[tuple[Stage, list[int]]](), 0, 0.0
        while True:
            if mirror and time.monotonic() - mirrored > _MIRROR_SECONDS:
                yield from self._mirror()
                mirrored = time.monotonic()
            with self._file.database().read() as db:
                if (latest := db.execute("SELECT ifnull(max(id), 0) FROM chunks").fetchone()[0]) != newest:
                    self._add_work(db, work, newest if latest > newest else 0)
                    newest = latest
            if not work:
                break
            stage = work[0][0]
            try:
                with self._turn.acquire(timeout=0.1):
                    count = self._do(*work.popleft())
            except Timeout:
                yield Filled(stage, None)
            else:
                yield Filled(stage, count)
        yield from self._mirror() if mirror else ()

    def _open(self, folder: Path | None) -> Encoder:
        if folder is None:
            return RemoteEncoder(self.name, self._settings)

        from assistant.search.vectors.local_encoder import LocalEncoder  # A service needs no onnxruntime.

        self.local = LocalEncoder(self.name, folder, self._settings.cache_dir)
        return self.local

    def _unrelated(self) -> Floats:
        return np.array([matrix[0] for matrix in self.load().passages(_UNRELATED, with_sentences=False)])

    def _add_work(self, db: sqlite3.Connection, work: deque[tuple[Stage, list[int]]], after: int) -> None:
        """For the chunks with a later id. Each stage begins with the notes that were changed last."""
        eligible, values = self._eligible(db).sql()
        earlier = list(work)
        work.clear()
        for stage in self._stages:
            ids = json.loads(
                db.execute(
                    f"""SELECT json_group_array(id) FROM (
                            SELECT chunks.id FROM chunks CROSS JOIN notes ON notes.id = note
                            WHERE chunks.id > ? AND {eligible} AND key NOT IN ({_DONE[stage]})
                            ORDER BY modified DESC, date DESC, chunks.id DESC)""",
                    (after, *values, self.vectors.model),
                ).fetchone()[0]
            )
            work.extend((stage, ids[start : start + _BATCH]) for start in range(0, len(ids), _BATCH))
            work.extend(batch for batch in earlier if batch[0] == stage)

    def _do(self, stage: Stage, ids: list[int]) -> int:
        with self._file.database().read() as db:
            eligible, values = self._eligible(db).sql()
            rows = db.execute(
                f"""SELECT key, path, digest, embedded_title AS title, heading, text,
                        EXISTS (SELECT 1 FROM details WHERE model = ? AND key = chunks.key) AS has_sentences
                    FROM chunks CROSS JOIN notes ON notes.id = note
                    WHERE chunks.id {IN_LIST} AND {eligible}
                        AND NOT EXISTS ({_DONE[stage]} AND key = chunks.key)""",
                (self.vectors.model, as_list(ids), *values, self.vectors.model),
            ).fetchall()
            rows = self._sendable(db, rows) if self.remote and rows else rows
            secrets = self._secrets.within(db, {row["path"] for row in rows}) if self.remote else frozenset()
        if not rows:
            return 0
        texts = {r["key"]: passage_text(r["title"], r["heading"], blanked(r["text"], secrets)) for r in rows}
        encoder = self.load()
        if stage == "embedding":
            self.vectors.save(list(texts), encoder.passages(list(texts.values()), with_sentences=False))
        elif self.local:
            lacking = {row["key"]: texts[row["key"]] for row in rows if not row["has_sentences"]}
            self.vectors.save_details(
                dict(zip(texts, self.local.bert.tokenize(list(texts.values())), strict=True)),
                dict(zip(lacking, self.local.sentences(list(lacking.values())), strict=True)),
            )
        return len(texts)

    def _mirror(self) -> Iterator[Filled]:
        while True:
            try:
                if not self.vectors.mirror():
                    return
            except ChromaBusy:
                yield Filled("embedding", None)
            else:
                yield Filled("embedding", 0)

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


def _coverage(db: sqlite3.Connection, stage: Stage, model: str, eligible: Filters) -> tuple[int, int]:
    condition, values = eligible.sql()
    within = f"WHERE note IN (SELECT id FROM notes WHERE {condition})" if eligible.hidden else ""
    done, total = db.execute(
        f"SELECT total(EXISTS ({_DONE[stage]} AND key = chunks.key)), count(*) FROM chunks {within}",
        (model, *values),
    ).fetchone()
    return int(done), total
