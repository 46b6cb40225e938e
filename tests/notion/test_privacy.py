from assistant.notion.ledger import changed
from tests.servers.notion import field

TICKED = field("checkbox", True)


def private(workspace):
    workspace.notion.sync()
    return sorted(path.rpartition("/")[2].removesuffix(".md") for path in workspace.private_notes())


def test_what_lies_in_a_private_page_is_private(server, workspace):
    row = server.add("Row", source=server.add_database("People"), Private=TICKED)
    child = server.add("Child", parent=row)
    server.pages[server.add("In a toggle")]["parent"] = server.add_toggle(child)
    server.add("Inner row", source=server.add_database("Inner", parent=child))
    server.add("Open", parent=server.add("Top", Private=field("checkbox", False)))
    assert private(workspace) == ["Child", "In a toggle", "Inner row", "Row"]

    server.pages[row]["properties"]["Private"] = field("checkbox", False)
    assert private(workspace) == []


def test_a_listed_database_or_page_covers_its_subpages_and_rows_that_move_in(server, workspace):
    diary, tasks = server.add_database("Diary"), server.add_database("Tasks")
    server.add("Child", parent=server.add("Monday", source=diary))
    server.add("Below", parent=server.add("Top"))
    moved = server.add("Moved", source=tasks)
    assert private(workspace) == []

    workspace.private.add("Notion/Diary")
    workspace.private.add("Notion/Top.md")
    assert "inside Notion/Diary" in str(workspace.private_notes()["Notion/Child.md"])
    server.pages[moved]["parent"] = field("data_source_id", server.sources[diary]["id"])
    assert private(workspace) == ["Below", "Child", "Monday", "Moved", "Top"]


def test_a_listed_page_stays_private_with_its_subpages_when_it_is_renamed(server, workspace):
    server.add("Below", parent=(top := server.add("Top")))
    workspace.notion.sync()
    workspace.private.add("Notion/Top.md")
    server.edit(top, "Quite other words.", title="Renamed")
    assert private(workspace) == ["Below", "Top"]


def test_a_tick_holds_while_the_file_has_a_conflict(server, workspace, folder):
    page = server.add("Row")
    assert private(workspace) == []
    file = folder / "Notion/Row.md"
    file.write_text(file.read_text() + "My own line.\n")
    server.pages[page]["properties"]["Private"] = TICKED
    server.edit(page, "New text.")

    assert private(workspace) == ["Row"] and workspace.notion.state.report.conflicts
    assert file.read_text().endswith("Text.\nMy own line.\n")


def test_marks_that_an_app_has_rewritten_as_a_list_can_still_be_changed():
    first = b"---\nnotion_id: " + b"a" * 32 + b"\n"
    data = first + b"notion_within:\n  - x\n  - y\nnotion_private: true\n---\n- Text\n"
    assert changed(data, {"within": "[z]", "private": None}) == first + b"notion_within: [z]\n---\n- Text\n"
