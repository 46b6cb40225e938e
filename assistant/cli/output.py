"""Writing to the terminal. Results go to standard output, and everything else to standard error."""

import json
import re
import sys
from datetime import datetime

from rich.console import Console
from rich.text import Text

# Escape sequences could retitle the window or write to the clipboard; direction overrides disguise text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")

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
