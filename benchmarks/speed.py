"""Time indexing and search on a folder, as ratios: python -m benchmarks.speed NOTES WORK"""

import argparse
import os
import secrets
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

from assistant import Workspace
from benchmarks.program import FOOTNOTE, Program
from benchmarks.sets import spread

_QUERIES = 200
_QUERY_LENGTH = 80
_SAVES = 4
_COLD_STARTS = 7
_LOG_BYTES = 15_000_000
_GIVE_UP_SECONDS = 600

Measure = Callable[[], float]


@dataclass(frozen=True)
class Bench:
    ours: Program
    peer: Program | None
    qmd: list[str] | None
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

    def open(self, notes: Path, data: Path, **settings: str) -> Workspace:
        return Workspace.open(notes, FOOTNOTE_DATA_DIR=str(data), **settings)


def in_turns(measures: Mapping[str, Measure], repeats: int) -> Iterator[str]:
    """Each beside the first. They take turns, so that a busy moment on the machine slows them all."""
    rounds = [[measure() for measure in measures.values()] for _ in range(repeats)]
    for at, name in enumerate(measures):
        line, ratio = (
            f"{name}: {_seconds([times[at] for times in rounds])}",
            median(t[at] / t[0] for t in rounds),
        )
        yield f"  {line}, {ratio:.2f} times the first, which is {1 / ratio:.2f} times this" if at else line


def keywords(bench: Bench) -> Iterator[str]:
    whole = replace(bench.ours, data=bench.work / "scratch")
    tenth = replace(whole, notes=bench.copy("tenth", bench.files[::10]), data=bench.work / "tenth-data")
    measures: dict[str, Measure] = {
        "keyword-searchable": lambda: whole.index_afresh("--keyword-only").seconds,
        "a tenth of the notes": lambda: tenth.index_afresh("--keyword-only").seconds,
    }
    if bench.qmd:
        measures["qmd"] = partial(_qmd, bench.qmd, whole.notes, bench.work / "qmd")
    yield from in_turns(measures, bench.repeats)
    yield f"data folder: {sum(file.stat().st_size for file in whole.data.rglob('*')) / 1e6:.1f} MB"


def index(bench: Bench) -> Iterator[str]:
    peaks: dict[str, float] = {}
    shares = []

    def build(program: Program) -> float:
        timed = program.index_afresh()
        peaks[program.data.name] = max(peaks.get(program.data.name, 0), timed.peak_mb)
        return timed.seconds

    def watched() -> float:
        shutil.rmtree(bench.ours.data, ignore_errors=True)
        with bench.open(bench.ours.notes, bench.ours.data) as workspace, ThreadPoolExecutor(1) as pool:
            started, building = time.perf_counter(), pool.submit(bench.ours.run, "index")
            while not building.done() and ((now := workspace.index.status()).to_embed or not now.embedded):
                time.sleep(max(0.2, (time.perf_counter() - started) / 100))
            searchable, timed = time.perf_counter() - started, building.result()
        shares.append(searchable / timed.seconds)
        peaks["footnote"] = max(peaks.get("footnote", 0), timed.peak_mb)
        return timed.seconds

    peer = {"peer": partial(build, bench.peer)} if bench.peer else {}
    yield from in_turns({"full index": watched} | peer, bench.repeats)
    yield f"every passage is searchable by meaning after {median(shares):.2f} of the full index"
    yield "peak memory of one process: " + ", ".join(f"{name} {peak:.0f} MB" for name, peak in peaks.items())


def cold(bench: Bench) -> Iterator[str]:
    def search(program: Program, *options: str) -> Measure:
        queries = cycle(bench.queries)
        return lambda: program.run("search", next(queries), *options).seconds

    for program in filter(None, [bench.ours, bench.peer]):
        program.run("index")
        program.run("search", bench.queries[-1])
    measures = {"cold search by keywords": search(bench.ours, "--keyword-only")}
    if shutil.which("rg"):
        measures["ripgrep"] = partial(_timed, ["rg", "-i", "-c", "-F", "folder", str(bench.ours.notes)])
    measures["with the model"] = search(bench.ours)
    measures["with the second look"] = search(bench.ours, "--rerank")
    yield from in_turns(measures, _COLD_STARTS * bench.repeats)
    if bench.peer:
        yield from in_turns({"cold search": search(bench.ours), "peer": search(bench.peer)}, bench.repeats)
    yield f"peak memory of {len(bench.queries)} searches: {bench.ours.search_all(bench.queries)[1]:.0f} MB"


