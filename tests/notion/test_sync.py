import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import count, pairwise

import pytest

from assistant.errors import FootnoteError, SettingsError
from assistant.notion import ledger
from tests.folders import eventually, write
from tests.servers.notion import TOKEN, field, runs


def mirrored(folder):
    found = (path for path in (folder / "Notion").rglob("*") if path.is_file())
    return {path.relative_to(folder / "Notion").as_posix(): path.read_text("utf-8") for path in found}


def test_300_pages_arrive_through_rate_limits_and_an_outage_halfway(server, notion, folder):
    table = server.add_database("Books")
    pages = [server.add(f"Page {n}", f"Body {n}.", table if n % 2 else None) for n in range(300)]
    numbers, served, limited = count(1), [], []

    def fault(_, path):
        if (number := next(numbers)) % 20 == 2:
            limited.append(number)
            return (429 if number % 40 == 2 else 529, 70)
        if len(served) == 150:
            return 503
        served.extend([path] * path.endswith("markdown"))
        return None

    server.fault = fault
    with pytest.raises(FootnoteError, match=r"HTTP 503.*next sync goes on"):
        notion.sync()
    assert len(mirrored(folder)) == 150 and "HTTP 503" in notion.state.error
    assert all(server.times[n] - server.times[n - 1] >= 70 for n in limited)
    assert min(b - a for a, b in pairwise(server.times)) > 1 / 3

    server.fault, server.requests = lambda *_: None, []
    report = notion.sync()
    assert (len(report.created), report.unchanged, sorted(server.reads())) == (150, 150, pages[150:])
    found = mirrored(folder)
    assert len(found) == 300
    assert all(found[f"{'Books/' * (n % 2)}Page {n}.md"].endswith(f"\nBody {n}.\n") for n in range(300))

    server.requests = []
    assert notion.sync().unchanged == 300 and len(server.requests) == 6


def test_the_reader_understands_a_rows_properties(server, workspace):
    key = server.add(
        "Dune",
        "Spice.",
        server.add_database("Books"),
        Tags=field("multi_select", [{"name": "sci-fi"}, {"name": "小说"}]),
        Read=field("date", {"start": "2031-03-04", "end": "2031-03-09"}),
        URL=field("url", "https://example.com/dune"),
        Private=field("checkbox", True),
        Score=field("formula", field("number", 0)),
        Authors=field("rollup", field("array", [field("title", runs("Herbert"))])),
        Key=field("unique_id", {"prefix": "B", "number": 7}),
        Shelf=field("select", None),
        Press=field("button", {}),
    )
    workspace.notion.sync()
    note = workspace.read("Notion/Books/Dune.md")
    assert (note.title, note.tags, note.date) == ("Dune", ("sci-fi", "小说"), date(2031, 3, 4))
    assert note.private and not note.warnings and "shelf" not in note.properties
    names = ("url", "url (notion)", "score", "authors", "key", "database")
    expected = [server.pages[key]["url"], "https://example.com/dune", "0", "Herbert", "B-7", "Books"]
    assert [note.properties[name][0] for name in names] == expected
    assert workspace.search("spice").hits[0].path == note.path


def test_any_title_gets_its_own_file_inside_the_folder(server, workspace, folder):
    titles = [
        "../../up",
        "/abs",
        ".hidden",
        "CON",
        "nul.txt",
        "a: b #c",
        "[[x]]",
        "---",
        "'\"",
        "same",
        "Same",
    ]
    titles += ["same", "长" * 900, "😀" * 300, "a.pdf", "no", "...", "x\n---\ntags: [y]", "a\x00\u202eb"]
    table = server.add_database("../node_modules")
    for title in titles:
        server.add(title)
    server.add("Row", source=table)
    report = workspace.notion.sync()
    notes = [workspace.read(path) for path in report.created]
    assert [note.title for note in notes] == [*titles[:-2], "x --- tags: [y]", "a b", "Row"]
    assert len({name.casefold() for name in mirrored(folder)}) == len(titles) + 1
    assert not any(note.warnings or "y" in note.tags for note in notes)
    assert workspace.notion.sync().unchanged == len(notes)


