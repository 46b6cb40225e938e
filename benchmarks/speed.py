"""Time indexing and search on a folder, alone or beside a peer: python -m benchmarks.speed NOTES WORK"""

import argparse
import secrets
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median, quantiles

from benchmarks.program import FOOTNOTE, Program
from benchmarks.sets import spread

_QUERIES = 200
_QUERY_LENGTH = 80
_EDITS = 8
_GIVE_UP_SECONDS = 600


@dataclass(frozen=True)
class Bench:
    ours: Program
    peer: Program | None
    work: Path
    files: list[Path]
    queries: list[str]
    repeats: int

    def copy(self, name: str, files: Sequence[Path]) -> Path:
        shutil.rmtree(root := self.work / name, ignore_errors=True)
        for file in files:
            target = root / file.relative_to(self.ours.notes)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, target)
        return root

    def compare(self, label: str, measure: Callable[[Program], float]) -> str:
        """The two take turns, so that a busy moment on the machine slows both."""
        if self.peer is None:
            return f"{label}: {_seconds([measure(self.ours) for _ in range(self.repeats)])}"
        ours, theirs = zip(
            *[(measure(self.ours), measure(self.peer)) for _ in range(self.repeats)], strict=True
        )
        return (
            f"{label}: {_seconds(ours)}, peer {_seconds(theirs)}, ratio {median(ours) / median(theirs):.2f}"
        )


def keywords(bench: Bench) -> Iterator[str]:
    whole = replace(bench.ours, data=bench.work / "scratch")
    tenth = replace(whole, notes=bench.copy("tenth", bench.files[::10]))
    small, large, again = [], [], []
    for _ in range(bench.repeats):
        small.append(tenth.index_afresh("--keyword-only").seconds)
        large.append(whole.index_afresh("--keyword-only").seconds)
        again.append(whole.run("index", "--keyword-only").seconds)
    yield f"keyword index: {_seconds(large)}"
    yield f"a tenth of the notes: {_seconds(small)}, ratio {median(large) / median(small):.1f}"
    yield f"start with nothing changed: {_seconds(again)}"


def index(bench: Bench) -> Iterator[str]:
    peaks: dict[Path, float] = {}

    def build(program: Program) -> float:
        timed = program.index_afresh()
        peaks[program.data] = max(peaks.get(program.data, 0), timed.peak_mb)
        return timed.seconds

    yield bench.compare("full index", build)
    yield "peak memory: " + ", ".join(f"{data.name} {peak:.0f} MB" for data, peak in peaks.items())


def search(bench: Bench) -> Iterator[str]:
    programs = list(filter(None, [bench.ours, bench.peer]))
    for program in programs:
        program.run("index")
    yield bench.compare("cold search", lambda program: program.run("search", bench.queries[0]).seconds)
    for program in programs:
        times, peak = program.search_all(bench.queries)
        yield f"warm search, {program.data.name}: {_milliseconds(times[2:])}, peak memory {peak:.0f} MB"


def rebuild(bench: Bench) -> Iterator[str]:
    """Searches in one process while another fills Chroma again."""
    bench.ours.run("index")
    for folder in bench.ours.data.glob("*/chroma"):
        shutil.rmtree(folder)
    with ThreadPoolExecutor(1) as pool:
        rebuilding = pool.submit(bench.ours.run, "index")
        times, _ = bench.ours.search_all(bench.queries[:30])
        yield f"search during a rebuild of Chroma: {_milliseconds(times[2:])}"
        yield f"the rebuild: {rebuilding.result().seconds:.1f} s"


def follow(bench: Bench) -> Iterator[str]:
    """Edits a copy of the folder, and searches it, while its first embedding run goes on."""
    from assistant import Workspace

    root = bench.copy("followed", bench.files)
    shutil.rmtree(data := bench.work / "scratch", ignore_errors=True)
    with Workspace.open(root, FOOTNOTE_DATA_DIR=str(data)) as workspace:
        notes = workspace.index
        notes.follow()
        notes.catch_up()
        _wait(lambda: (status := notes.status()).embedded > 0 or not status.model)
        delays = []
        for file in spread(bench.files, _EDITS):
            word = f"w{secrets.token_hex(6)}"
            with (root / file.relative_to(bench.ours.notes)).open("a", encoding="utf-8") as note:
                note.write(f"\n{word}\n")
            delays.append(_wait(lambda: bool(notes.search(word, keyword_only=True).hits)))  # noqa: B023
            time.sleep(1)
        yield f"a saved edit is searchable after: {_seconds(delays)}"
        times = [notes.search(query).ms for query in bench.queries[:60]]
        yield f"search with {notes.status().to_embed} chunks left to embed: {_milliseconds(times[2:])}"


STEPS = {step.__name__: step for step in (keywords, index, search, rebuild, follow)}


def query_from(file: Path) -> str:
    """The start of the line with the most letters, which is usually a sentence."""
    lines = file.read_text(encoding="utf-8", errors="replace").split("\n")
    line = max(lines, key=lambda text: sum(map(str.isalpha, text)) * ("://" not in text and "`" not in text))
    return " ".join(line.lstrip("#>-* \t").split())[:_QUERY_LENGTH].lstrip("-") or file.stem


def _wait(condition: Callable[[], bool]) -> float:
    started = time.perf_counter()
    while not condition():
        if time.perf_counter() - started > _GIVE_UP_SECONDS:
            raise SystemExit(f"The index did not follow the folder within {_GIVE_UP_SECONDS} s")
        time.sleep(0.05)
    return time.perf_counter() - started


def _seconds(times: Sequence[float]) -> str:
    return f"{median(times):.2f} s ({min(times):.2f} to {max(times):.2f})"


def _milliseconds(times: Sequence[float]) -> str:
    return f"median {median(times):.0f} ms, 95% {quantiles(times, n=20, method='inclusive')[-1]:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="a folder of Markdown notes; it is only read")
    parser.add_argument("work", type=Path, help="for indexes and copies of the notes")
    parser.add_argument(
        "--peer", type=shlex.split, metavar="COMMAND", help="a program with the same commands"
    )
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    notes, work = args.notes.resolve(), args.work.resolve()
    if len(files := sorted(notes.rglob("*.md"))) < 10:
        parser.error(f"{notes} has fewer than 10 Markdown notes")
    if work.is_relative_to(notes) or notes.is_relative_to(work):
        parser.error("the notes folder and the work folder must not hold each other")
    peer = Program(args.peer, notes, work / "peer") if args.peer else None
    queries = [query_from(file) for file in spread(files, _QUERIES)]
    bench = Bench(Program(FOOTNOTE, notes, work / "footnote"), peer, work, files, queries, args.repeats)
    print(f"{notes.name}: {len(files)} notes")
    for name in args.steps:
        for line in STEPS[name](bench):
            print(line, flush=True)


if __name__ == "__main__":
    main()
