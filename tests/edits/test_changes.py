import itertools
import multiprocessing
import os
import shutil
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest

from assistant.edits import writer
from assistant.edits.changes import Changes
from assistant.edits.journal import Journal
from assistant.edits.splices import Refused
from assistant.errors import FootnoteError, SettingsError
from assistant.memory.conversations import Conversations
from assistant.storage.state import open_state
from benchmarks.edits import measure, only_tag_lines_differ

BEFORE = {"a.md": b"a", "b.md": b"b"}
AFTER = {"a.md": b"a+", "b.md": b"b+", "new": None, "new/c.md": b"+"}
DISK_CALLS = ("write", "truncate", "flush", "fsync", "link", "unlink", "mkdir", "rmdir")
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks")


class Desk:
    """A notes folder with its state. Every use opens the state anew, as a new process would."""

    def __init__(self, folder):
        self.root, self.state = folder / "notes", folder / "state.db"
        self.root.mkdir(parents=True)
        for path, data in BEFORE.items():
            (self.root / path).write_bytes(data)
        with self.database() as database:
            self.chat, self.other = (Conversations(database).create("Q").id for _ in range(2))

    @contextmanager
    def database(self):
        database = open_state(self.state)
        try:
            yield database
        finally:
            database.close()

    def __getattr__(self, name):
        def call(*args, **options):
            with self.database() as database:
                return getattr(Changes(database, self.root), name)(*args, **options)

        return call

    def add(self, path, text=b"+", chat=None):
        return self.propose(chat or self.chat, path, lambda data: (data or b"") + text, text.decode())

    def add_all(self):
        return [self.add(path) for path in ("a.md", "new/c.md", "b.md")]

    def files(self):
        found = self.root.rglob("*")
        return {f.relative_to(self.root).as_posix(): f.read_bytes() if f.is_file() else None for f in found}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def statuses(change_set):
    return [edit.status for edit in change_set.edits]


def test_edits_wait_for_approval_and_are_undone_after_the_folder_moves(desk):
    proposed = desk.add_all()
    assert desk.files() == BEFORE and desk.pending(desk.chat) == proposed == desk.pending()
    assert desk.pending(desk.other) == []

    approval = desk.approve(desk.chat)
    assert desk.files() == AFTER and statuses(approval) == ["applied"] * 3 and desk.history() == [approval]

    desk.root = desk.root.rename(desk.root.with_name("moved"))
    undo = desk.undo()
    assert desk.files() == BEFORE and statuses(undo) == statuses(desk.history()[0]) == ["undone"] * 3
    assert [d.kind for d in desk.decisions(desk.chat)] == ["approved", "undone"]
    assert desk.decisions(desk.chat, after=approval.id) == [undo]
    for again in (desk.undo, lambda: desk.undo(approval.id), lambda: desk.undo(undo.id)):
        with pytest.raises(FootnoteError, match="nothing to undo"):
            again()


def test_a_second_change_builds_on_the_first_under_a_new_id(desk):
    first, other, second = desk.add("a.md", b"1"), desk.add("b.md"), desk.add("a.md", b"2")
    assert desk.pending() == [second, other] and second.actions == ("1", "2") and "+a12" in second.diff
    assert desk.add("a.md", b"") is None
    with pytest.raises(FootnoteError, match="since they were shown"):
        desk.approve(desk.chat, shown=[first.id])
    desk.approve(desk.chat, shown=[first.id, other.id])
    assert desk.files() == {"a.md": b"a", "b.md": b"b+"} and desk.pending() == [second]
    assert desk.propose(desk.chat, "a.md", lambda _: b"a", "back") is None and desk.pending() == []


def test_only_the_chosen_edits_apply(desk):
    first, *_ = desk.add_all()
    with pytest.raises(SettingsError, match="typo"):
        desk.approve(desk.chat, only=["a.md", "typo"])
    assert len(desk.pending()) == 3
    assert statuses(desk.approve(desk.chat, only=[first.id, "b.md"])) == ["applied", "rejected", "applied"]
    assert desk.files() == {"a.md": b"a+", "b.md": b"b+"}


