"""A full drive and a damaged `state.db`, as the user meets them."""

import random
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from assistant import FootnoteError
from assistant.config.settings import load_settings
from assistant.storage.backup import write_backup
from assistant.storage.database import Damaged, Database, NoRoom
from assistant.storage.restore import restore_backup
from assistant.workspace.doctor import check_notes
from tests.folders import ask, eventually, write
from tests.servers.chat import say

resource = pytest.importorskip("resource")
FIXTURES = Path(__file__).parents[1] / "fixtures"
PAGE = 4096


@contextmanager
def full_drive():
    """No file takes another byte, in this process or in one that it starts."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_each_command_says_that_there_is_no_room_and_loses_nothing(footnote, tmp_path):
    footnote("memory", "add", "I live in Leeds")
    saved = footnote("backup").stdout.strip()
    for command in (["ask", "Tea?"], ["memory", "add", "x"], ["backup"], ["restore", saved, "--replace"]):
        with full_drive():
            done = footnote(*command)
        assert done.returncode == 1 and "no room left" in done.stderr, command
    assert "I live in Leeds" in footnote("memory").stdout and len(list(tmp_path.glob("*.zip"))) == 1


@pytest.mark.parametrize("durable", [True, False])
def test_either_database_says_that_there_is_no_room(tmp_path, durable):
    database = Database(tmp_path / "a.db", durable=durable)
    with pytest.raises(NoRoom), database.write() as db:
        db.execute("PRAGMA max_page_count = 2")
        db.execute("CREATE TABLE a AS SELECT zeroblob(100000)")
    database.close()


def test_a_drive_that_fills_in_mid_turn_is_named_and_the_conversation_goes_on(chat, folder, open_workspace):
    workspace, gate = open_workspace(), threading.Event()
    chat.script(say("Slowly now.", hold=gate), say("Again."))
    run = workspace.start("Tea?")
    assert chat.holding.wait(60)
    write(folder, {"New.md": "oolong"})
    with full_drive():
        gate.set()
        assert run.wait(60)
        with pytest.raises(NoRoom):
            workspace.search("oolong")
    assert run.turn.error.startswith("There is no room left") and run.turn.answer == "Slowly now."
    assert ask(workspace, "And now?", run.conversation)[1].answer == "Again."


def test_research_that_can_save_nothing_is_interrupted_and_says_why(chat, open_workspace):
    research, gate = open_workspace().research, threading.Event()
    chat.script(say("Slowly now.", hold=gate))
    run = research.start("Tea?")
    assert chat.holding.wait(60)
    with full_drive():
        gate.set()
        eventually(lambda: not research.active)
    assert research.get(run).status == "interrupted" and "no room left" in research.get(run).error


def read_everything(workspace):
    for conversation in workspace.conversations.recent():
        workspace.turns(conversation.id), workspace.edits.decisions(conversation.id)
    for run in workspace.research.recent():
        workspace.research.actors(run.id), workspace.research.evidence(run.id)
    workspace.usage(), workspace.facts.all(), workspace.edits.pending(), workspace.recall.search("prune")


@pytest.mark.parametrize("junk", [bytes(PAGE), random.Random(0).randbytes(PAGE)], ids=["zeros", "noise"])
def test_whichever_page_is_overwritten_it_works_or_names_the_damage(folder, open_workspace, junk):
    whole, named = (FIXTURES / "state-5.db").read_bytes(), 0
    for start in range(0, len(whole), PAGE):
        write(load_settings(folder).data_dir, {"state.db": whole[:start] + junk + whole[start + PAGE :]})
        try:
            with open_workspace() as workspace:
                read_everything(workspace)
        except Damaged:
            named += 1
            assert "is damaged" in next(check_notes(load_settings(folder))).text
    assert named > 20


def test_the_way_back_from_damage_works_while_footnote_stays_open(folder, open_workspace, tmp_path):
    settings, whole = load_settings(folder), (FIXTURES / "state-10.db").read_bytes()
    ruined = whole[:PAGE] + bytes(4 * PAGE) + whole[5 * PAGE :]
    write(settings.data_dir, {"state.db": ruined})
    workspace = open_workspace()
    for attempt in (lambda: read_everything(workspace), lambda: write_backup(settings, tmp_path)):
        with pytest.raises(FootnoteError, match=r"is damaged.*footnote restore FILE --replace"):
            attempt()

    previous = restore_backup(settings, FIXTURES / "backup-1.zip", replace=True).previous
    assert (previous / "state.db").read_bytes()[PAGE:] == ruined[PAGE:]
    read_everything(workspace)
    workspace.facts.add("I work nights")
    assert len(open_workspace().facts.all()) == 2


def test_no_checkpoint_runs_beside_a_write_or_a_restore(folder, open_workspace, monkeypatch):
    """Older builds of SQLite can corrupt the file if one does."""
    settings, refusals = load_settings(folder), []
    open_workspace().facts.add("I live in Leeds")
    monkeypatch.setattr("assistant.storage.database._BUSY_SECONDS", 0)

    def checkpoint(*_):
        with pytest.raises(FootnoteError, match="database is locked") as refusal:
            Database(settings.data_dir / "state.db", durable=True).erase_log()
        refusals.append(refusal)

    with closing(Database(settings.data_dir / "state.db", durable=True)) as writer, writer.write():
        checkpoint()
    monkeypatch.setattr("assistant.storage.restore.write_backup", checkpoint)  # Called in mid-restore.
    restore_backup(settings, FIXTURES / "backup-1.zip", replace=True)
    assert len(refusals) == 2
