"""Move, retag and undo on a copy of a folder, and check the result: python -m benchmarks.moves FOLDER"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from assistant import FootnoteError, Workspace
from assistant.vault.names import moved
from benchmarks.sets import spread

_LINKS = "SELECT path, line, resolved FROM links WHERE resolved IS NOT NULL"
_TAG = "benchmark-tag"


def graph_after(links: Iterable[Sequence[object]], moves: Mapping[str, str]) -> set[tuple[object, ...]]:
    """Where each link that leads somewhere should be, and should lead."""
    return {(moved(str(path), moves), line, moved(str(to), moves)) for path, line, to in links if to}


def measure(root: Path, data: Path, count: int) -> Iterator[str]:
    def files() -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}

    with Workspace.open(root, FOOTNOTE_DATA_DIR=str(data), EMBEDDING_MODEL="none") as workspace:
        edits, before, started = workspace.edits, files(), time.perf_counter()
        workspace.index.update()
        reading = time.perf_counter() - started

        linked = [
            str(path) for path, _ in Counter(row[2] for row in workspace.query(_LINKS).rows).most_common()
        ]
        wishes = {
            path: f"moved {n}/New name {n}"
            for n, path in enumerate([*linked[: count // 2], *spread(linked[count:], count // 2)])
        }
        wishes |= {
            folder: f"moved/deeper/{n}"
            for n, folder in enumerate([f for f in workspace.index.folders() if "/" not in f][:2])
        }
        sets, mended, astray, refused = 0, 0, 0, []
        for path, to in wishes.items():
            links = workspace.query(_LINKS).rows
            try:
                done = edits.approve(workspace.tidying.move(path, to).conversation).edits
            except FootnoteError as error:
                refused.append(str(error))
                continue
            moves = {edit.path: edit.moved_to for edit in done if edit.moved_to}
            astray += len(graph_after(links, moves) - set(map(tuple, workspace.query(_LINKS).rows)))
            sets, mended = sets + 1, mended + len(done) - 1
        yield f"{sets} moves mended {mended} files, and {astray} of {len(links)} links went astray"
        yield from (f"  refused: {reason}" for reason in refused)
        for _ in range(sets):
            edits.undo()
        yield f"every byte came back: {files() == before}"

        for path in workspace.index.paths():
            with (root / path).open("ab") as note:
                note.write(f"\n\n#{_TAG}\n".encode())
        conversation = workspace.tidying.retag(_TAG, "renamed").conversation
        started = time.perf_counter()
        changed = len(edits.approve(conversation).edits)
        ratio = (time.perf_counter() - started) / reading
        yield f"approving a retag of {changed} notes: {ratio:.1f} times the first reading ({reading:.1f} s)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="it is only read")
    parser.add_argument(
        "--moves", type=int, default=20, help="of notes that are linked to, besides two folders"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        root = shutil.copytree(args.folder, Path(work, "notes"), symlinks=True)
        for line in measure(root, Path(work, "data"), args.moves):
            print(line, flush=True)


if __name__ == "__main__":
    main()
