"""A program with Footnote's `index` and `search` commands, timed from outside. Linux and macOS."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FOOTNOTE = (sys.executable, str(Path(__file__).parents[1] / "agent.py"))
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    output: str


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    notes: Path
    data: Path

    def run(self, *arguments: str, lines: Sequence[str] = ()) -> Timed:
        env = os.environ | {"NOTES_DIR": str(self.notes), "FOOTNOTE_DATA_DIR": str(self.data)}
        # An installed program does not compile itself at each start.
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8") as given,
            tempfile.TemporaryFile("w+", encoding="utf-8") as output,
            tempfile.TemporaryFile("w+", encoding="utf-8") as errors,
        ):
            given.writelines(f"{line}\n" for line in lines)
            given.seek(0)
            started = time.perf_counter()
            process = subprocess.Popen(
                [*self.command, *arguments, "--json"], stdin=given, stdout=output, stderr=errors, env=env
            )
            # Unlike `wait`, this tells the one child's peak memory.
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode:
                raise SystemExit(
                    f"{process.args!r} exited with {process.returncode}:\n{errors.read()[-1000:]}"
                )
            return Timed(seconds, usage.ru_maxrss * _BYTES_PER_RSS_UNIT / 1e6, output.read())

    def index_afresh(self, *options: str) -> Timed:
        shutil.rmtree(self.data, ignore_errors=True)
        return self.run("index", *options)

    def search_all(self, queries: Sequence[str]) -> tuple[list[float], float]:
        """Each search's milliseconds as the program reports them, and its peak memory."""
        timed = self.run("search", "--batch", lines=queries)
        return [json.loads(line)["ms"] for line in timed.output.split("\n") if line], timed.peak_mb
