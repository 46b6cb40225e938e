"""How far the index has come with its work, for whoever shows it."""

import time
from collections.abc import Callable

from assistant.search.results import Progress, Step


class Reporter:
    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.on_progress: Callable[[Progress], None] = lambda _: None
        self._began: tuple[str, float, int] = ("", 0, 0)

    def report(self, step: Step, done: int, total: int) -> None:
        now = time.monotonic()
        if self._began[0] != step or done < self._began[2]:
            self._began = (step, now, done)
        elapsed, gained = now - self._began[1], done - self._began[2]
        left = (total - done) * elapsed / gained if gained and elapsed > 1 else None
        self.progress = Progress(step, done, total, left)
        self.on_progress(self.progress)

    def finish(self, *steps: Step) -> None:
        if self.progress and self.progress.step in steps:
            self.progress, self._began = None, ("", 0, 0)
