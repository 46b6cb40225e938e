import json
import os
import sys

import pytest

from assistant.errors import FootnoteError
from assistant.vault.notes import read_note
from assistant.vault.walk import walk, why_left_out

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


def skips(root):
    return {problem.path: problem.reason for problem in walk(root).skipped}


def test_every_name_is_its_own_note_under_its_real_path(root, write):
    names = ["2031_04_09.md", "2031-04-09.md", "🌱.md", "NOTE.MD", "Cafe\u0301.md", "a/b.markdown", "c.TXT"]
    for name in names:
        write(name, name)
    assert sorted(walk(root).files) == sorted(names)
    for name in names:
        assert (read_note(root, name).lines, why_left_out(root, name)) == ((name,), None)


def test_size_and_time_are_listed(root, write):
    changed = write("a.md", "four").stat().st_mtime_ns
    assert walk(root).files["a.md"][:2] == (4, changed)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (".trash/a.md", "starts with a dot"),
        ("memo.m4a", "These are: .md"),
        ("Drafts/deep/a.md", "“drafts/” in .footnoteignore"),
        ("a.tmp.md", "“*.tmp.md”"),
        ("old/2020/a.md", "old\\2020"),
        ("私人/a.md", "私人"),
        ("Templates/a.md", "“Templates/” in .obsidian/app.json"),
        ("x/a.excalidraw.md", "/excalidraw/"),
        ("logseq/bak/pages/a.md", "Logseq"),
        ("graph/logseq/version-files/a.md", "Logseq"),
        ("archive/a.md", "logseq/config.edn"),
    ],
)
def test_a_file_left_out_names_the_rule(root, write, path, cause):
    rules = "# mine\r\n\r\ndrafts/\r\n*.tmp.md\r\n!keep.tmp.md\r\nold\\2020\r\n私人\r\n"
    write(".footnoteignore", rules.encode("utf-16"))
    write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Templates/", "/excalidraw/"]}))
    write("logseq/config.edn", '{;; :hidden ["keep.tmp.md"]\n :hidden ["/archive"]}')
    write("keep.tmp.md")
    write(path)
    assert (list(walk(root).files), skips(root)) == (["keep.tmp.md"], {})
    assert cause in why_left_out(root, path)


@pytest.mark.parametrize(
    "rules",
    ["私密\n".encode("gbk"), "私密\n".encode("utf-16-le"), "私密\n".encode() + b"# Jo\x92s\n"],
    ids=["gbk", "utf-16", "stray-byte"],
)
def test_a_rule_holds_even_if_its_encoding_is_misjudged(root, write, rules):
    write(".footnoteignore", rules)
    write("私密/a.md"), write("公开/b.md")
    assert list(walk(root).files) == ["公开/b.md"]


def test_unusable_rules_of_our_own_stop_the_walk(root, write):
    write(".footnoteignore", "a\n!\n")
    with pytest.raises(FootnoteError, match="line 2"):
        walk(root)


@pytest.mark.parametrize("settings", ["{", '{"userIgnoreFilters": ["/(?<diary>x)/"]}'])
def test_nothing_is_read_while_obsidians_excluded_files_are_unknown(root, write, settings):
    write(".obsidian/app.json", settings)
    with pytest.raises(FootnoteError, match="Obsidian"):
        walk(root)


