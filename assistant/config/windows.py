"""What only Windows needs, in order to keep files."""

import ctypes
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
# Virus scanners, indexers and sync clients hold a file for a moment, and nothing else may touch it then.
WAITS: tuple[float, ...] = (0.05, 0.1, 0.2, 0.4, 0.8) if sys.platform == "win32" else ()


def patiently(change: Callable[[], T]) -> T:
    """`change` must leave the file as it was when it is refused."""
    for wait in WAITS:
        with suppress(PermissionError):
            return change()
        time.sleep(wait)
    return change()


def narrow(folder: Path) -> Path:
    """For a library that can't open a Chinese path there: its short name, if the drive keeps those."""
    if sys.platform == "win32" and not str(folder).isascii():
        folder.mkdir(parents=True, exist_ok=True)
        short = ctypes.create_unicode_buffer(32_768)
        if ctypes.windll.kernel32.GetShortPathNameW(str(folder), short, len(short)):
            return Path(short.value)
    return folder
