"""Writing to the terminal. Results go to standard output, and everything else to standard error."""

import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import NoteIndex, Progress

# Escape sequences could retitle the window or write to the clipboard; direction overrides disguise text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LOG_SECONDS = 10

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def safe(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def show(text: str, style: str = "") -> None:
    out.print(Text(safe(text), style), soft_wrap=True)


def tell(text: str, style: str = "dim") -> None:
    err.print(Text(safe(text), style), soft_wrap=True)


def print_error(message: str) -> None:
    tell(f"✗ {message}", "red")


def print_notice(message: str) -> None:
    tell(f"! {message}", "yellow")


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, default=str)
    sys.stdout.write(_RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n")
    sys.stdout.flush()


def local_time(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M")


def describe(progress: "Progress") -> str:
    unit = 1_000_000 if progress.step == "downloading" else 1
    text = t(f"cli.{progress.step}")
    if progress.total >= unit:
        text += f" {progress.done // unit:,} / {progress.total // unit:,}{' MB' if unit > 1 else ''}"
    if progress.seconds_left is not None:
        minutes, seconds = divmod(round(progress.seconds_left), 60)
        text += " · " + t("cli.time_left", time=f"{minutes}:{seconds:02}")
    return text


@contextmanager
def showing_progress(index: "NoteIndex") -> Iterator[None]:
    """A line that updates in a terminal, and a line every few seconds in a log."""
    from rich.live import Live
    from rich.spinner import Spinner

    live = Live(console=err, transient=True, refresh_per_second=4, redirect_stdout=False)
    spinner, logged = Spinner("dots"), time.monotonic()

    def report(progress: "Progress") -> None:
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
