from tests.folders import write


def test_a_chore_shows_its_diff_and_waits_unless_it_is_told_yes(folder, footnote):
    waiting = footnote("move", "Compost", "Heap.md", "--json").json
    assert [edit["moved_to"] for edit in waiting["pending"]] == ["Heap.md", None] and waiting[
        "changes"
    ] is None
    assert (folder / "garden/Compost.md").exists() and footnote(
        "approve", waiting["conversation"]
    ).returncode == 0

    done = footnote("retag", "garden", "--remove", "--yes")
    assert "Proposed: remove #garden from 2 notes" in done.stderr and "-tags: [garden]" in done.stderr
    assert (
        footnote("changes", "--json").json["applied"][1]["summary"]
        == "move garden/Compost.md to Heap.md; mend links in 1 file"
    )
    assert footnote("history", "--json").json["conversations"] == []
    for command in ("undo", "undo", "redo"):
        assert footnote(command).returncode == 0
    assert "#garden/soil" in (folder / "Heap.md").read_text()


def test_the_other_chores_and_their_mistakes(folder, footnote):
    write(folder, {"Cha.md": "Hot. [[Tae]]"})
    for arguments in (
        ["relink", "Cha", "Tae", "Compost"],
        ["merge", "Tea", "Cha"],
        ["trash", "health"],
        ["capture", "Buy", "figs"],
    ):
        assert footnote(*arguments, "--yes").returncode == 0
    assert (
        "Hot. [[Compost]]" in (folder / "Tea.md").read_text() and (folder / ".trash/health/膝盖.md").exists()
    )
    assert [file.read_text() for file in folder.glob("2*.md")] == ["- Buy figs\n"]
    for arguments in (["retag", "garden"], ["move", "none", "x"], ["merge", "Tea"], ["capture", " "]):
        assert footnote(*arguments).returncode == 2


def test_a_blocked_undo_says_how_to_undo_the_rest(folder, footnote):
    footnote("retag", "garden", "yard", "--yes")
    write(folder, {"garden/Compost.md": "# Compost\n\nRewritten.\n"})
    blocked = footnote("undo")
    assert blocked.returncode == 1 and "`footnote undo 1 --partial` undoes the other 1" in blocked.stderr
    assert "Left as it is: garden/Compost.md" in footnote("undo", "--partial").stderr
    assert "[garden]" in (folder / "garden/Apple tree.md").read_text()


def test_the_terminal_folds_like_edits_until_it_is_asked_for_all(folder, terminal):
    write(folder, {f"n/{n}.md": f"Note {n} #old\n" for n in range(9)})
    session = terminal("retag", "old", "new")
    session.expect("Proposed: rename #old → #new in 9 notes")
    session.expect("8 more like it")
    session.expect("d = show every diff")
    session.sendline("d")
    session.expect(r"9\. n/8\.md")
    session.expect(r"Enter = later")
    session.sendline("2")
    session.expect("Written: n/1.md")
    assert ["#new" in (folder / f"n/{n}.md").read_text() for n in (0, 1)] == [False, True]
