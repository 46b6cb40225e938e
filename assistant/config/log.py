"""`footnote.log`: what the package's modules report through `logging`, in a file in the data root."""

import logging
import os
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from assistant.config.settings import Settings

# Past this size the file starts again, and the one before it is kept.
_FILE_BYTES = 1_000_000
_LONGEST_ENTRY = 20_000


def start_log(settings: Settings) -> None:
    """A process has one log, which follows the latest settings and masks the keys of them all."""
    _file.path = settings.data_root / "footnote.log"
    _file.masks = _file.masks | settings.masks
    _file.setLevel(settings.log_level)
    package = logging.getLogger("assistant")
    package.addHandler(_file)
    # A program that uses Footnote sets its own levels. They are lowered only when more detail is asked for.
    if settings.log_level < min(logging.WARNING, package.getEffectiveLevel()):
        package.setLevel(settings.log_level)


class _LogFile(logging.Handler):
    """Opens the file for each entry. `RotatingFileHandler` keeps it open, so processes can't share one."""

    def __init__(self) -> None:
        super().__init__()
        self.path = Path()
        self.masks: dict[str, str] = {}

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # Another process is at it, or on Windows has the file open.
            self._rotate()
        with (
            suppress(Exception),  # A full drive or a faulty message must not break the work at hand.
            open(self.path, "ab", 0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file,
        ):
            file.write(f"{self.format(record)}\n".encode(errors="backslashreplace"))

    def format(self, record: logging.LogRecord) -> str:
        text = record.getMessage()
        if record.exc_info and (error := record.exc_info[1]):
            quoting = self.level <= logging.DEBUG
            text += "\n" + "".join(traceback.format_exception(error) if quoting else _without_messages(error))
        for key, mask in self.masks.items():
            text = text.replace(key, mask)
        text = "\n    ".join(text[:_LONGEST_ENTRY].splitlines())
        when = datetime.fromtimestamp(record.created).astimezone().isoformat(" ", "seconds")
        return f"{when} {record.levelname} [{record.process}] {record.name}: {text}"

    def _rotate(self) -> None:
        if self.path.stat().st_size > _FILE_BYTES:
            with FileLock(self.path.with_suffix(".log.lock"), timeout=0):
                if self.path.stat().st_size > _FILE_BYTES:
                    self.path.replace(self.path.with_suffix(".old.log"))


def _without_messages(error: BaseException) -> list[str]:
    """Where it was raised, and its kind. An unforeseen error's message may quote a note or a question."""
    return [*traceback.format_tb(error.__traceback__), type(error).__name__]


_file = _LogFile()
