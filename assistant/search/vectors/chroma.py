"""Chroma, the vector index: ids and vectors only, and always rebuildable from `index.db`.

Embedded Chroma loses vectors when two processes write through clients they keep open, and can crash on
files that a killed writer tore. So every use holds a file lock, and ends by recording a mark for the last
write and the state of the files. Another mark means a stale client; other files mean damage.
"""

import json
import logging
import secrets
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from assistant.config.windows import narrow
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.search.vectors.encoder import Floats

# Longer than another search holds the lock, and far shorter than a write does.
_WAIT_SECONDS = 0.1

_log = logging.getLogger(__name__)


class VectorsLost(Exception):
    """The collection no longer holds what was put there. It has been emptied; fill it again."""


class ChromaBusy(Exception):
    """Another thread or process is using the collection."""


class ChromaUnreachable(FootnoteError):
    pass


class Collection:
    """Valid inside `Chroma.use` only."""

    def __init__(self, collection: Any) -> None:
        self._collection = collection
        # The same object for as long as the client stays open.
        self.identity: object = collection
        self.written = False

    def count(self) -> int:
        return int(self._collection.count())

    def put(self, keys: Sequence[int], vectors: Floats) -> None:
        self.written = True
        self._collection.upsert(ids=list(map(str, keys)), embeddings=vectors)

    def delete(self, keys: Sequence[int]) -> None:
        self.written = True
        self._collection.delete(ids=list(map(str, keys)))

    def nearest(self, vector: Floats, count: int) -> list[int]:
        result = self._collection.query(vector[None], n_results=count, include=[])
        return [int(key) for key in result["ids"][0]]


class Chroma:
    """One collection, in `folder` or on the server at `url`."""

    def __init__(self, folder: Path, url: str | None) -> None:
        self._folder = folder
        self._url = url
        self._record = folder.with_suffix(".json")
        self._threads = threading.Lock()
        self._processes = FileLock(folder.with_suffix(".lock"))
        self._client: Any = None
        self._collection: Any = None
        self._seen: str | None = None

    @contextmanager
    def use(self, name: str) -> Iterator[Collection]:
        """`name` ties the collection to one filling of `index.db`: under another name it starts empty."""
        _import_chroma()
        with self._turn():
            record = self._read_record()
            if self._seen != record.get("mark"):
                self._close_client(record)
                record = self._read_record()
            if fault := self._fault(record, name):
                if self._folder.exists():
                    _log.warning("Emptying %s, to fill it again from index.db: %s", self._folder, fault)
                self._wipe()
                record = {}
            try:
                collection = Collection(self._open(name))
                yield collection
            except Exception as error:
                if not _is_chroma_error(error) and self._collection is not None:
                    raise
                self._give_up(error)
            self._seen = secrets.token_hex(8) if collection.written or not record else record["mark"]
            self._write_record(record, name=name, mark=self._seen)

    def is_intact(self, name: str) -> bool:
        """Whether the files are as the last use left them. Never for a server, which has to be asked."""
        with self._turn():
            return not (self._url or self._fault(self._read_record(), name))

    def close(self) -> None:
        if self._client is not None:
            with self._threads, self._processes:
                self._close_client(self._read_record())

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._threads.acquire(timeout=_WAIT_SECONDS):
            raise ChromaBusy
        try:
            with self._processes.acquire(_WAIT_SECONDS, poll_interval=0.01):
                yield
        except Timeout:
            raise ChromaBusy from None
        finally:
            self._threads.release()

    def _open(self, name: str) -> Any:
        if self._collection is None:
            chromadb = _import_chroma()
            settings = chromadb.Settings(anonymized_telemetry=False, _env_file=None)
            if self._url:
                parts = urlsplit(self._url)
                secure = parts.scheme == "https"
                port = parts.port or (443 if secure else 80)
                self._client = chromadb.HttpClient(self._url, port, secure, settings=settings)
            else:
                self._client = chromadb.PersistentClient(narrow(self._folder), settings)
            self._collection = self._client.get_or_create_collection(
                name, embedding_function=None, configuration={"hnsw": {"space": "ip"}}
            )
        return self._collection

    def _fault(self, record: dict[str, Any], name: str) -> str | None:
        if not record:
            return "the record of its last use is missing or unreadable"
        if record.get("name") != name:
            return "it was filled from an earlier index.db or model"
        if record.get("files") != self._files():
            return "its files are not as the last use left them"
        return None

    def _give_up(self, error: Exception) -> NoReturn:
        """Chroma never gets any text, so its messages may be logged."""
        self._wipe()
        if self._url:
            host, reason = urlsplit(self._url).hostname, str(error).partition("\n")[0][:200]
            _log.warning("The Chroma server at %s failed: %r", host, error)
            raise ChromaUnreachable(t("search.chroma_failed", host=host, reason=reason))
        _log.warning("Emptied %s, to fill it again from index.db: Chroma failed with %r", self._folder, error)
        raise VectorsLost from error

    def _close_client(self, record: dict[str, Any]) -> None:
        intact = record.get("files") == self._files()
        client, self._client, self._collection, self._seen = self._client, None, None, None
        if client is not None:
            client.close()
            if intact:
                self._write_record(record)

    def _wipe(self) -> None:
        self._close_client({})
        self._record.unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _files(self) -> dict[str, list[int]]:
        stats = {str(path.relative_to(self._folder)): path.stat() for path in self._folder.rglob("*.*")}
        return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}

    def _read_record(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._record.read_bytes()))
        return {}

    def _write_record(self, old: dict[str, Any], **changes: object) -> None:
        if (record := old | changes | {"files": self._files()}) != old:
            self._record.write_text(json.dumps(record), encoding="utf-8")


def _import_chroma() -> Any:
    """Takes over a second, so it happens on first use and outside every lock."""
    import chromadb

    return chromadb


def _is_chroma_error(error: Exception) -> bool:
    return type(error).__module__.startswith(("chromadb", "httpx", "httpcore"))
