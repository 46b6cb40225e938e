"""Indexing progress on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from assistant.cli.output import err, tell
from assistant.locales import t
from assistant.workspace import NoteIndex, Progress

_LOG_SECONDS = 10


def describe(progress: Progress) -> str:
    unit = 1_000_000 if progress.step == "downloading" else 1
    text = t(f"cli.{progress.step}")
    if progress.total >= unit:
        text += f" {progress.done // unit:,} / {progress.total // unit:,}{' MB' if unit > 1 else ''}"
    if progress.seconds_left is not None:
        minutes, seconds = divmod(round(progress.seconds_left), 60)
        text += " · " + t("cli.time_left", time=f"{minutes}:{seconds:02}")
    return text


@contextmanager
def showing_progress(index: NoteIndex) -> Iterator[None]:
    """A line that updates in a terminal, and a line every few seconds in a log."""
    live = Live(console=err, transient=True, refresh_per_second=4, redirect_stdout=False)
    spinner, logged = Spinner("dots"), time.monotonic()

    def report(progress: Progress) -> None:
        nonlocal logged
        if err.is_terminal:
            spinner.update(text=Text(describe(progress)))
            live.update(spinner)
            live.start()
        elif time.monotonic() - logged > _LOG_SECONDS:
            logged = time.monotonic()
            tell(describe(progress))

    index.on_progress(report)
    try:
        yield
    finally:
        index.on_progress(lambda _: None)
        live.stop()
