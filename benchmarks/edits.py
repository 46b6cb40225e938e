"""Tags every note in a copy of a folder, then undoes it: `python -m benchmarks.edits FOLDER`."""

import argparse
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import yaml

from assistant.edits.changes import Changes
from assistant.edits.naming import is_logseq
from assistant.edits.properties import with_tags
from assistant.edits.splices import Refused
from assistant.memory.conversations import Conversations
from assistant.storage.state import open_state
from assistant.text.decoding import decode, decode_exactly
from assistant.vault.names import is_markdown
from assistant.vault.notes import read_note
from assistant.vault.walk import walk

TAG = "benchmark-tag"
_TAG_LINE = re.compile(r"""[\s-]*["']?(?:tags?|标签|標籤)["']? *[:=]""", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)


@dataclass
class Report:
    notes: int = 0
    tagged: int = 0
    read_by_pyyaml: int = 0
    refusals: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)


def only_tag_lines_differ(before: bytes, after: bytes) -> bool:
    """One line with the tag is new or takes the place of the tags line. A new header brings its frame."""
    first, second = decode_exactly(before), decode_exactly(after)
    old, new = (decoded.text.splitlines(keepends=True) for decoded in (first, second))
    steps = [step for step in SequenceMatcher(None, old, new).get_opcodes() if step[0] != "equal"]
    gone = [line for _, a, b, _, _ in steps for line in old[a:b]]
    come = [line for _, _, _, c, d in steps for line in new[c:d]]
    if len(gone) == 1 and gone[0] == old[-1] and come[0].rstrip("\r\n") == gone[0]:
        # The last line had no line end, and needs one now.
        gone, come = [], come[1:]
    frame = [line.strip() for line in come if TAG not in line]
    return (
        (first.encoding, first.bom) == (second.encoding, second.bom)
        and len(come) == len(frame) + 1
        and (not frame or (frame in (["---", "---"], [""]) and second.text.endswith(first.text)))
        and len(gone) <= 1
        and all(_TAG_LINE.match(line) for line in gone)
    )


def measure(folder: Path) -> Report:
    report = Report()
    with tempfile.TemporaryDirectory() as temporary:
        root = shutil.copytree(folder, Path(temporary) / "notes", symlinks=True)
        database = open_state(Path(temporary) / "state.db")
        changes, conversation = Changes(database, root), Conversations(database).create("Tag all").id
        original = _files(root)
        paths = list(filter(is_markdown, walk(root).files))
        report.notes = len(paths)

        started = time.perf_counter()
        for path in paths:
            try:
                changes.propose(conversation, path, partial(_tagged, root, path), "tag")
            except Refused as refusal:
                report.refusals[re.sub(r"\d+", "N", str(refusal).replace(path, "NOTE"))] += 1
        report.seconds["propose"] = time.perf_counter() - started
        if _files(root) != original:
            report.failures.append("Proposing wrote to the folder.")

        if changes.pending():
            started = time.perf_counter()
            applied = {edit.path for edit in changes.approve(conversation).edits if edit.status == "applied"}
            report.seconds["approve"] = time.perf_counter() - started
            _check(report, root, original, applied)
            started = time.perf_counter()
            changes.undo()
            report.seconds["undo"] = time.perf_counter() - started
        if _files(root) != original:
            report.failures.append("Undo did not restore every byte and permission.")
        database.close()
    return report


def _tagged(root: Path, path: str, data: bytes | None) -> bytes:
    return with_tags(path, data or b"", [TAG], is_logseq(root, path))


def _files(root: Path) -> dict[str, tuple[bytes, int]]:
    files = (file for file in root.rglob("*") if file.is_file())
    return {file.relative_to(root).as_posix(): (file.read_bytes(), file.stat().st_mode) for file in files}


def _check(report: Report, root: Path, original: dict[str, tuple[bytes, int]], applied: set[str]) -> None:
    report.tagged = len(applied)
    for path, (after, mode) in _files(root).items():
        before, old_mode = original[path]
        if mode != old_mode or (path not in applied and after != before):
            report.failures.append(f"{path}: changed unasked")
        elif path not in applied:
            continue
        elif TAG not in read_note(root, path).tags or not only_tag_lines_differ(before, after):
            report.failures.append(f"{path}: lacks the tag, or differs in other lines")
        elif (old := _by_pyyaml(before)) is not None:
            report.read_by_pyyaml += 1
            new = _by_pyyaml(after) or {}
            differing = [key for key in {*old, *new} if old.get(key) != new.get(key)]
            if len(differing) != 1 or TAG not in str(new.get(differing[0])):
                report.failures.append(f"{path}: PyYAML reads another change")


def _by_pyyaml(data: bytes) -> dict[object, object] | None:
    """A second opinion, from a parser that is set up as other programs do it."""
    try:
        found = _FRONT_MATTER.match(decode(data))
        loaded = yaml.safe_load(found[1]) if found else None
    except (yaml.YAMLError, ValueError):
        return None
    return loaded if isinstance(loaded, dict) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder")
    report = measure(folder)
    print(f"{report.notes} notes, {report.tagged} tagged, {report.read_by_pyyaml} also checked with PyYAML")
    print(", ".join(f"{step} {seconds:.2f} s" for step, seconds in report.seconds.items()))
    for reason, count in report.refusals.most_common():
        print(f"{count} refused: {reason}")
    print("\n".join(report.failures) or "Only tag lines differed, and undo restored every byte.")
    sys.exit(bool(report.failures))


if __name__ == "__main__":
    main()