def test_a_rejection_keeps_its_reason_and_writes_nothing(desk):
    desk.add_all()
    rejection = desk.reject(desk.chat, "Wrong tag")
    assert desk.decisions(desk.chat) == [rejection] and rejection.reason == "Wrong tag"
    assert desk.files() == BEFORE and desk.history() == []
    with pytest.raises(FootnoteError, match="no edits waiting"):
        desk.approve(desk.chat)


def test_unknown_ids_are_named(desk):
    for call in (lambda: desk.approve("77"), lambda: desk.undo(77), lambda: desk.undo(int("7" * 30))):
        with pytest.raises(SettingsError, match="77"):
            call()


@pytest.mark.parametrize("mine", [b"mine", b"a+"])
def test_a_changed_note_is_a_conflict_and_the_rest_apply(desk, mine):
    desk.add_all()
    (desk.root / "a.md").write_bytes(mine)
    approval = desk.approve(desk.chat)
    assert statuses(approval) == ["conflict", "applied", "applied"] and "a.md" in approval.edits[0].problem
    desk.undo()
    assert desk.files() == BEFORE | {"a.md": mine}


def test_an_overtaken_edit_is_reported_with_the_next_decision(desk):
    desk.add("a.md", b"1")
    (desk.root / "a.md").write_bytes(b"mine")
    desk.add("a.md", b"2")
    assert statuses(desk.approve(desk.chat)) == ["conflict", "applied"] and desk.files()["a.md"] == b"mine2"


def test_a_read_only_note_is_refused_when_proposed(desk):
    (desk.root / "a.md").chmod(0o444)
    with pytest.raises(Refused, match="read-only"):
        desk.add("a.md")


@pytest.mark.parametrize("mount_point", [False, True])
def test_approving_or_undoing_while_the_folder_is_away_works_later(desk, mount_point):
    def fails_while_away(call):
        away = desk.root.rename(desk.root.with_name("away"))
        if mount_point:
            (desk.root / ".stfolder").mkdir(parents=True)
        with pytest.raises(FootnoteError, match="not there, or is empty"):
            call()
        assert not mount_point or desk.files() == {".stfolder": None}
        shutil.rmtree(desk.root, ignore_errors=True)
        away.rename(desk.root)
        call()

    desk.add("new.md")
    fails_while_away(lambda: desk.approve(desk.chat))
    assert desk.files() == BEFORE | {"new.md": b"+"}
    fails_while_away(desk.undo)
    assert desk.files() == BEFORE


def test_the_first_note_of_an_empty_folder_is_written_and_undone(desk):
    for path in BEFORE:
        (desk.root / path).unlink()
    desk.add("first.md")
    assert statuses(desk.approve(desk.chat)) == ["applied"] and statuses(desk.undo()) == ["undone"]
    assert desk.files() == {}


def test_an_edit_that_meets_a_full_drive_goes_on_waiting(desk, monkeypatch):
    *_, last = desk.add_all()
    with monkeypatch.context() as patch:
        patch.setattr(writer, "write", failing_on_b(writer.write))
        for total in (3, 1):
            with pytest.raises(FootnoteError, match=f"1 of {total} edits .* still waiting. The disk is full"):
                desk.approve(desk.chat)
    assert desk.pending() == [last] and len(desk.decisions(desk.chat)) == 1
    desk.approve(desk.chat)
    assert desk.files() == AFTER


def test_a_note_that_the_drive_left_half_written_is_mended_once_it_works_again(desk, monkeypatch):
    def failing(stream, data, size):
        stream.seek(0)
        stream.write(b"n")
        raise OSError(5, "Input/output error")

    (desk.root / "a.md").write_bytes(b"old")
    desk.propose(desk.chat, "a.md", lambda _: b"new", "change")
    with monkeypatch.context() as patch, pytest.raises(FootnoteError, match="partly written"):
        patch.setattr(writer, "_overwrite", failing)
        desk.approve(desk.chat)
    desk.recover()
    assert desk.files()["a.md"] == b"new" and statuses(desk.undo()) == ["undone"]


def test_undo_says_that_a_renamed_note_is_missing_and_works_once_it_is_back(desk):
    desk.add_all()
    desk.approve(desk.chat)
    moved = (desk.root / "new/c.md").rename(desk.root / "moved.md")
    for outcome in ("was undone, but", "was not undone"):
        with pytest.raises(FootnoteError, match=rf"{outcome}.* missing: new/c\.md"):
            desk.undo()
        assert desk.files() == BEFORE | {"new": None, "moved.md": b"+"}
    moved.rename(desk.root / "new/c.md")
    desk.undo()
    assert desk.files() == BEFORE


