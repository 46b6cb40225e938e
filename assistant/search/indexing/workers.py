"""Another process to do heavy work in, so that searches and the page go on meanwhile.

A worker is this module, run as a program. `multiprocessing` would either fork a process that has threads, or
run the script of whoever uses Footnote once more.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import ParamSpec, Self, TypeVar

from assistant.locales import language, set_language

_WORKER = f"import sys; sys.path = sys.argv[1:]; from {__name__} import serve; serve()"

P = ParamSpec("P")
T = TypeVar("T")


class WorkerEnded(Exception):
    """It was killed, or ran out of memory."""


class Worker:
    def __init__(self, niceness: int) -> None:
        command = [sys.executable, "-P", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _WORKER, *sys.path]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        if hasattr(os, "setpriority"):
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + niceness)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        with suppress(OSError):  # A job may be half sent.
            self._process.__exit__(None, None, None)

    def kill(self) -> None:
        """From any thread."""
        self._process.kill()

    def run(self, job: Callable[P, Iterable[T]], /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        """Yields each result as it comes. Take them all before the next job."""
        jobs, replies = self._process.stdin, self._process.stdout
        assert jobs and replies
        try:
            jobs.write(pickle.dumps((language(), job, args, kwargs)))
            jobs.flush()
            while isinstance(reply := pickle.load(replies), tuple):
                yield reply[0]
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise WorkerEnded from error
        if reply:
            raise reply


def serve() -> None:
    """A worker's life. It ends with its input, and so with the process that started it."""
    gc.set_threshold(50_000)
    # A library's C code may print too.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(reply: object) -> None:
        replies.write(pickle.dumps(reply))
        replies.flush()

    while True:
        code, job, args, kwargs = pickle.load(sys.stdin.buffer)
        set_language(code)
        try:
            for result in job(*args, **kwargs):
                send((result,))
        except Exception as error:
            send(error)
        else:
            send(None)
