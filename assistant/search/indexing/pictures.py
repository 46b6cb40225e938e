"""Going through the pictures and scans that wait to be read, once the notes are searchable."""

import sqlite3
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from pathlib import Path

from filelock import FileLock, Timeout

from assistant.errors import FootnoteError
from assistant.search.indexing.progress import Reporter
from assistant.search.indexing.store import IN_LIST, IndexFile, as_list, drop_meta
from assistant.search.indexing.survey import FOLDER, READ_AGAIN, transcripts_of
from assistant.search.indexing.workers import Worker, WorkerEnded
from assistant.vault.transcripts import can_transcribe

# What has been read is taken into the index so often, or less often if that takes a tenth of the time.
_SECONDS = 5
_NICENESS = 15


class Pictures:
    def __init__(self, root: Path, file: IndexFile, reporter: Reporter) -> None:
        self._root, self._file, self._reporter = root, file, reporter
        self._worker: Worker | None = None
        self._is_closed = False
        # Files that ended a worker. They are tried again at the next start.
        self._fatal: set[str] = set()
        # Why none can be read.
        self.failure: str | None = None

    def read_all(self, take_in: Callable[[], None]) -> None:
        """Unless another process is at it. `take_in` reads the folder, and is called as the text comes in."""
        if self.failure or not can_transcribe() or not (paths := self._waiting()):
            return
        done: list[str] = []
        try:
            with (
                FileLock(self._file.path.with_name("pictures.lock"), timeout=0),
                closing(self._steps(paths, done)) as steps,
            ):
                due = time.monotonic() + _SECONDS
                for _ in steps:
                    if (began := time.monotonic()) > due:
                        self._mark(done)
                        take_in()
                        due = time.monotonic() + max(_SECONDS, 10 * (time.monotonic() - began))
        except Timeout:
            return
        finally:
            self._reporter.finish("pictures")
        if not self._is_closed:
            self._mark(done)
            take_in()

    def close(self) -> None:
        self._is_closed = True
        if worker := self._worker:
            worker.kill()

    def _waiting(self) -> list[str]:
        with self._file.database().read() as db:
            return [path for path in waiting(db) if path not in self._fatal]

    def _steps(self, paths: list[str], done: list[str]) -> Generator[None, None, None]:
        """One for each page, and one for each file, which is then added to `done`."""
        from assistant.vault.ocr import transcribe

        transcripts = transcripts_of(self._file.database())
        with ExitStack() as workers:
            self._worker = None
            for number, path in enumerate(paths):
                self._worker = self._worker or workers.enter_context(Worker(_NICENESS))
                if self._is_closed:
                    return
                self._reporter.report("pictures", number, len(paths))
                try:
                    for _ in self._worker.run(transcribe, self._root, path, transcripts):
                        yield
                        self._reporter.report("pictures", number, len(paths))
                except WorkerEnded:
                    self._fatal.add(path)
                    self._worker = None
                    workers.close()
                except FootnoteError as error:
                    self.failure = str(error)
                    return
                else:
                    done.append(path)
                    yield

    def _mark(self, done: list[str]) -> None:
        """Their bytes are the same, so the next reading has to be told."""
        with self._file.database().write() as db:
            for table in ("notes", "skipped"):
                db.execute(f"UPDATE {table} SET stamp = ? WHERE path {IN_LIST}", (READ_AGAIN, as_list(done)))
            drop_meta(db, FOLDER)
        done.clear()


def waiting(db: sqlite3.Connection) -> list[str]:
    """Pictures that a note shows come first, and PDFs, which may have hundreds of pages, last."""
    rows = db.execute(
        "SELECT path FROM skipped WHERE kind = 'waiting' UNION SELECT path FROM notes WHERE waiting"
    )
    if not (paths := [path for (path,) in rows]):
        return []
    shown = {
        target.rpartition("/")[2]
        for (target,) in db.execute("SELECT target FROM links WHERE resolved IS NULL")
    }
    return sorted(
        paths, key=lambda path: (path.lower().endswith(".pdf"), path.rpartition("/")[2] not in shown)
    )
