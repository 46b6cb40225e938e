import pytest

from assistant.errors import FootnoteError


@pytest.fixture
def file(folder):
    return folder / "Notion/Plan.md"


@pytest.fixture
def page(server, notion, file):
    """In conflict."""
    page = server.add("Plan", "First.")
    notion.sync()
    file.write_text(file.read_text().replace("First.", "Mine."))
    server.edit(page, "Theirs.")
    assert notion.sync().conflicts and notion.conflicts() == {page: "Notion/Plan.md"}
    return page


def test_keeping_mine_holds_until_notion_changes_again(server, notion, page, file):
    mine, shown = file.read_bytes(), notion.conflict(page)
    assert "-Mine.\n+Theirs." in shown.diff and "checksum" not in shown.diff
    notion.settle(shown, "mine")
    assert not (notion.conflicts() or notion.state.report.conflicts or notion.sync().conflicts)
    assert file.read_bytes() == mine
    server.edit(page, "Later.")
    assert notion.sync().conflicts and "+Later." in notion.conflict(page).diff


def test_taking_notions_puts_mine_aside_and_later_changes_arrive(server, notion, page, file, folder):
    mine = file.read_bytes()
    file.with_name("Plan (my version).md").write_text("An earlier one.")
    kept = notion.settle(notion.conflict(page), "theirs")
    assert kept == "Notion/Plan (my version 2).md" and (folder / kept).read_bytes() == mine
    assert file.read_text().endswith("Theirs.\n") and not notion.sync().conflicts
    server.edit(page, "Later.")
    assert notion.sync().updated == ["Notion/Plan.md"] and (folder / kept).read_bytes() == mine


@pytest.mark.parametrize("keep", ["mine", "theirs"])
def test_a_file_that_was_deleted_here_stays_away_or_comes_back(notion, page, file, keep):
    file.unlink()
    assert notion.settle(notion.conflict(page), keep) is None
    assert not notion.sync().conflicts and file.exists() == (keep == "theirs")


@pytest.mark.parametrize("how", ["listed", "marked"])
def test_both_versions_of_a_private_note_stay_private(workspace, notion, page, file, how):
    if how == "listed":
        workspace.private.add("Notion/Plan.md")
    else:
        file.write_text(file.read_text().replace("---\n", "---\nprivate: true\n", 1))
    kept = notion.settle(notion.conflict(page), "theirs")
    assert not notion.sync().conflicts and set(workspace.private_notes()) == {"Notion/Plan.md", kept}


def test_only_what_was_shown_is_settled(server, notion, page, file):
    for change in (lambda: file.write_text("Newer."), lambda: (server.edit(page, "Later."), notion.sync())):
        shown = notion.conflict(page)
        change()
        with pytest.raises(FootnoteError, match="has changed since"):
            notion.settle(shown, "theirs")
    assert list(file.parent.iterdir()) == [file] and file.read_text() == "Newer."
    server.pages[page]["in_trash"] = True
    notion.sync()
    with pytest.raises(FootnoteError, match="no longer in conflict"):
        notion.settle(shown, "mine")


@pytest.mark.parametrize("syncs_between", [False, True])
def test_a_mended_link_is_no_conflict_and_stays_mended(server, workspace, notion, file, syncs_between):
    page = server.add("Plan", "See [[Compost]].\nFirst.")
    notion.sync()
    for old, new in [("Compost", "Heap"), ("Heap", "Pile")]:
        workspace.edits.approve(workspace.tidying.move(old, new).conversation)
        assert not (syncs_between and notion.sync().updated)
    for text in ("Second.", "Third."):
        server.edit(page, f"See [[Compost]].\n{text}")
        assert notion.sync().updated and file.read_text().endswith(f"See [[Pile]].\n\n{text}\n")
    workspace.edits.undo()
    server.edit(page, "See [[Compost]].\nFourth.")
    assert notion.sync().updated and file.read_text().endswith("See [[Heap]].\n\nFourth.\n")


@pytest.mark.parametrize("edits_first", [False, True])
def test_the_users_edit_beside_a_mended_link_is_still_kept(server, workspace, notion, file, edits_first):
    page = server.add("Plan", "See [[Compost]].\nFirst.")
    notion.sync()
    steps = [
        lambda: workspace.edits.approve(workspace.tidying.move("Compost", "Heap").conversation),
        lambda: file.write_text(file.read_text().replace("First.", "Mine.")),
    ]
    for step in reversed(steps) if edits_first else steps:
        step()
    server.edit(page, "See [[Compost]].\nTheirs.")
    assert notion.sync().conflicts and file.read_text().endswith("See [[Heap]].\n\nMine.\n")