def warm(bench: Bench) -> Iterator[str]:
    def search(workspace: Workspace, rerank: bool = False) -> Measure:
        workspace.index.update()
        queries = cycle(bench.queries)

        def once() -> float:
            started = time.perf_counter()
            workspace.index.search_now(next(queries), rerank=rerank)
            return time.perf_counter() - started

        return once

    few = bench.copy("tenth", bench.files[::10])
    with (
        bench.open(bench.ours.notes, bench.ours.data) as whole,
        bench.open(few, bench.work / "tenth-data") as tenth,
    ):
        measures = {"warm search": search(whole), "a tenth of the notes": search(tenth)}
        yield from in_turns(measures | {"with the second look": search(whole, True)}, len(bench.queries))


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
    """Saves notes in a copy of the folder while bulk work goes on, and searches for them."""
    root = bench.copy("followed", bench.files)
    shutil.rmtree(data := bench.work / "scratch", ignore_errors=True)

    def saves(beside: Callable[[], object] = lambda: None) -> str:
        delays = []
        for file in spread(bench.files, _SAVES):
            beside()
            _append(root / file.relative_to(bench.ours.notes), word := f"w{secrets.token_hex(6)}")
            delays.append(_wait(lambda: any(word in hit.text for hit in workspace.search(word).hits)))
            time.sleep(0.7)
        return _seconds(delays)

    with bench.open(root, data) as workspace:
        notes, started = workspace.index, time.perf_counter()
        notes.follow()
        _wait(lambda: notes.status().notes > 0)
        yield f"a note saved during the first reading is found after {saves()}"
        _wait(lambda: notes.status().whole)
        yield f"  the reading took {time.perf_counter() - started:.1f} s"
        _wait(lambda: (status := notes.status()).embedded > 0 or not status.model)
        yield f"one saved during the first embedding: {saves()}"
        times = [notes.search(query).ms for query in bench.queries[:60]]
        yield f"  a search with {notes.status().to_embed} passages left: {_milliseconds(times[2:])}"

        lines = (f"{n} {line}" for n, line in zip(range(_LOG_BYTES // 40), cycle(bench.queries)))
        (log := root / "log.md").write_bytes("\n".join(lines).encode()[:_LOG_BYTES].rpartition(b"\n")[0])
        started = time.perf_counter()
        notes.refresh()
        yield f"reading a log of {log.stat().st_size / 1e6:.0f} MB: {time.perf_counter() - started:.1f} s"
        for _ in range(bench.repeats):
            yield f"  a note saved while it grows: {saves(partial(_append, log, 'One more line.'))}"


STEPS = {step.__name__: step for step in (keywords, index, cold, warm, rebuild, follow)}


def query_from(file: Path) -> str:
    """The start of the line with the most letters, which is usually a sentence."""
    lines = file.read_text(encoding="utf-8", errors="replace").split("\n")
    line = max(lines, key=lambda text: sum(map(str.isalpha, text)) * ("://" not in text and "`" not in text))
    return " ".join(line.lstrip("#>-* \t").split())[:_QUERY_LENGTH].lstrip("-") or file.stem


def _qmd(command: list[str], notes: Path, home: Path) -> float:
    shutil.rmtree(home, ignore_errors=True)
    places = {"XDG_CACHE_HOME": str(home / "cache"), "XDG_CONFIG_HOME": str(home / "config")}
    return _timed([*command, "collection", "add", str(notes), "--name", "notes"], **places)


def _timed(command: list[str], **env: str) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, env=os.environ | env, capture_output=True)
    if done.returncode and done.stderr:
        raise SystemExit(done.stderr.decode(errors="replace")[-1000:])
    return time.perf_counter() - started


def _append(file: Path, line: str) -> None:
    with file.open("a", encoding="utf-8") as note:
        note.write(f"\n{line}\n")


def _wait(condition: Callable[[], bool]) -> float:
    started = time.perf_counter()
    while not condition():
        if time.perf_counter() - started > _GIVE_UP_SECONDS:
            raise SystemExit(f"The index did not follow the folder within {_GIVE_UP_SECONDS} s")
        time.sleep(0.05)
    return time.perf_counter() - started


def _seconds(times: Sequence[float]) -> str:
    return f"{median(times):.3g} s ({min(times):.3g} to {max(times):.3g})"


def _milliseconds(times: Sequence[float]) -> str:
    return f"median {median(times):.0f} ms, 95% {quantiles(times, n=20, method='inclusive')[-1]:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="a folder of Markdown notes; it is only read")
    parser.add_argument("work", type=Path, help="for indexes and copies of the notes")
    parser.add_argument(
        "--peer", type=shlex.split, metavar="COMMAND", help="a program with the same commands"
    )
    parser.add_argument("--qmd", type=shlex.split, metavar="COMMAND", help="qmd, to read the folder beside")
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
    bench = Bench(
        Program(FOOTNOTE, notes, work / "footnote"), peer, args.qmd, work, files, queries, args.repeats
    )
    print(f"{notes.name}: {len(files)} notes")
    for name in args.steps:
        for line in STEPS[name](bench):
            print(line, flush=True)


if __name__ == "__main__":
    main()
