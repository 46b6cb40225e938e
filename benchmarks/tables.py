"""Time going through a whole folder, beside ripgrep: python -m benchmarks.tables NOTES WORK"""

import argparse
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from assistant import Workspace
from assistant.search.indexing import rows

_TEXTS = ("archive", "more information", "压缩", "no such text anywhere")
_QUERIES = (
    "SELECT folder, count(*), sum(words) FROM notes GROUP BY folder",
    "SELECT level, count(*) FROM headings GROUP BY level",
)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _beside(label: str, ours: Callable[[], object], theirs: Callable[[], object], repeats: int) -> None:
    """The two take turns, so that a busy moment on the machine slows both."""
    first = _seconds(ours)
    own, other = map(median, zip(*[(_seconds(ours), _seconds(theirs)) for _ in range(repeats)], strict=True))
    print(
        f"{label}: {own:.3f} s beside {other:.3f} s, ratio {own / other:.2f} (the first call {first:.2f} s)"
    )


def _ripgrep(notes: Path, text: str) -> int:
    found = subprocess.run(["rg", "-iFn", "--no-ignore", text, notes], capture_output=True, check=False)
    return found.stdout.count(b"\n")


def _open(notes: Path, work: Path) -> Workspace:
    return Workspace.open(notes, FOOTNOTE_DATA_DIR=str(work / "tables"), EMBEDDING_MODEL="none")


def _first_index(notes: Path, work: Path) -> None:
    shutil.rmtree(work / "tables", ignore_errors=True)
    with _open(notes, work) as workspace:
        workspace.index.refresh()


def _first_index_without_tables(notes: Path, work: Path) -> None:
    with patch.multiple(rows, structure_of=lambda _: {}, words_in=lambda _: 0):
        _first_index(notes, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="a folder of Markdown notes; it is only read")
    parser.add_argument("work", type=Path, help="for the index")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if not shutil.which("rg"):
        parser.error("install ripgrep, so that `rg` is on the PATH")

    whole, bare = (
        partial(index, args.notes, args.work) for index in (_first_index, _first_index_without_tables)
    )
    _beside("first index, beside one with no tables", whole, bare, args.repeats)
    whole()
    with _open(args.notes, args.work) as workspace:
        for text in _TEXTS:
            ripgrep = partial(_ripgrep, args.notes, text)
            _beside(f"grep {text!r}", partial(workspace.grep, text), ripgrep, 3 * args.repeats)
            print(f"  {workspace.grep(text).total} lines, and {ripgrep()} by ripgrep")
        for sql in _QUERIES:
            _beside(
                sql, partial(workspace.query, sql), partial(_ripgrep, args.notes, _TEXTS[0]), 3 * args.repeats
            )


if __name__ == "__main__":
    main()