def test_a_second_edit_in_the_same_minute_is_seen(server, notion, folder):
    key = server.add("Plan")
    server.edit(key, "First.")
    notion.sync()
    server.edit(key, "Second.")
    server.sleep(600)
    assert notion.sync().updated == ["Notion/Plan.md"] and "Second." in mirrored(folder)["Plan.md"]
    server.requests = []
    assert notion.sync().unchanged == 1 and not server.reads()


def test_a_renamed_page_moves_and_a_renamed_database_keeps_its_folder(server, notion, folder):
    table = server.add_database("Diary")
    row = server.add("Old", source=table)
    notion.sync()
    server.edit(row, title="New")
    server.sources[table]["title"] = runs("Days")
    server.add("Later", source=table)
    notion.sync()
    assert sorted(mirrored(folder)) == ["Diary/Later.md", "Diary/New.md"]


@pytest.mark.parametrize(
    "own",
    [
        {"Mine.md": "See [[Old]]."},
        {"Mine.md": "See [it](Notion/Old.md#Aims)."},
        {"Mine.md": "See ![[Old]].", ".footnoteignore": "Mine.md"},
        {"Board.canvas": '{"nodes": [{"id": "a", "type": "file", "file": "Notion/Old.md"}]}'},
    ],
)
def test_a_renamed_page_keeps_its_file_if_a_link_leads_there(server, notion, folder, own):
    linked, other = server.add("Old"), server.add("Other")
    notion.sync()
    write(folder, own)
    server.edit(linked, title="New")
    server.edit(other, title="Another")
    assert sorted(notion.sync().updated) == ["Notion/Another.md", "Notion/Old.md"]
    assert sorted(found := mirrored(folder)) == ["Another.md", "Old.md"] and "New" in found["Old.md"]


def test_what_the_user_changed_deleted_or_had_first_stays_so(server, notion, folder):
    write(folder, {"Notion/first.md": "Mine."})
    edited, deleted, first = map(server.add, ("Edited", "Deleted", "First"))
    notion.sync()
    write(folder, {"Notion/Edited.md": "My words."})
    (folder / "Notion/Deleted.md").unlink()
    assert notion.sync().removed == ["Notion/Deleted.md"]
    before = mirrored(folder)
    assert sorted(before) == ["Edited.md", f"First ({first[-8:]}).md", "first.md"]

    server.edit(edited, "Theirs.", title="Renamed")
    server.edit(deleted, "Theirs.")
    for _ in range(2):
        assert [problem.id for problem in notion.sync().conflicts] == [edited, deleted]
    assert mirrored(folder) == before

    assert notion.sync(restore=["all"]).created == ["Notion/Deleted.md"]
    assert mirrored(folder)["Edited.md"] == "My words."


def test_absence_from_search_is_not_deletion(server, notion, folder):
    hidden, trashed, unshared = map(server.add, ("Hidden", "Trashed", "Unshared"))
    notion.sync()
    server.unlisted.add(hidden)
    server.edit(hidden, "Still here.")
    server.pages[trashed]["in_trash"] = True
    del server.pages[unshared]
    report = notion.sync()
    assert (report.updated, report.gone) == (
        ["Notion/Hidden.md"],
        ["Notion/Trashed.md", "Notion/Unshared.md"],
    )
    assert len(mirrored(folder)) == 3


@pytest.mark.parametrize("mine", ["", "My words.\n"])
def test_a_page_that_is_gone_says_so_until_it_returns(server, workspace, folder, mine):
    key = server.add("Rates", "The day rate is 400.")
    server.add("Other")
    workspace.notion.sync()
    write(folder, {"Notion/Rates.md": mirrored(folder)["Rates.md"] + mine})
    before, page = mirrored(folder), server.pages.pop(key)
    for _ in range(2):
        assert workspace.notion.sync().gone == ["Notion/Rates.md"]
    assert mirrored(folder)["Rates.md"].replace("notion_gone: true\n", "") == before["Rates.md"]
    assert workspace.search("day rate").hits[0].title == "Rates (gone from Notion)"

    server.pages[key] = page
    assert workspace.notion.sync().unchanged == 2 and mirrored(folder) == before
    server.edit(key, "The day rate is 450.")
    assert len(workspace.notion.sync().conflicts) == bool(mine)


