"""Starts `worker.py` for one job, and ends it when its time is up."""

import marshal
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal

from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search.tables import worker

_HOME = str(Path(__file__).parents[3])
_START = f"import sys; sys.path.append(sys.argv[1]); from {worker.__name__} import main; main()"


class Invalid(SettingsError):
    """The SQL or the pattern is wrong. The message is that of SQLite, or of `re`."""


def run(job: Literal["query", "grep"], *arguments: Any) -> Any:
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _START, _HOME],
            input=marshal.dumps((job, *arguments)),
            capture_output=True,
            timeout=worker.MAX_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise FootnoteError(t(f"tables.slow_{job}", seconds=worker.MAX_SECONDS)) from None
    except (subprocess.CalledProcessError, OSError) as error:
        said = getattr(error, "stderr", b"").decode(errors="replace").strip().rpartition("\n")[2]
        raise FootnoteError(t("tables.worker_failed", reason=said or type(error).__name__)) from error
    outcome, result = marshal.loads(done.stdout)
    if outcome == "invalid":
        raise Invalid(result)
    if outcome == "memory":
        raise FootnoteError(t("tables.out_of_memory", limit=worker.MAX_MEMORY_MB))
    if outcome == "rows":
        raise FootnoteError(t("tables.too_many_rows", rows=worker.MAX_ROWS, size=worker.MAX_RESULT_MB))
    return result
