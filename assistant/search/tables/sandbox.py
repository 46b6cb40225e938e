"""Starts `worker.py` for one job, and ends it when its time is up."""

import marshal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE
from typing import Any, Literal

from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search.tables import worker

_HOME = str(Path(__file__).parents[3])


class Invalid(SettingsError):
    """The SQL or the pattern is wrong. The message is that of SQLite, or of `re`."""


def run(job: Literal["query", "grep"], *arguments: Any) -> Any:
    try:
        reply = _exchange(marshal.dumps((job, *arguments)))
    except subprocess.TimeoutExpired:
        raise FootnoteError(t(f"tables.slow_{job}", seconds=worker.MAX_SECONDS)) from None
    except OSError as error:
        raise FootnoteError(t("tables.worker_failed", reason=error)) from error
    outcome, result = marshal.loads(reply)
    if outcome == "invalid":
        raise Invalid(result)
    if outcome == "memory":
        raise FootnoteError(t("tables.out_of_memory", limit=worker.MAX_MEMORY_MB))
    if outcome == "rows":
        raise FootnoteError(t("tables.too_many_rows", rows=worker.MAX_ROWS, size=worker.MAX_RESULT_MB))
    return result


def _exchange(job: bytes) -> bytes:
    command = [sys.executable, "-I", "-S", worker.__file__, _HOME]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        try:
            assert process.stdin
            process.stdin.write(job)  # `communicate` would hand it over in thousands of small pieces.
            reply, complaint = process.communicate(timeout=worker.MAX_SECONDS)
        finally:
            process.kill()
    if process.returncode:
        raise OSError(complaint.decode(errors="replace").strip().rpartition("\n")[2] or process.returncode)
    return reply
