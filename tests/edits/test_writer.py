import errno
import os
import stat
import sys
from io import FileIO

import pytest

from assistant.edits.naming import is_logseq, name_from, new_path
from assistant.edits.splices import Exists, Refused
from assistant.edits.writer import Conflict, current, is_empty, mend, write
from assistant.vault.files import MAX_TEXT_MB


@pytest.fixture
def root(tmp_path):
    (tmp_path / "notes/Work").mkdir(parents=True)
    (tmp_path / "notes/Work/Cafe\u0301.md").write_bytes(b"coffee")
    (tmp_path / "notes/a.md").write_bytes(b"old")
    (tmp_path / "notes/.footnoteignore").write_text("drafts/\n!drafts/keep.md\n")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/b.md").write_bytes(b"old")
    (tmp_path / "notes/out").symlink_to(tmp_path / "outside")
    (tmp_path / "notes/out.md").symlink_to(tmp_path / "outside/b.md")
    return tmp_path / "notes"


@pytest.mark.parametrize(
    ("name", "path"),
    [
        (" 计划 ", "计划.md"),
        ("./work\\v1.2", "Work/v1.2.md"),
        ("new/deep/x.txt", "new/deep/x.txt"),
        ("new/work/x", "new/work/x.md"),
        pytest.param("x" * 197, "x" * 197 + ".md", id="most characters"),
        pytest.param("长" * 84, "长" * 84 + ".md", id="most bytes"),
    ],
)
def test_a_name_becomes_a_path(root, name, path):
    assert new_path(root, name) == path


UNSAFE_NAMES = {
    "has no name": ["", ".", "x/"],
    "not a place in the notes folder": ["/x", "C:\\x", "~/x", "../x", "Work/../../x"],
    "hidden|never be searched": [".git/x", ".x", "drafts/keep", "drafts/deep/x"],
    "leads out": ["out/x", "out"],
    "is a file": ["a.md/x"],
    "can't be written": ["x.pdf"],
    r"can't hold “(\?|\\n|\\x00)”": ["what?", "a\nb", "a\0"],
    "on Windows": ["CON", "nul.txt", "x./y"],
    "too long": ["x" * 198, "new/x" + "长" * 84],
}


@pytest.mark.parametrize(("name", "why"), [(n, why) for why, names in UNSAFE_NAMES.items() for n in names])
def test_an_unsafe_name_is_refused_with_the_reason(root, name, why):
    with pytest.raises(Refused, match=why):
        new_path(root, name)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Tea: [green] or/and #black?", "Tea green or and black"),
        ("...?", "Footnote"),
        ("con", "Footnote con"),
        ("x" * 99, "x" * 60),
    ],
)
def test_any_title_gives_a_name_that_can_be_used(root, title, name):
    assert new_path(root, name_from(title)) == f"{name}.md"


def test_a_folder_or_an_attachment_of_that_name_does_not_take_it(root):
    (root / "Work.pdf").touch()
    assert new_path(root, "Work") == "Work.md"


def test_of_names_that_differ_only_in_case_the_one_asked_for_is_meant(root):
    if (root / "work").exists():
        pytest.skip("this file system ignores case")
    (root / "work").mkdir()
    (root / "A.md").touch()
    assert new_path(root, "work/x") == "work/x.md"
    with pytest.raises(Exists) as caught:
        new_path(root, "a")
    assert caught.value.path == "a.md"


@pytest.mark.parametrize("name", ["Work/Café", "work/CAFÉ.md", "Work/cafe\u0301.markdown"])
def test_a_taken_name_is_refused_and_appending_is_offered(root, name):
    with pytest.raises(Exists, match="add to that note") as caught:
        new_path(root, name)
    assert current(root, caught.value.path) == b"coffee"


def test_a_note_is_created_changed_and_removed_with_nothing_left_over(root):
    for expected, new in ((None, b"one"), (b"one", b"two"), (b"two", None)):
        write(root, "new/n.md", expected, new)
        assert current(root, "new/n.md") == new
    assert not list((root / "new").iterdir())