def test_a_mark_lasts_and_a_changed_diff_must_be_printed_again(desk):
    first, other = desk.add("a.md"), desk.add("b.md")
    desk.mark("printed", [first.id, other.id])
    desk.mark("unticked", [first.id])
    second = desk.add("a.md")
    assert (desk.marked("printed", desk.chat), desk.marked("unticked", desk.chat)) == (
        [other.id],
        [second.id],
    )


def test_undo_refuses_to_erase_later_work(desk):
    desk.add_all()
    first = desk.approve(desk.chat)
    desk.add("b.md", chat=desk.other)
    desk.approve(desk.other)
    with pytest.raises(FootnoteError, match=r"set 2 has changed the same lines of b\.md"):
        desk.undo(first.id)
    assert desk.files() == AFTER | {"b.md": b"b++"}
    desk.undo()
    desk.undo()
    assert desk.files() == BEFORE


def failing_on_b(write):
    def failing(root, path, expected, new):
        if path == "b.md":
            raise Refused("The disk is full.")
        write(root, path, expected, new)

    return failing


def test_an_undo_that_fails_halfway_restores_nothing(desk, monkeypatch):
    desk.add_all()
    approval = desk.approve(desk.chat)
    monkeypatch.setattr(writer, "write", failing_on_b(writer.write))
    with pytest.raises(FootnoteError, match="disk is full"):
        desk.undo()
    assert desk.files() == AFTER and desk.decisions(desk.chat) == [approval]


def test_deleting_a_conversation_keeps_only_what_was_applied(desk):
    desk.add("b.md")
    desk.reject(desk.chat, "A private reason")
    desk.add_all()
    desk.approve(desk.chat, only=["a.md"])
    desk.add("b.md")
    with desk.database() as database:
        Conversations(database).delete(desk.chat)
    (kept,) = desk.history()
    assert desk.pending() == [] and kept.conversation is None and statuses(kept) == ["applied"]
    assert b"private reason" not in desk.state.read_bytes()
    desk.undo()
    assert desk.files() == BEFORE


def try_approving(desk):
    with suppress(FootnoteError):
        desk.approve(desk.chat)


def test_racing_threads_apply_once(desk):
    desk.add_all()
    with desk.database() as database, ThreadPoolExecutor(6) as pool:
        changes = Changes(database, desk.root)
        attempts = [pool.submit(changes.approve, desk.chat) for _ in range(6)]
    assert sum(attempt.exception() is None for attempt in attempts) == 1 and desk.files() == AFTER


@needs_fork
def test_racing_processes_apply_once(desk):
    desk.add_all()
    racers = [
        multiprocessing.get_context("fork").Process(target=try_approving, args=[desk]) for _ in range(4)
    ]
    for racer in racers:
        racer.start()
    for racer in racers:
        racer.join()
    assert desk.files() == AFTER and [statuses(d) for d in desk.decisions(desk.chat)] == [["applied"] * 3]


def is_killed(step, call):
    """Runs `call` in a child, which kills itself after that many changes to the database or the disk."""

    def child():
        steps = itertools.count()

        def watch(frame, event, function):
            if event != "c_return":
                return
            stores = function.__name__ == "commit" and frame.f_locals.get("begin") != "BEGIN"
            writes = function.__name__ in DISK_CALLS
            is_text = isinstance(function.__self__, str | bytes)
            if (stores or (writes and not is_text)) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.setprofile(watch)
        with suppress(FootnoteError):
            call()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def after_each_kill(folder, prepare, call):
    for step in itertools.count():
        desk = Desk(folder / str(step))
        prepare(desk)
        if not is_killed(step, lambda desk=desk: call(desk)):
            assert step > 5
            return
        assert all(data in (BEFORE.get(p), AFTER[p]) for p, data in desk.files().items() if p in AFTER)
        yield desk


def approved(desk):
    desk.add_all()
    desk.approve(desk.chat)


