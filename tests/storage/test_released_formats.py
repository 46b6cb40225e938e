"""What a release stored must open, whole, in every later version. The fixtures are never regenerated."""

import hashlib
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from assistant.config.settings import load_settings
from assistant.llm.cost import Spent
from assistant.storage.restore import restore_backup
from assistant.workspace.export import Debate, debate_in
from tests.folders import NOTES, ask, write
from tests.servers.chat import say

FIXTURES = Path(__file__).parents[1] / "fixtures"
TAGGED = NOTES["garden/Apple tree.md"].replace("[garden]", "[garden, fruit]")


@pytest.fixture(params=[*(f"state-{number}.db" for number in range(5, 11)), "backup"])
def workspace(request, chat, folder, open_workspace):
    write(folder, {"garden/Apple tree.md": TAGGED})
    if request.param == "backup":
        assert restore_backup(load_settings(folder), FIXTURES / "backup-1.zip").personas == ("教练.md",)
    else:
        digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
        data = load_settings(folder).data_root / f"notes-{digest}"
        data.mkdir(parents=True)
        shutil.copy(FIXTURES / request.param, data / "state.db")
    return open_workspace()


def conversation(workspace, title):
    return next(c.id for c in workspace.conversations.recent() if c.title == title)


def test_each_format_keeps_its_conversations_and_they_go_on(chat, workspace):
    garden = conversation(workspace, "Garden 花园")
    first, second, *_, last = workspace.turns(garden)
    kinds = {kind for kind, *_ in workspace.conversations.events.read(garden)}

    assert kinds >= {"Briefed", "Reminded", "Retrying", "Advised", "Noticed", "Compressed"}
    assert (first.rounds[0].thought, first.rounds[0].reasoning) == ("I'll look.", "Search first.")
    assert first.answer == "In late February [1]." and first.spent.costs[0].currency == "USD"
    assert first.citations[0].source.text == NOTES["garden/Apple tree.md"].rstrip()
    assert second.citations[0].source.url == "https://example.org/1" and last.status == "failed"
    assert workspace.context(garden).summary == "They talked about the garden."
    assert "Footnote" in workspace.sent(garden, 0, 1)[0].messages[0]["content"]
    assert workspace.recall.search("prune")[0].conversation == garden

    chat.script(say("Still February [1]."))
    assert ask(workspace, "And now?", garden)[1].citations[0].source.path == "garden/Apple tree.md"
    assert debate_in(workspace.turns(conversation(workspace, "Debate"))) == Debate("Tea", "for", "You won.")


def test_each_format_keeps_its_edits_facts_and_research(folder, workspace):
    workspace.edits.undo()
    assert (folder / "garden/Apple tree.md").read_text() == NOTES["garden/Apple tree.md"]
    workspace.edits.approve(conversation(workspace, "Edits"))
    assert (folder / "Tea.md").read_text().endswith("Try gyokuro.\n")

    assert [fact.text for fact in workspace.facts.all()] == ["I live in Leeds"]
    (study,) = workspace.research.recent()
    assert "70 degrees" in study.report and len(workspace.research.evidence(study.id)["findings"]) == 4
    assert [actor.title for actor in workspace.research.actors(study.id)][:2] == ["Planner", "Heat"]


def test_each_format_has_its_past_spending_counted_once(workspace, open_workspace):
    spent = [workspace.history.spent(each.id) for each in workspace.conversations.recent()]
    spent += [run.spent for run in workspace.research.recent()]
    for each in workspace.conversations.recent():
        workspace.conversations.delete(each.id)
    counted = [use.spent for use in open_workspace().usage() if use.purpose != "comparison"]
    assert Spent.total(counted).usage == Spent.total(spent).usage != Spent().usage


@pytest.mark.parametrize("workspace", ["state-9.db", "state-10.db"], indirect=True)
def test_format_9_keeps_a_waiting_move_and_an_undone_capture(folder, workspace):
    (move,) = [edit for edit in workspace.edits.pending() if edit.moved_to]
    workspace.edits.approve(move.conversation)
    assert (folder / "Drinks/Tea.md").read_text() == NOTES["Tea.md"] and not (folder / "Tea.md").exists()
    (capture,) = workspace.edits.redo().edits
    assert (folder / capture.path).read_text() == "- Buy figs\n"


@pytest.mark.parametrize("workspace", [f"state-{number}.db" for number in range(8, 11)], indirect=True)
def test_format_8_keeps_its_comparison_its_last_sync_and_its_conflict(folder, workspace):
    assert "comparison" in {use.purpose for use in workspace.usage()}
    state = workspace.notion.state
    assert "HTTP 503" in state.error and state.synced < state.time and state.report.conflicts
    (page,) = workspace.notion.conflicts()
    workspace.notion.settle(workspace.notion.conflict(page), "theirs")
    assert (folder / "Notion/Plan.md").read_text().endswith("Theirs.\n")


@pytest.mark.parametrize("workspace", [f"state-{number}.db" for number in range(6, 11)], indirect=True)
def test_the_later_formats_keep_their_marks_and_summaries_and_what_is_withheld(chat, folder, workspace):
    boat = conversation(workspace, "Boat")
    assert "sencha" in workspace.sent(boat, 1, 0)[0].messages[-1]["content"]
    assert len(workspace.edits.marked("unticked", boat)) == 1

    (folder / "Tea.md").rename(folder / "Green tea.md")
    chat.script(say("Yes."))
    assert ask(workspace, "Still?", boat)[1].rounds[0].withheld == 0
    assert "Wombat" not in str(chat.requests) and "Wombat" in workspace.turns(boat)[0].question
    workspace.private.add("Green tea.md")
    chat.script(say("No."))
    assert ask(workspace, "And now?", boat)[1].rounds[0].withheld == 1


@pytest.mark.parametrize("workspace", ["state-10.db"], indirect=True)
def test_format_10_keeps_an_unread_run_with_its_house_rules_and_its_time(workspace):
    (unread,) = workspace.conversations.unread()
    assert "Be brief." in str(workspace.sent(unread, 0, 1)[0].messages)
    with closing(sqlite3.connect(workspace.settings.data_dir / "state.db")) as db:
        assert db.execute("SELECT * FROM routine_runs").fetchall() == [("brief", "2026-01-01T07:00:00")]


def test_an_approval_that_was_killed_under_format_8_is_finished(folder, open_workspace):
    data = write(load_settings(folder).data_dir, {"changing": "2026-12-01T00:00:00+00:00"})
    with closing(sqlite3.connect(shutil.copy(FIXTURES / "state-8.db", data / "state.db"))) as db, db:
        change_set = db.execute(
            "INSERT INTO change_sets SELECT NULL, conversation, ?, 'approved', '', NULL, 'started'"
            " FROM edits WHERE status = 'pending' AND path = 'Tea.md' AND NOT unticked",
            ((data / "changing").read_text(),),
        ).lastrowid
        db.execute(
            "UPDATE edits SET status = 'applying', change_set = ?"
            " WHERE status = 'pending' AND path = 'Tea.md' AND NOT unticked",
            (change_set,),
        )
    workspace = open_workspace()
    assert (folder / "Tea.md").read_text().endswith("Try gyokuro.\n")
    workspace.edits.undo()
    assert (folder / "Tea.md").read_text() == NOTES["Tea.md"]
