"""What ten times the input costs, in CPU time and in space: python -m benchmarks.growth"""

import argparse
import gc
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from assistant import Workspace
from assistant.claims.citations import Source
from assistant.claims.verdicts import check_answer
from assistant.react.events import TurnStarted
from assistant.react.transcript import of_kind
from tests.servers.chat import ChatServer, calls, say

LIMIT = 15
# CPU seconds under "time", and bytes under "space".
Costs = dict[str, float]


@dataclass(frozen=True)
class Case:
    label: str
    size: int
    # Takes the size, and an empty folder to work in.
    run: Callable[[int, Path], Costs]


def blank_lines(size: int, _work: Path) -> Costs:
    answer = "Prune in February [1]." + "\n" * size + "It gave 14 kg [1]."
    source = Source(title="Apple tree", text="Prune in February. It gave 14 kg.", path="Apple tree.md")
    with _timed() as costs:
        citations = check_answer(answer, {1: source}).citations
    _expect([citation.verified for citation in citations] == [True], "the citation was not verified")
    return costs


def tags_and_sections(size: int, work: Path) -> Costs:
    sections = (f"## Part {n}\n\n{f'Something happened on day {n}. ' * 10}#topic{n}\n\n" for n in range(size))
    with _opened(work, {"Log.md": ""}) as workspace:
        workspace.index.update()
    empty = _index_bytes(work)
    with _opened(work, {"Log.md": "".join(sections)}) as workspace, _timed() as costs:
        workspace.index.update()
        tags = len(workspace.index.tags())
    _expect(tags == size, f"{tags} of {size} tags were indexed")
    return costs | {"space": _index_bytes(work) - empty}


def index_notes(size: int, work: Path) -> Costs:
    """Links come from beside an index, from below it, and from a folder that has none."""
    notes = {}
    for n in range(size):
        notes[f"topics/{n}/index.md"] = f"About topic {n}."
        for path in (f"topics/{n}/note.md", f"topics/{n}/more/detail.md", f"journal/{n}/day.md"):
            notes[path] = "Back to [[index]]."
    with _opened(work, notes) as workspace:
        with _timed() as costs:
            workspace.index.update()
        linking = {note.path for note in workspace.index.backlinks("topics/1/index.md")}
    _expect(linking == {"topics/1/note.md", "topics/1/more/detail.md"}, "links led to the wrong index")
    return costs


def edits(size: int, work: Path) -> Costs:
    notes = {f"Note {n}.md": f"Text number {n}.\n" for n in range(size)}
    tagging = [("add_tag", {"filename": path, "tag": "seen"}) for path in notes]
    with ChatServer() as chat, _opened(work, notes, **chat.env) as workspace:
        chat.script(calls(*tagging, size=1000), say("Proposed."))
        workspace.index.update()
        with _timed() as costs:
            events = list(workspace.ask("Tag every note as seen"))
        proposed = len(workspace.edits.pending(of_kind(events, TurnStarted)[0].conversation))
    _expect(proposed == size, f"{proposed} of {size} edits were proposed: {events[-1]}")
    return costs


CASES = {
    case.run.__name__: case
    for case in (
        Case("blank lines in a cited answer", 3000, blank_lines),
        Case("tags and sections in one note", 200, tags_and_sections),
        Case("folders that each have an index.md", 150, index_notes),
        Case("edits proposed in one turn", 150, edits),
    )
}


def measure(case: Case, size: int, repeats: int) -> dict[str, tuple[float, float]]:
    """Each cost at `size` and at ten times that. The sizes take turns, and the least of each is kept."""
    _once(case, 2)  # Imports and caches would otherwise be charged to the small size, and hide growth.
    small, large = zip(*[(_once(case, size), _once(case, size * 10)) for _ in range(repeats)], strict=True)
    return {name: (min(run[name] for run in small), min(run[name] for run in large)) for name in small[0]}


def _once(case: Case, size: int) -> Costs:
    with tempfile.TemporaryDirectory() as work:
        return case.run(size, Path(work))


@contextmanager
def _timed() -> Iterator[Costs]:
    costs: Costs = {}
    gc.collect()
    started = time.process_time()
    yield costs
    costs["time"] = time.process_time() - started


def _opened(work: Path, notes: Mapping[str, str], **settings: str) -> Workspace:
    for name, text in notes.items():
        (path := work / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return Workspace.open(
        work / "notes",
        FOOTNOTE_DATA_DIR=str(work / "data"),
        EMBEDDING_MODEL="none",
        TIKTOKEN_VOCABULARY_URL="off",
        **settings,
    )


def _index_bytes(work: Path) -> int:
    return sum(file.stat().st_size for file in work.glob("data/*/index.db*"))


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise SystemExit(f"The work that was measured went wrong: {otherwise}")


def _shown(name: str, cost: float) -> str:
    return f"{cost * 1000:,.1f} ms" if name == "time" else f"{cost / 1e6:.2f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--size", type=int, help="the smaller size, in place of each case's own")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if args.repeats < 1 or (args.size is not None and args.size < 2):
        parser.error("--repeats must be at least 1, and --size at least 2")

    over = False
    for case in map(CASES.__getitem__, args.cases):
        size = args.size or case.size
        for name, (small, large) in measure(case, size, args.repeats).items():
            # A tiny input can cost less than a page of the index, or a tick of the clock.
            ratio = large / small if small else math.nan
            over |= ratio > LIMIT
            print(
                f"{case.label}, {size:,} to {size * 10:,}: {ratio:.1f} times the {name}"
                f" ({_shown(name, small)} to {_shown(name, large)})"
                + f", over the limit of {LIMIT}"
                * (ratio > LIMIT),
                flush=True,
            )
    sys.exit(over)


if __name__ == "__main__":
    main()
