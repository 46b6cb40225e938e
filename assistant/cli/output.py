"""Writing to the terminal. Results go to standard output, and everything else to standard error."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

import click

from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import NoteIndex, Progress

# Escape sequences could retitle the window or write to the clipboard; direction overrides disguise text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LOG_SECONDS = 10
INTERRUPTED = 130


def safe(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def is_terminal(stderr: bool = False) -> bool:
    """rich decides, unless the stream is plainly a pipe or a file."""
    if not (os.isatty(2 if stderr else 1) or os.getenv("FORCE_COLOR") or os.getenv("TTY_COMPATIBLE")):
        return False
    from assistant.cli.consoles import err, out

    return (err if stderr else out).is_terminal


def show(text: str, style: str = "", *, stderr: bool = False) -> None:
    # click's own styles know nothing of NO_COLOR, old Windows consoles or a progress line being drawn.
    if style and is_terminal(stderr):
        from rich.text import Text

        from assistant.cli.consoles import err, out

        (err if stderr else out).print(Text(safe(text), style), soft_wrap=True)
    else:
        click.echo(safe(text), err=stderr)


def tell(text: str, style: str = "dim") -> None:
    show(text, style, stderr=True)


def tell_marked(stretches: Sequence[tuple[str, bool]], style: str) -> None:
    """One line, in which some stretches stand out."""
    if not is_terminal(stderr=True):
        tell("".join(text for text, _ in stretches))
        return
    from rich.text import Text

    from assistant.cli.consoles import err

    err.print(
        Text.assemble(*((safe(text), "reverse" * on) for text, on in stretches), style=style), soft_wrap=True
    )


def print_error(message: str) -> None:
    tell(f"✗ {message}", "red")


def print_notice(message: str) -> None:
    tell(f"! {message}", "yellow")


def print_json(value: object) -> None:
    import json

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
    draw: Callable[[str], None] | None = None
    starting, logged = threading.Lock(), time.monotonic()

    def report(progress: "Progress") -> None:
        nonlocal draw, logged
        if is_terminal(stderr=True):
            from assistant.cli.consoles import progress_line

            with starting:  # A download may report from other threads.
                draw = draw or drawing.enter_context(progress_line())
            draw(describe(progress))
        elif time.monotonic() - logged > _LOG_SECONDS:
            logged = time.monotonic()
            tell(describe(progress))

    with ExitStack() as drawing:
        index.on_progress(report)
        try:
            yield
        finally:
            index.on_progress(lambda _: None)
