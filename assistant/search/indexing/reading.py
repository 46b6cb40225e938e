"""Turning batches of files into rows, on every core when there are many.

The workers are this module, run as a program. `multiprocessing` would either fork a process that has threads,
or run the script of whoever uses Footnote once more.
"""

import gc
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from assistant.errors import FootnoteError, Unreadable
from assistant.locales import language, set_language, t
from assistant.search.indexing.rows import NoteRows, rows_of
from assistant.vault.files import file_date, file_digest
from assistant.vault.notes import read_note
from assistant.vault.walk import FileState

# Some file systems keep times to 2 s, so a second save can leave size and time as they were.
_SETTLE_NS = 2_000_000_000
# Less is read before a worker has started. A file costs as much as so many more bytes.
_WORTH_WORKERS, _BYTES_PER_FILE = 1_000_000, 1000
# The one writer can't keep up with more.
_MOST_WORKERS = 4
_WORKER = f"import sys; sys.path = sys.argv[1:]; from {__name__} import serve; serve()"

_Worker = subprocess.Popen[bytes]


class File(NamedTuple):
    path: str
    state: FileState
    # That of the note in the index, if it is there.
    digest: str | None


@dataclass(frozen=True)
class Batch:
    fresh: list[NoteRows] = field(default_factory=list)
    # Saved again with the same bytes: the stamp, file date and path.
    touched: list[tuple[int | None, str, str]] = field(default_factory=list)
    # The stamp and the reason, by path. With no stamp, the file is only out of reach for now.
    unreadable: dict[str, tuple[int | None, str]] = field(default_factory=dict)


def read_batch(root: Path, files: Sequence[File], moved_titles: dict[str, str]) -> Batch:
    """`moved_titles` has, by digest, the titles that notes which are gone were embedded with."""
    batch = Batch()
    for path, state, digest in files:
        _, mtime_ns, _, _ = state
        stamp = None if abs(time.time_ns() - mtime_ns) < _SETTLE_NS else hash(state)
        # Copying a folder or mounting a drive can change every stamp, so only other bytes are parsed.
        if digest and digest == file_digest(root, path):
            batch.touched.append((stamp, file_date(mtime_ns).isoformat(), path))
            continue
        try:
            note = read_note(root, path)
        except Unreadable as error:
            batch.unreadable[path] = (None if error.temporary else hash(state), str(error))
        else:
            batch.fresh.append(rows_of(note, stamp, mtime_ns, moved_titles.get(note.digest, note.title)))
    return batch


def read_batches(
    root: Path, batches: Sequence[Sequence[File]], moved_titles: dict[str, str]
) -> Generator[Batch, None, None]:
    """In order. Workers read only a little ahead, and are ended when this is closed."""
    if sum(file.state[0] + _BYTES_PER_FILE for files in batches for file in files) < _WORTH_WORKERS:
        yield from (read_batch(root, files, moved_titles) for files in batches)
        return
    count = min(os.cpu_count() or 1, _MOST_WORKERS, len(batches))
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def read(files: Sequence[File]) -> Batch:
        worker = idle.get()
        try:
            return _ask(worker, root, files, moved_titles)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(count, "footnote-read") as threads, ExitStack() as workers:
        for _ in range(count):
            idle.put(workers.enter_context(_started()))
        ahead: deque[Future[Batch]] = deque()
        for files in batches:
            ahead.append(threads.submit(read, files))
            if len(ahead) > 2 * count:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def serve() -> None:
    """A worker's life. It ends with its input, and so with the process that started it."""
    if hasattr(os, "nice"):
        os.nice(5)  # Searches and the page come first.
    gc.set_threshold(50_000)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    while True:
        code, *job = pickle.load(sys.stdin.buffer)
        set_language(code)
        try:
            reply: Batch | Exception = read_batch(*job)
        except Exception as error:
            reply = error
        replies.write(pickle.dumps(reply))
        replies.flush()


@contextmanager
def _started() -> Iterator[_Worker]:
    command = [sys.executable, "-P", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _WORKER, *sys.path]
    worker = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    try:
        yield worker
    finally:
        worker.kill()
        with suppress(OSError):  # A job may be half sent.
            worker.__exit__(None, None, None)


def _ask(worker: _Worker, root: Path, files: Sequence[File], moved_titles: dict[str, str]) -> Batch:
    assert worker.stdin and worker.stdout
    try:
        worker.stdin.write(pickle.dumps((language(), root, files, moved_titles)))
        worker.stdin.flush()
        reply: Batch | Exception = pickle.load(worker.stdout)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise FootnoteError(t("search.reader_ended", path=files[0].path)) from error
    if isinstance(reply, Exception):
        raise reply
    return reply