@pytest.mark.parametrize(
    ("path", "expected", "new", "why"),
    [
        ("a.md", b"x", b"new", "has changed"),
        ("a.md", None, b"new", "has appeared"),
        ("A.md", None, b"new", "has appeared"),
        ("a.md", b"x", None, "has changed"),
        ("z.md", b"", b"x", "moved or deleted"),
    ],
)
def test_a_file_that_is_not_as_expected_is_a_conflict(root, path, expected, new, why):
    with pytest.raises(Conflict, match=why):
        write(root, path, expected, new)
    assert current(root, "a.md") == b"old"


def test_a_save_during_the_write_is_not_overwritten(root, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (root / "a.md").write_bytes(b"saved"))
    with pytest.raises(Conflict):
        write(root, "a.md", b"old", b"new")
    assert current(root, "a.md") == b"saved"


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize(("path", "expected", "moment"), [("a.md", b"old", "access"), ("n.md", None, "link")])
def test_a_save_just_after_the_last_look_is_not_overwritten(root, monkeypatch, path, expected, moment):
    real = getattr(os, moment)

    def saving_first(*arguments):
        (root / path).write_bytes(b"saved")
        return real(*arguments)

    monkeypatch.setattr(os, moment, saving_first)
    with pytest.raises(Conflict):
        write(root, path, expected, b"new")
    assert current(root, path) == b"saved"


def test_a_drive_without_hard_links_takes_a_new_note_but_never_over_another(root, monkeypatch):
    monkeypatch.setattr(os, "link", failing(errno.EPERM))
    write(root, "m.md", None, b"new")
    monkeypatch.setattr(os, "fsync", lambda _: (root / "n.md").write_bytes(b"saved"))
    with pytest.raises(Conflict):
        write(root, "n.md", None, b"new")
    assert (current(root, "m.md"), current(root, "n.md")) == (b"new", b"saved")
    assert not list(root.glob("*.tmp"))


def test_a_drive_that_fails_to_name_a_new_note_is_reported(root, monkeypatch):
    monkeypatch.setattr(os, "link", failing(errno.EIO))
    with pytest.raises(Refused, match=f": {os.strerror(errno.EIO)}"):
        write(root, "n.md", None, b"new")
    assert current(root, "n.md") is None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't sync a folder")
def test_the_bytes_and_then_the_name_are_on_the_drive_before_a_write_returns(root, monkeypatch):
    synced, descriptors = [], []

    def sync(descriptor):
        descriptors.append(descriptor)
        status = os.fstat(descriptor)
        synced.append("folder" if stat.S_ISDIR(status.st_mode) else status.st_size)

    monkeypatch.setattr(os, "fsync", sync)
    for expected, new in ((None, b"one"), (b"one", b"three"), (b"three", None)):
        write(root, "new/deep/n.md", expected, new)
    assert synced == [3, "folder", 5, "folder"]
    # One left open for each note would end a long approval.
    with pytest.raises(OSError, match="Bad file descriptor"):
        os.fstat(descriptors[-1])


@pytest.mark.parametrize("new", [b"n", b"new and longer"])
def test_a_full_disk_leaves_the_note_whole(root, monkeypatch, new):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    for path, expected in (("a.md", b"old"), ("b.md", None)):
        with pytest.raises(Refused, match="No space left"):
            write(root, path, expected, new)
        assert current(root, path) == expected and not list(root.glob("*.tmp"))


@pytest.mark.parametrize(
    ("found", "mended"),
    [
        (b"old an", b"old"),
        (b"ned and more", b"old"),
        (b"old\0\0\0", b"old"),
        (b"ol", b"ol"),
        (b"odd", b"odd"),
        (b"new and more", b"new and more"),
    ],
)
def test_only_a_note_that_is_half_of_each_version_is_mended(root, found, mended):
    (root / "a.md").write_bytes(found)
    mend(root, "a.md", b"old", b"new and more")
    assert current(root, "a.md") == mended


@pytest.mark.parametrize(
    ("path", "expected", "new"),
    [("gone.md", b"old", b"new"), ("a.md", None, b"new"), ("a.md", b"older", None)],
)
def test_a_note_that_was_removed_or_being_created_or_removed_needs_no_mending(root, path, expected, new):
    before = current(root, path)
    mend(root, path, expected, new)
    assert current(root, path) == before


def test_a_changed_note_is_the_same_file(root, tmp_path):
    (tmp_path / "other name").hardlink_to(root / "a.md")
    for old, new in ((b"old", b"much longer"), (b"much longer", b"old")):
        write(root, "a.md", old, new)
        assert (tmp_path / "other name").samefile(root / "a.md") and current(root, "a.md") == new