def test_a_long_list_arrives_whole(server, workspace):
    cast = [{"id": f"{n:032x}"} for n in range(130)]
    crew = [{"name": f"Person {n}"} for n in range(26)]
    server.add(
        "Film", 演员=field("relation", cast), Crew=field("people", crew), Few=field("relation", cast[:25])
    )
    workspace.notion.sync()
    properties = workspace.read("Notion/Film.md").properties
    assert [len(properties[name]) for name in ("演员", "crew", "few")] == [130, 26, 25]


@pytest.mark.parametrize("title", ["Plan", "Renamed"])
def test_an_older_backup_brings_no_false_conflict(server, connect, footnote, folder, tmp_path, title):
    key, edited = server.add("Plan"), server.add("Edited")
    with connect() as workspace:
        workspace.notion.sync()
        assert footnote("backup", tmp_path / "old.zip").returncode == 0
        later = server.add("Later")
        server.edit(key, "Second.", title)
        workspace.notion.sync()
    write(folder, {"Notion/Edited.md": mirrored(folder)["Edited.md"] + "Mine.\n"})
    assert footnote("restore", tmp_path / "old.zip", "--replace").returncode == 0
    server.edit(key, "Third."), server.edit(later, "Third.", "Latest"), server.edit(edited, "Third.")
    assert [problem.id for problem in connect().notion.sync().conflicts] == [edited]
    endings = {name: text.split()[-1] for name, text in mirrored(folder).items()}
    assert endings == {f"{title}.md": "Third.", "Latest.md": "Third.", "Edited.md": "Mine."}


def test_what_search_omits_or_notion_cuts_short_is_fetched(server, notion, folder):
    table, child, block = server.add_database("Rows"), server.add("Child"), "b" * 32
    server.unlisted = {child, *(server.add(f"Row {n}", source=table) for n in range(7))}
    server.row_limit = 3
    mark = f'<unknown url="https://www.notion.so/x#{block}"/>'
    parent = server.add("Parent", f'<page url="https://www.notion.so/{child}">Child</page>\n{mark}\nEnd.')
    server.partial.add(parent)
    server.left_out[parent], server.content[block] = [block, "c" * 32], "Middle."
    assert len(notion.sync().created) == 9
    assert mirrored(folder)["Parent.md"].endswith("Middle.\n\nEnd.\n")


@pytest.mark.parametrize("status", [400, 403, 500])
def test_one_bad_page_does_not_stop_the_rest(server, notion, status):
    bad, _ = server.add("Bad"), server.add("Good")
    server.fault = lambda _, path: status if bad in path else None
    report = notion.sync()
    assert (report.created, [problem.title for problem in report.failed]) == (["Notion/Good.md"], ["Bad"])
    assert TOKEN not in repr(report)


def test_several_bad_pages_do_not_block_the_next_sync(server, notion, folder):
    good = [server.add(f"Page {n}") for n in range(4)][-1]
    server.fault = lambda _, path: 500 if path.endswith("markdown") and good not in path else None
    for _ in range(2):
        with pytest.raises(FootnoteError):
            notion.sync()
    assert list(mirrored(folder)) == ["Page 3.md"]


@pytest.mark.parametrize("title", ["Plan", "Renamed"])
def test_a_sync_that_dies_between_a_write_and_its_record_resumes(server, notion, folder, monkeypatch, title):
    key = server.add("Plan")
    notion.sync()
    server.edit(key, "Second.", title)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ledger, "_settle", lambda *_: 1 / 0)
        notion.sync()
    server.edit(key, "Third.")
    assert not notion.sync().conflicts
    assert [(name, text[-7:]) for name, text in mirrored(folder).items()] == [(f"{title}.md", "Third.\n")]