@posix
def test_links_and_pipes_are_listed_as_skipped_and_later_folders_are_read(root, write, tmp_path):
    write("z/last.md")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/secret.md").write_text("secret")
    links = {"again": "z", "loop": ".", "self.md": "self.md", "out": "../out", "out.md": "../out/secret.md"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.md")
    assert list(walk(root).files) == ["z/last.md"]
    reasons = skips(root)
    assert set(reasons) == {*links, "pipe.md"}
    assert "“z”" in reasons["again"]
    assert "nowhere" in reasons["self.md"]
    assert "leads out" in reasons["out"]
    assert why_left_out(root, "out/secret.md") == reasons["out"] == reasons["out.md"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_reported_printably(root, write):
    write(os.fsdecode(b"caf\xe9.md"))
    assert walk(root).files == {}
    assert "Rename" in skips(root)["caf?.md"]


def test_a_folder_that_cannot_be_listed_is_out_of_reach_and_not_gone(root, write, monkeypatch):
    write("locked/a.md")
    write("open/a.md")
    scandir = os.scandir

    def deny(path):
        if path == root / "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    # Permission bits don't stop the root user, who runs many test containers.
    monkeypatch.setattr(os, "scandir", deny)
    assert (list(walk(root).files), walk(root).unreadable) == (["open/a.md"], ["locked"])
    assert "Permission denied" in skips(root)["locked"]


def test_an_icloud_placeholder_stands_for_its_note(root, write):
    write("a/.Plan.md.icloud")
    assert walk(root).unreadable == ["a/Plan.md"]
    assert "iCloud" in why_left_out(root, "a/Plan.md")


def test_a_missing_folder_is_an_error_and_not_an_empty_listing(root):
    with pytest.raises(FootnoteError, match="Can't open the notes folder"):
        walk(root / "gone")


@pytest.mark.parametrize(
    "name",
    [
        "Budget (Ann's conflicted copy 2026-03-01).md",
        "Budget (Conflicted copy MacBook 202603011430).md",
        "Budget (安 的冲突副本 2026-03-01).md",
        "Budget (SFConflict ann@example.com 2026-03-01-11-30-28).md",
        "Budget (Case Conflict).md",
        "Budget.sync-conflict-20260301-113028-ABCDEF7.md",
        "Budget_conflict-20260301-113028.md",
        "Budget_LAPTOP_Mar-01-113028-2026_Conflict.md",
        "Budget-NSConflict-ann-mac10.15.md",
        "Budget_冲突文件_ann_20260301113028.md",
        "Budget.Conflict.md",
        "Budget-DESKTOP-4F7KQ2A.md",
    ],
)
def test_a_conflict_copy_is_left_out_and_listed_with_its_original(tmp_path, name):
    own = ["Budget.md", "Budget 2.md", "Conflict.md", "Work (conflict with Bob).md", "my-desktop-upgrade.md"]
    for file in (name, *own):
        (tmp_path / file).write_text("text")
    listing = walk(tmp_path)
    assert sorted(listing.files) == sorted(own) and [problem.path for problem in listing.skipped] == [name]
    assert "“Budget.md”" in listing.skipped[0].reason == why_left_out(tmp_path, name)


@pytest.mark.parametrize("name", ["#recycle", "$RECYCLE.BIN", "app/node_modules", "Old (conflicted copy 1)"])
def test_bins_and_packages_are_left_out_and_listed_but_gitignore_is_not_read(tmp_path, name):
    (tmp_path / name / "deep").mkdir(parents=True)
    for file in (f"{name}/deep/README.md", "Mine.md", ".gitignore"):
        (tmp_path / file).write_text("Mine.md")
    listing = walk(tmp_path)
    assert (list(listing.files), [problem.path for problem in listing.skipped]) == (["Mine.md"], [name])


def test_rules_hold_in_the_folders_above_and_below_them(root, write):
    write("vault/.footnoteignore", "/Hush.md\n*.txt\n")
    write("vault/.obsidian/app.json", json.dumps({"userIgnoreFilters": ["sub/Old/"]}))
    write("vault/sub/.footnoteignore", "!keep 2.txt\n")
    hidden = ["vault/Hush.md", "vault/a.txt", "vault/sub/b.txt", "vault/sub/Old/c.md"]
    shown = ["Hush.md", "a.txt", "other/Hush.md", "vault/sub/Hush.md", "vault/sub/keep 2.txt", "vault2/a.txt"]
    for name in hidden + shown:
        write(name, "Text.")

    assert sorted(walk(root).files) == shown and not any(why_left_out(root, name) for name in shown)
    assert all(" vault/." in why_left_out(root, name) for name in hidden)
    assert sorted(walk(root / "vault/sub").files) == ["Hush.md", "keep 2.txt"]
    assert list(walk(root / "vault/sub/Old").files) == ["c.md"]
