"""Turning batches of files into rows, on every core when there are many."""

import os
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from assistant.errors import FootnoteError, NoWords, Unreadable, Untranscribed
from assistant.locales import t
from assistant.search.indexing.rows import NoteRows, rows_of
from assistant.search.indexing.survey import Skip
from assistant.search.indexing.workers import Worker, WorkerEnded
from assistant.vault.context import Context
from assistant.vault.files import file_date, file_digest
from assistant.vault.formats import PICTURE
from assistant.vault.names import is_picture
from assistant.vault.notes import read_note
from assistant.vault.parts import why_waiting
from assistant.vault.walk import FileState

# Some file systems keep times to 2 s, so a second save can leave size and time as they were.
_SETTLE_NS = 2_000_000_000
# Less is read before a worker has started. A file costs as much as so many more bytes.
_WORTH_WORKERS, _BYTES_PER_FILE = 1_000_000, 1000
# The one writer can't keep up with more.
_MOST_WORKERS = 4
_NICENESS = 5


class File(NamedTuple):
    path: str
    state: FileState
    # That of the note in the index, if it is there.
    digest: str | None

    @property
    def size(self) -> int:
        """A picture is not parsed here, and most often not even opened."""
        return 0 if is_picture(self.path) else self.state[0]


@dataclass(frozen=True)
class Batch:
    fresh: list[NoteRows] = field(default_factory=list)
    # Saved again with the same bytes: the stamp, file date and path.
    touched: list[tuple[int | None, str, str]] = field(default_factory=list)
    unreadable: dict[str, Skip] = field(default_factory=dict)


def read_batch(root: Path, files: Sequence[File], moved_titles: dict[str, str], context: Context) -> Batch:
    """`moved_titles` has, by digest, the titles that notes which are gone were embedded with."""
    batch = Batch()
    for path, state, digest in files:
        size, mtime_ns, _, _ = state
        stamp = None if abs(time.time_ns() - mtime_ns) < _SETTLE_NS else hash(state)
        # Copying a folder or mounting a drive can change every stamp, so only other bytes are parsed.
        if digest and digest == file_digest(root, path):
            batch.touched.append((stamp, file_date(mtime_ns).isoformat(), path))
            continue
        try:
            if is_picture(path) and size <= PICTURE.max_mb * 10**6 and not context.transcripts.may_have(size):
                raise Untranscribed(why_waiting())
            note = read_note(root, path, context)
        except Unreadable as error:
            kind = {Untranscribed: "waiting", NoWords: "blank"}.get(type(error), "failed")
            batch.unreadable[path] = Skip(None if error.temporary else hash(state), str(error), kind)
        else:
            batch.fresh.append(rows_of(note, stamp, mtime_ns, moved_titles.get(note.digest, note.title)))
    return batch


def read_batches(
    root: Path, batches: Sequence[Sequence[File]], moved_titles: dict[str, str], context: Context
) -> Generator[Batch, None, None]:
    """In order. Workers read only a little ahead, and are ended when this is closed."""
    if sum(file.size + _BYTES_PER_FILE for files in batches for file in files) < _WORTH_WORKERS:
        yield from (read_batch(root, files, moved_titles, context) for files in batches)
        return
    count = min(os.cpu_count() or 1, _MOST_WORKERS, len(batches))
    idle: SimpleQueue[Worker] = SimpleQueue()

    def read(files: Sequence[File]) -> Batch:
        worker = idle.get()
        try:
            return _ask(worker, root, files, moved_titles, context)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(count, "footnote-read") as threads, ExitStack() as workers:
        for _ in range(count):
            idle.put(workers.enter_context(Worker(_NICENESS)))
        ahead: deque[Future[Batch]] = deque()
        for files in batches:
            ahead.append(threads.submit(read, files))
            if len(ahead) > 2 * count:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _ask(
    worker: Worker, root: Path, files: Sequence[File], titles: dict[str, str], context: Context
) -> Batch:
    try:
        (batch,) = worker.run(_one_batch, root, files, titles, context)
    except WorkerEnded as error:
        raise FootnoteError(t("search.reader_ended", path=files[0].path)) from error
    return batch


def _one_batch(root: Path, files: Sequence[File], titles: dict[str, str], context: Context) -> list[Batch]:
    return [read_batch(root, files, titles, context)]
