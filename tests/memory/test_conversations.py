import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from assistant import FootnoteError, SettingsError
from tests.folders import ask, write
from tests.servers.chat import say


def test_conversations_are_titled_listed_resumed_renamed_and_deleted(open_workspace):
    first, _ = ask(open_workspace(), "  When do I\nprune? " + "really " * 30)
    second, _ = ask(open_workspace(), "Tea?")
    workspace = open_workspace()
    ask(workspace, "And compost?", first)

    listed = workspace.conversations.recent()
    assert [c.id for c in listed] == [first, second] and len(workspace.turns(first)) == 2
    assert listed[0].title.startswith("When do I prune? really") and len(listed[0].title) <= 60
    assert listed[0].created_at.utcoffset() == timedelta(0)

    workspace.conversations.rename(second, "Drinks")
    workspace.conversations.delete(first)
    assert [c.title for c in workspace.conversations.recent()] == ["Drinks"]
    assert workspace.conversations.questions() == ["Tea?"]
    with pytest.raises(SettingsError, match="no conversation"):
        ask(workspace, "Hello?", first)


def test_each_notes_folder_has_its_own_conversations(tmp_path, open_workspace):
    ask(open_workspace(), "Tea?")
    assert open_workspace(write(tmp_path / "other/notes", {"a.md": "a"})).conversations.recent() == []


def test_a_conversation_has_one_turn_at_a_time(chat, open_workspace):
    gate = threading.Event()
    chat.script(say("Slowly now.", hold=gate))
    run = open_workspace().start("Tea?")
    other = open_workspace()

    with pytest.raises(FootnoteError, match="still answering"):
        ask(other, "Me too", run.conversation)
    assert other.turns(run.conversation)[0].status is None
    gate.set()
    assert run.wait(30) and other.turns(run.conversation)[0].answer == "Slowly now."


def test_a_killed_turn_has_stopped_for_everyone_who_looks_at_once(chat, open_workspace, background):
    chat.script(say("Wait, please.", hold=threading.Event()))
    process, workspace = background("ask", "Tea?"), open_workspace()
    assert chat.holding.wait(120)
    (conversation,) = workspace.conversations.recent()
    assert workspace.conversations.is_busy(conversation.id)
    process.kill()
    process.wait()

    with ThreadPoolExecutor(16) as pool:
        seen = set(pool.map(lambda _: workspace.turns(conversation.id)[0].status, range(320)))
    assert seen == {"stopped"}


@pytest.mark.parametrize("question", ["", " \n", "x" * 200_001], ids=["empty", "blank", "long"])
def test_a_bad_question_is_refused_and_leaves_nothing(open_workspace, question):
    workspace = open_workspace()
    with pytest.raises(SettingsError):
        workspace.start(question)
    assert workspace.conversations.recent() == []


def test_data_from_a_newer_version_or_a_damaged_file_is_left_untouched(open_workspace):
    workspace = open_workspace()
    path = workspace.settings.data_dir / "state.db"
    workspace.close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(FootnoteError, match="newer Footnote"):
        open_workspace()

    path.write_bytes(b"not a database" * 500)
    with pytest.raises(FootnoteError, match=r"is damaged.*Nothing was changed"):
        open_workspace()
    assert path.read_bytes() == b"not a database" * 500