@pytest.mark.parametrize("path", ["out.md", "out/b.md", "../outside/b.md", "x.pdf", "x.sh", ".git/x.md", ""])
def test_nothing_but_a_note_inside_the_folder_is_written(root, path):
    for expected in (b"old", None):
        with pytest.raises(Refused):
            write(root, path, expected, b"new")
    assert (root.parent / "outside/b.md").read_bytes() == b"old"


def test_a_read_only_note_is_refused(root):
    (root / "a.md").chmod(0o444)
    with pytest.raises(Refused, match="read-only"):
        write(root, "a.md", b"old", b"new")


def test_a_folder_that_belongs_to_someone_else_is_refused(root, monkeypatch):
    # No mode would keep the superuser out.
    monkeypatch.setattr(os, "access", lambda place, _: place.name != "Work")
    with pytest.raises(Refused, match="read-only"):
        write(root, "Work/new/n.md", None, b"new")


def test_a_note_may_reach_the_size_limit_but_not_pass_it(root):
    largest = b"x" * (MAX_TEXT_MB * 1_000_000)
    with pytest.raises(Refused, match="over the limit"):
        write(root, "a.md", b"old", largest + b"x")
    assert current(root, "a.md") == b"old"
    write(root, "a.md", b"old", largest)
    os.truncate(root / "a.md", len(largest) + 1)
    with pytest.raises(Refused, match="over the limit"):
        current(root, "a.md")


@pytest.mark.parametrize(
    ("path", "why"), [("folder.md", "can't be written"), ("a.md/x.md", "can't be read: N")]
)
def test_what_is_no_file_is_not_read_as_a_note(root, path, why):
    (root / "folder.md").mkdir()
    with pytest.raises(Refused, match=why):
        current(root, path)


def test_a_folder_that_cannot_be_listed_takes_no_new_note(root, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Refused, match="can't be read"):
        patch.setattr(os, "listdir", failing(errno.EACCES))
        new_path(root, "x")


def test_a_notes_folder_that_is_away_is_not_made_anew(root, tmp_path):
    with pytest.raises(Refused, match="not there"):
        write(tmp_path / "away", "n.md", None, b"new")
    assert is_empty(tmp_path / "away") and not is_empty(root)


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's extended attributes")
def test_links_permissions_owner_and_attributes_are_kept(root):
    note = root / "a.md"
    (root / "link.md").symlink_to(note)
    note.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(note, 1234, 1234)
    try:
        os.setxattr(note, "user.colour", b"red")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    before = note.stat()
    write(root, "link.md", b"old", b"new")
    after = note.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert os.getxattr(note, "user.colour") == b"red"
    assert (root / "link.md").is_symlink() and note.read_bytes() == b"new"


def test_a_logseq_graph_is_known_by_its_settings_or_its_folders(root):
    (root / "pages").mkdir()
    assert not is_logseq(root, "pages/a.md")
    (root / "journals").mkdir()
    assert is_logseq(root, "pages/a.md") and not is_logseq(root, "a.md")
    (root / ".obsidian").mkdir()
    assert not is_logseq(root, "pages/a.md")
    (root / ".obsidian").rmdir()
    (root / "logseq").mkdir()
    (root / "logseq/config.edn").touch()
    assert is_logseq(root, "a.md") and is_logseq(root / "pages", "a.md")
    assert not is_logseq(root / "Work", "a.md") and not is_logseq(root / "Work/deep", "a.md")
    (root / ".obsidian").mkdir()
    assert is_logseq(root, "pages/a.md") and not is_logseq(root, "a.md")


def test_on_windows_a_file_that_a_scanner_holds_for_a_moment_is_waited_for(root, monkeypatch):
    refusals = [PermissionError(errno.EACCES, "Access is denied")] * 2

    def held(*arguments):
        if refusals:
            raise refusals.pop()
        return FileIO(*arguments)

    monkeypatch.setattr("assistant.edits.writer.FileIO", held)
    monkeypatch.setattr("assistant.config.windows.WAITS", (0, 0))
    write(root, "a.md", b"old", b"new")
    assert (root / "a.md").read_bytes() == b"new"