def test_with_the_records_lost_files_are_neither_doubled_nor_overwritten(server, connect, folder):
    server.add("Same"), server.add("Edited")
    with connect() as workspace:
        workspace.notion.sync()
    shutil.rmtree(workspace.settings.data_dir)
    write(folder, {"Notion/Edited.md": mirrored(folder)["Edited.md"] + "Mine.\n"})
    before = mirrored(folder)
    report = connect().notion.sync()
    assert (report.unchanged, len(report.conflicts), mirrored(folder)) == (1, 1, before)


def test_two_syncs_at_once_read_each_page_once(server, connect):
    pages = [server.add("Twin") for _ in range(10)]
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda workspace: workspace.notion.sync(), [connect(), connect()]))
    assert sorted(len(report.created) for report in reports) == [0, 10] and server.reads() == pages


def test_one_background_sync_runs_at_a_time(server, notion):
    server.add("Plan")
    release = threading.Event()
    server.fault = lambda *_: None if release.wait(60) else 500
    assert notion.start() and notion.state.running and not notion.start()
    release.set()
    eventually(lambda: not notion.state.running)
    assert notion.state.report.created == ["Notion/Plan.md"] and notion.state.time


def test_the_timer_syncs_only_if_it_is_set(server, connect):
    server.add("Plan")
    idle, timed = connect().notion, connect(NOTION_SYNC_MINUTES="5").notion
    idle.follow()
    assert not (idle.state.running or idle.state.time)
    timed.follow()
    assert eventually(lambda: timed.state.report).created


def test_closing_ends_a_long_wait(server, open_workspace):
    server.fault = lambda *_: (429, 800)
    with open_workspace() as workspace:
        workspace.notion.start()
        eventually(lambda: server.requests)
    assert "Stopped" in eventually(lambda: workspace.notion.state.error)


@pytest.mark.parametrize(
    ("settings", "kind", "message"),
    [
        ({"NOTION_TOKEN": ""}, SettingsError, "set NOTION_TOKEN"),
        ({"NOTION_TOKEN": "wrong"}, SettingsError, "does not accept NOTION_TOKEN"),
        ({"NOTION_FOLDER": "../out"}, SettingsError, "NOTION_FOLDER"),
        ({}, FootnoteError, "No page is shared"),
    ],
)
def test_a_wrong_setup_is_named(connect, folder, settings, kind, message):
    with pytest.raises(kind, match=message):
        connect(**settings).notion.sync()
    assert not (folder / "Notion").exists()


@pytest.mark.parametrize("fault", [429, (429, 86400)])
def test_an_endless_rate_limit_ends_the_sync(server, notion, fault):
    server.fault = lambda *_: fault
    with pytest.raises(FootnoteError, match="limiting requests"):
        notion.sync()


def test_what_was_said_in_a_meeting_is_mirrored(server, notion, folder):
    server.add(
        "Call", "<meeting-notes>\n\t<transcript>\n\t\tWe agreed on quince.\n\t</transcript>\n</meeting-notes>"
    )
    notion.sync()
    assert "We agreed on quince." in mirrored(folder)["Call.md"]


def test_a_page_that_an_earlier_release_mirrored_gets_its_transcript(server, notion, folder, monkeypatch):
    server.add("Call", "<meeting-notes>\n\t<transcript>\n\t\tQuince.\n\t</transcript>\n</meeting-notes>")
    server.add("Other", "Text.")
    server.sleep(600)
    with monkeypatch.context() as patch:
        patch.setattr("assistant.notion.mirror._EDITION", 1)
        patch.setattr(
            "assistant.notion.api.Api.markdown",
            lambda api, page: api._client.pages.retrieve_markdown(page_id=page),
        )
        notion.sync()
    assert "Quince" not in mirrored(folder)["Call.md"]
    assert notion.sync().updated == ["Notion/Call.md"] and "Quince" in mirrored(folder)["Call.md"]
