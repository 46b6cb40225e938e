"""Routines: their files, their names in the chat, and their schedules."""

import os
import time
from datetime import datetime, timedelta

import pytest

from assistant.errors import SettingsError
from assistant.routines import files
from assistant.workspace.workspace import LongRunningWorkspace
from tests.folders import ask, eventually, write
from tests.servers.chat import call, say

DAILY = "---\nschedule: 0 7 * * *\n---\nWhat is due?\n"


def routine(name, text, days_ago=0):
    file = write(files.routines_dir(), {name: text}) / name
    os.utime(file, (then := time.time() - days_ago * 86400, then))


def due(workspace):
    return [(own.name, run.wait(), run.turn)[::2] for own, run in workspace.routines.run_due()]


def test_three_are_shipped_with_no_schedule(chat, footnote):
    listed = footnote("routines", "--json").json["routines"]
    assert {own["name"]: own["schedule"] for own in listed} == dict.fromkeys(
        ["file-inbox", "morning-brief", "weekly-review"]
    )
    assert footnote("run", "--due", "--json").json == {"runs": []}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_weekly_review_is_given_the_tool_that_names_stale_overviews(chat, footnote, language):
    chat.script(say("Quiet."))
    assert footnote("run", "weekly-review", "--json", FOOTNOTE_LANG=language).json["answer"] == "Quiet."
    assert "health" in [tool["function"]["name"] for tool in chat.requests[0]["tools"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_runs_by_its_name_however_the_file_was_saved(chat, open_workspace, encoding):
    routine(
        "Unpaid Bills.MD", "---\r\nSchedule: '0 7 * * *' # mornings\r\n---\r\n\r\n账单?\r\n".encode(encoding)
    )
    chat.script(say("None."))
    workspace = open_workspace()
    assert ask(workspace, "/unpaid-bills since May")[1].question == "账单?\n\nsince May"
    assert workspace.routines.all()[-1].schedule == "0 7 * * *"


def test_the_terminal_chat_runs_and_lists_it(chat, footnote):
    routine("bills.md", "Which bills are unpaid?")
    chat.script(say("None at all."))
    done = footnote("chat", stdin="/help\n/bills\n/bils\n")
    assert "Which bills are unpaid?" in done.stdout and "None at all." in done.stdout
    assert "There is no command /bils" in done.stderr and len(chat.requests) == 1


@pytest.mark.parametrize(
    ("name", "request_", "schedule", "cause"),
    [
        ("../x", "Hi", "", "can't be a routine's name"),
        ("undo", "Hi", "", "can't be a routine's name"),
        ("a", " ", "", "must hold a request"),
        ("a", "Hi", "every day", "no cron expression"),
        ("a", "Hi", "0 7 31 2 *", "no cron expression"),
        ("Mine", "Hi", "", "already"),
    ],
)
def test_a_bad_one_is_not_saved(open_workspace, name, request_, schedule, cause):
    routines = open_workspace().routines
    routines.save("mine", "First")
    with pytest.raises(SettingsError, match=cause):
        routines.save(name, request_, schedule)
    assert [file.read_text() for file in files.routines_dir().parent.rglob("*.md")] == ["First\n"]


def test_a_week_of_missed_runs_makes_one_and_a_new_schedule_waits_for_its_time(
    chat, open_workspace, monkeypatch
):
    now = datetime.now().astimezone().replace(tzinfo=None)
    text = DAILY.replace("0 7", f"0 {(now.hour + 12) % 24}")
    routine("old.md", text, days_ago=8)
    routine("new.md", text)
    chat.respond_with(lambda _: say("Nothing."))
    workspace = open_workspace()
    assert [name for name, _ in due(workspace)] == ["old"] and due(open_workspace()) == []
    monkeypatch.setattr(files, "local_now", lambda: now + timedelta(days=7))
    assert [name for name, _ in due(workspace)] == ["new", "old"] and due(workspace) == []
    monkeypatch.setattr(files, "local_now", lambda: now)  # The clock is put back.
    assert due(workspace) == []


def test_two_processes_make_one_run_which_is_unread_and_approves_nothing(chat, folder, background, footnote):
    routine("tidy.md", DAILY, days_ago=2)
    chat.script(call("add_tag", {"filename": "Tea", "tag": "drink"}), say("Proposed."))
    assert [child.wait() for child in [background("run", "--due") for _ in range(3)]] == [0, 0, 0]
    (conversation,) = footnote("history", "--json").json["conversations"]
    assert conversation["unread"] and conversation["title"].startswith("/tidy")
    assert "drink" not in (folder / "Tea.md").read_text() and "drink" in footnote("changes").stderr
    assert footnote("run", "--due", "--yes").returncode == 2
    assert "(unread)" in footnote("history").stdout
    footnote("history", "show", conversation["id"])
    assert "(unread)" not in footnote("history").stdout


def test_it_runs_while_the_page_is_up(chat, folder):
    routine("brief.md", DAILY, days_ago=2)
    chat.script(say("Nothing is due."))
    with LongRunningWorkspace.open(folder) as workspace:
        (conversation,) = eventually(workspace.conversations.unread)
        assert eventually(lambda: [turn for turn in workspace.turns(conversation) if turn.answer])


def test_a_scheduled_run_keeps_within_its_tokens(chat, open_workspace):
    routine("busy.md", DAILY, days_ago=2)
    chat.respond_with(
        lambda body: (
            say("So far.")
            if body.get("tool_choice") == "none" or "tools" not in body
            else call("search_notes", {"query": f"tea {len(chat.requests)}"})
        )
    )
    ((_, turn),) = due(open_workspace(ROUTINE_MAX_TOKENS="9000"))
    assert turn.answer == "So far." and "ROUTINE_MAX_TOKENS" in turn.notices[-1]
    assert 4000 < turn.spent.usage.total <= 9000


def test_the_last_reply_of_a_scheduled_run_is_cut_at_its_limit(chat, open_workspace):
    routine("long.md", DAILY, days_ago=2)
    chat.script(say("And so on. " * 5000, size=200))
    ((_, turn),) = due(open_workspace(ROUTINE_MAX_TOKENS="9000"))
    assert turn.answer.startswith("And so on.") and "ROUTINE_MAX_TOKENS" in turn.notices[0]
    assert 7000 < turn.spent.usage.total <= 9000


def test_a_tools_own_requests_count_towards_the_limit(chat, folder, open_workspace):
    routine("summary.md", DAILY, days_ago=2)
    write(folder, {"Long.md": "The heap was turned again today.\n\n" * 2000})
    chat.script(call("summarize_note", {"filename": "Long"}), say("It is too long."))
    ((_, turn),) = due(open_workspace(ROUTINE_MAX_TOKENS="12000"))
    assert "ROUTINE_MAX_TOKENS" in turn.rounds[0].tool_calls[0].result and turn.spent.usage.total <= 12_000


def test_a_broken_schedule_is_reported_and_the_others_run(chat, footnote):
    routine("broken.md", DAILY.replace("0 7 * * *", "at seven"), days_ago=2)
    routine("fine.md", DAILY, days_ago=2)
    chat.script(say("Nothing."))
    done = footnote("run", "--due", "--json")
    assert done.returncode == 1 and "“at seven”" in done.stderr
    assert [(own["routine"], own["answer"]) for own in done.json["runs"]] == [("fine", "Nothing.")]


def test_a_schedule_may_name_the_first_monday_and_have_a_comment(open_workspace):
    routine("a.md", "---\nschedule: 0 7 * * 1#1 # monthly\n---\nHi\n")
    routines = open_workspace().routines
    routines.save("b", "Hi", "0 7 * * 1#1")
    assert [own.schedule for own in routines.all() if own.schedule] == ["0 7 * * 1#1"] * 2
