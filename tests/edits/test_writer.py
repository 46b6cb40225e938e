import errno
import os
import sys

import pytest

from assistant.edits.splices import Exists, Refused
from assistant.edits.writer import Conflict, current, is_logseq, mend, new_path, write


@pytest.fixture
def root(tmp_path):
    (tmp_path / "notes/Work").mkdir(parents=True)
    (tmp_path / "notes/Work/Cafe\u0301.md").write_bytes(b"coffee")
    (tmp_path / "notes/a.md").write_bytes(b"old")
    (tmp_path / "notes/.footnoteignore").write_text("drafts/\n")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/b.md").write_bytes(b"old")
    (tmp_path / "notes/out").symlink_to(tmp_path / "outside")
    (tmp_path / "notes/out.md").symlink_to(tmp_path / "outside/b.md")
    return tmp_path / "notes"


@pytest.mark.parametrize(
    ("name", "path"),
    [(" 计划 ", "计划.md"), ("./work\\v1.2", "Work/v1.2.md"), ("new/deep/x.txt", "new/deep/x.txt")],
)
def test_a_name_becomes_a_path(root, name, path):
    assert new_path(root, name) == path


@pytest.mark.parametrize(
    "name",
    [
        *("", ".", "x/", "/x", "C:\\x", "~/x", "../x", "Work/../../x", ".git/x", ".x", "out/x", "out"),
        *("drafts/deep/x", "a.md/x", "x.pdf", "what?", "a\nb", "a\0", "CON", "nul.txt", "x./y", "长" * 90),
    ],
)
def test_an_unsafe_name_is_refused(root, name):
    with pytest.raises(Refused):
        new_path(root, name)


@pytest.mark.parametrize("name", ["Work/Café", "work/CAFÉ.md", "Work/cafe\u0301.markdown"])
def test_a_taken_name_is_refused_and_appending_is_offered(root, name):
    with pytest.raises(Exists, match="Append") as caught:
        new_path(root, name)
    assert current(root, caught.value.path) == b"coffee"


def test_a_note_is_created_changed_and_removed_with_nothing_left_over(root):
    for expected, new in ((None, b"one"), (b"one", b"two"), (b"two", None)):
        write(root, "new/n.md", expected, new)
        assert current(root, "new/n.md") == new
    assert not list((root / "new").iterdir())


@pytest.mark.parametrize(
    ("path", "expected", "new"),
    [
        ("a.md", b"x", b"new"),
        ("a.md", None, b"new"),
        ("A.md", None, b"new"),
        ("a.md", b"x", None),
        ("z.md", b"", b"x"),
    ],
)
def test_a_file_that_is_not_as_expected_is_a_conflict(root, path, expected, new):
    with pytest.raises(Conflict):
        write(root, path, expected, new)
    assert current(root, "a.md") == b"old"


def test_a_save_during_the_write_is_not_overwritten(root, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (root / "a.md").write_bytes(b"saved"))
    with pytest.raises(Conflict):
        write(root, "a.md", b"old", b"new")
    assert current(root, "a.md") == b"saved"


@pytest.mark.parametrize("new", [b"n", b"new and longer"])
def test_a_full_disk_leaves_the_note_whole(root, monkeypatch, new):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(os, "fsync", full)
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
    ],
)
def test_only_a_note_that_is_half_of_each_version_is_mended(root, found, mended):
    (root / "a.md").write_bytes(found)
    mend(root, "a.md", b"old", b"new and more")
    assert current(root, "a.md") == mended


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
    (root / "logseq").mkdir()
    (root / "logseq/config.edn").touch()
    assert is_logseq(root, "a.md") and is_logseq(root / "pages", "a.md")
    (root / ".obsidian").mkdir()
    assert is_logseq(root, "pages/a.md") and not is_logseq(root, "a.md")
