"""How far the index has come with its work, for whoever shows it."""

import time
from collections.abc import Callable

from assistant.search.results import Progress, Step


class Reporter:
    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.on_progress: Callable[[Progress], None] = lambda _: None
        # When each step began, and how much was done by then.
        self._began: dict[Step, tuple[float, int]] = {}

    def report(self, step: Step, done: int, total: int) -> None:
        now = time.monotonic()
        if (began := self._began.get(step)) is None or done < began[1]:
            began = self._began[step] = now, done
        elapsed, gained = now - began[0], done - began[1]
        left = (total - done) * elapsed / gained if gained and elapsed > 1 else None
        self.progress = Progress(step, done, total, left)
        self.on_progress(self.progress)

    def finish(self, *steps: Step) -> None:
        for step in steps:
            self._began.pop(step, None)
        if self.progress and self.progress.step in steps:
            self.progress = None