@needs_fork
def test_an_approval_killed_at_any_step_applies_exactly_once(tmp_path):
    for desk in after_each_kill(tmp_path, Desk.add_all, try_approving):
        is_killed(2, desk.pending)
        try_approving(desk)
        assert desk.files() == AFTER and [statuses(d) for d in desk.decisions(desk.chat)] == [["applied"] * 3]
        desk.undo()
        assert desk.files() == BEFORE


@needs_fork
def test_an_undo_killed_at_any_step_is_all_or_nothing(tmp_path):
    for desk in after_each_kill(tmp_path, approved, lambda desk: desk.undo()):
        outcome = (statuses(desk.history()[0]), desk.files())
        assert outcome in ((["applied"] * 3, AFTER), (["undone"] * 3, BEFORE))


@needs_fork
def test_a_failing_undo_killed_at_any_step_is_all_or_nothing(tmp_path):
    def failing_undo(desk):
        writer.write = failing_on_b(writer.write)
        desk.undo()

    for desk in after_each_kill(tmp_path, approved, failing_undo):
        outcome = (statuses(desk.history()[0]), desk.files())
        assert outcome in ((["applied"] * 3, AFTER), (["undone"] * 3, BEFORE))


@needs_fork
def test_repeating_a_killed_undo_takes_back_no_second_set(desk):
    desk.add("first.md")
    desk.approve(desk.chat)
    approved(desk)
    assert is_killed(6, desk.undo)
    assert len(desk.undo().edits) == 3 and desk.files() == BEFORE | {"first.md": b"+"}


@needs_fork
def test_a_kill_in_the_middle_of_overwriting_loses_no_text(tmp_path):
    old, torn = b"The text of the note.\n", 0
    for step in itertools.count():
        desk = Desk(tmp_path / str(step))
        note = desk.root / "a.md"
        note.write_bytes(old)
        desk.propose(desk.chat, "a.md", lambda data: b"#tag\n" + data, "tag")
        if not is_killed(step, lambda desk=desk: (desk.approve(desk.chat), desk.undo())):
            break
        torn += note.read_bytes() not in (old, b"#tag\n" + old)
        desk.recover()
        is_applied = [statuses(past) for past in desk.history()] == [["applied"]]
        assert note.read_bytes() == b"#tag\n" * is_applied + old
    assert torn >= 2


@needs_fork
def test_the_earlier_text_is_rescued_when_a_note_is_changed_before_a_killed_approval_is_finished(desk):
    desk.add("a.md")
    assert any(is_killed(step, lambda: desk.approve(desk.chat)) and is_unfinished(desk) for step in range(9))
    (desk.root / "a.md").write_bytes(b"mine")
    (edit,) = desk.decisions(desk.chat)[0].edits
    (copy,) = desk.state.parent.glob("rescued/*/a.md")
    assert str(copy) in edit.problem and copy.read_bytes() == b"a" and desk.files()["a.md"] == b"mine"


def is_unfinished(desk):
    with desk.database() as database:
        return Journal(database, desk.root).unfinished() is not None


@pytest.mark.parametrize("during", ["approve", "undo"])
def test_a_copy_of_the_state_from_the_middle_of_a_decision_writes_no_note(
    desk, monkeypatch, tmp_path, during
):
    write, copy = writer.write, tmp_path / "copy.db"

    def copying(root, path, expected, new):
        if path == "new/c.md" and (new is None) == (during == "undo") and not copy.exists():
            with closing(sqlite3.connect(desk.state)) as db, closing(sqlite3.connect(copy)) as other:
                db.backup(other)
        write(root, path, expected, new)

    monkeypatch.setattr(writer, "write", copying)
    approved(desk)
    desk.undo()
    if during == "undo":
        approved(desk)
    files = desk.files()
    shutil.copy(copy, desk.state)

    waiting = [edit.path for edit in desk.pending()]
    assert desk.files() == files and waiting == (["new/c.md", "b.md"] if during == "approve" else [])
    desk.undo()
    assert desk.files() == BEFORE


def test_the_benchmark_counts_refusals_and_notices_other_changes(desk):
    (desk.root / "broken.md").write_text("---\na: b: c\n---\n")
    report = measure(desk.root)
    assert (report.notes, report.tagged, report.refusals.total(), report.failures) == (3, 2, 1, [])
    assert not only_tag_lines_differ(b"tags: []\nx\r\ny\n", b"tags: [benchmark-tag]\nx\ny\n")
