"""Part of the folder never passes for all of it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from filelock import FileLock

from assistant.errors import FootnoteError
from assistant.search.indexing import keywords, updater
from assistant.search.indexing.survey import survey
from assistant.workspace import McpCalls
from tests.folders import NOTES, age, eventually, write
from tests.servers.chat import call, say

MORE = {f"more/{n}.md": f"Filler {n}. #more" if n % 9 else "今天下雨。 #more" for n in range(30)} | {
    "more/z.md": "Quinces ripen late."
}
ALL = len(NOTES) + len(MORE)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(keywords, "_BATCH_FILES", 2)
    monkeypatch.setattr(updater, "_QUIET_SECONDS", 0)


@contextmanager
def another_run_halfway(index):
    """It holds the lock inside the block, and ends there without finishing, as if it were killed."""
    database = index._file.database()
    steps = keywords.update_keywords(database, index.root, survey(database, index.root), lambda _: [])
    with FileLock(index._file.path.with_suffix(".read")):
        with closing(steps):
            next(done for done, _ in steps if done >= 4)
        assert 0 < index.status().notes < ALL and not index.status().whole
        yield


def is_waiting(index):
    return (progress := index.progress) is not None and progress.step == "other_run" and progress.done == 4


READERS = {
    "search": lambda workspace: workspace.search("quince").hits[0].path == "more/z.md",
    "page search": lambda workspace: workspace.index.search("quince").relevant,
    "page listing": lambda workspace: workspace.index.notes().total == ALL,
    "tags": lambda workspace: workspace.index.tags()["more"] == 30,
    "explain": lambda workspace: workspace.index.explain("quince", "more/z.md").rank == 1,
    "mcp": lambda workspace: f"of {ALL} matching" in McpCalls(workspace).answer("list_notes", "{}")[1],
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("first_reading", [True, False])
def test_a_reader_waits_for_another_run_and_finishes_what_it_leaves(
    folder, open_workspace, reader, first_reading
):
    workspace = open_workspace()
    if not first_reading:
        age(folder)  # Or these would be read again, and be all that the other run gets done.
        workspace.index.update()
    write(folder, MORE)
    with ThreadPoolExecutor(1) as pool:
        with another_run_halfway(workspace.index):
            saw_everything = pool.submit(READERS[reader], workspace)
            eventually(lambda: is_waiting(workspace.index))
            assert not saw_everything.done()
        assert saw_everything.result()
    assert workspace.index.status().whole and workspace.index.progress is None


def test_the_model_is_asked_only_once_the_whole_folder_is_read(chat, folder, open_workspace):
    chat.script(call("list_notes", {}), say("Many."))
    workspace = open_workspace(write(folder, MORE))
    with another_run_halfway(workspace.index):
        run = workspace.start("How many notes are there?")
        eventually(lambda: is_waiting(workspace.index))
        assert not chat.requests
    run.wait(60)
    assert f"of {ALL} matching" in chat.requests[-1]["messages"][-1]["content"]


def test_a_question_that_is_waiting_can_be_stopped(chat, folder, open_workspace):
    workspace, stop = open_workspace(write(folder, MORE)), threading.Event()
    with ThreadPoolExecutor(1) as pool, another_run_halfway(workspace.index):
        events = pool.submit(list, workspace.ask("How many notes are there?", stop=stop))
        eventually(lambda: is_waiting(workspace.index))
        stop.set()
        assert events.result(60)[-1].status == "stopped" and not chat.requests


def test_closing_ends_a_wait_with_an_error_and_not_with_half_a_result(folder, open_workspace):
    index = open_workspace(write(folder, MORE)).index
    with ThreadPoolExecutor(1) as pool, another_run_halfway(index):
        listed = pool.submit(index.notes)
        eventually(lambda: is_waiting(index))
        index.close()
        with pytest.raises(FootnoteError, match="closed before the folder was read"):
            listed.result(60)


def test_no_embedding_model_is_chosen_by_half_a_folder(folder, open_workspace):
    index = open_workspace(write(folder, MORE), EMBEDDING_MODEL="auto").index
    with another_run_halfway(index):
        pass
    assert index.status().model is None
    index.update(keyword_only=True)
    assert "multilingual" in index.status().model
