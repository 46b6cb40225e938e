"""A note that was just saved is found without a wait, and no other search gets part of the folder."""

import os
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from assistant.errors import FootnoteError
from assistant.search.indexing import keywords, reading, survey, workers
from tests.folders import NOTES, age, eventually, write
from tests.search.indexing.test_half_read import MORE, another_run_halfway, is_waiting, small_batches  # noqa: F401

LOG = "".join(f"Request {n} was served.\n" for n in range(25_000))


def save(root, files):
    """Past the coarse clock that file systems keep."""
    time.sleep(0.02)
    return write(root, files)


@pytest.mark.parametrize("path", ["Tea.md", "more/z.md", "new/Idea.md"])
@pytest.mark.parametrize("days", [0, 1])
def test_a_note_saved_during_the_first_reading_is_found_at_once(folder, open_workspace, footnote, path, days):
    workspace = open_workspace(age(write(folder, MORE), days))
    with another_run_halfway(workspace.index):
        save(folder, {path: "A medlar."})
        for found in (workspace.search("medlar").as_dict(), footnote("search", "medlar", "--json").json):
            assert found["hits"][0]["path"] == path and "did not wait for" in found["notices"][0]
    assert not workspace.index.status().whole


def test_any_other_search_still_waits_for_the_whole_folder(folder, open_workspace):
    workspace = open_workspace(age(write(folder, MORE)))
    with ThreadPoolExecutor(1) as pool:
        with another_run_halfway(workspace.index):
            save(folder, {"Idea.md": "A medlar."})
            found = pool.submit(workspace.search, "quince")
            eventually(lambda: is_waiting(workspace.index))
        assert found.result().hits[0].path == "more/z.md" and "did not wait" not in str(
            found.result().notices
        )


def test_the_long_reading_does_not_put_back_what_it_read_before_the_save(folder, open_workspace, monkeypatch):
    index, read_batch = open_workspace(write(folder, MORE)).index, reading.read_batch

    def overtaken(root, files, *more):
        batch = read_batch(root, files, *more)
        if any(file.path == "more/z.md" for file in files):
            save(folder, {"more/z.md": "A medlar."})
            with ThreadPoolExecutor(1) as other:
                assert other.submit(index.search_saved, "medlar", 1).result()
        return batch

    monkeypatch.setattr(reading, "read_batch", overtaken)
    index.refresh()
    assert index.search("medlar").relevant and not index.search("quince").hits


def test_a_saved_note_does_not_wait_for_a_large_file_and_that_is_read_when_it_matters(folder, footnote):
    age(write(folder, {"log.md": LOG, "Old.md": "A medlar, long ago."}))
    footnote("index")
    (folder / "Old.md").unlink()
    write(folder, {"log.md": f"{LOG}A kumquat.\n", "Tea.md": "A medlar."})

    early = footnote("search", "medlar", "--json").json
    assert [hit["path"] for hit in early["hits"]] == ["Tea.md"] and "one file" in early["notices"][0]
    whole = footnote("search", "kumquat", "--json").json
    assert whole["hits"][0]["path"] == "log.md" and "did not wait" not in str(whole["notices"])


def test_a_remote_reader_never_gets_part_of_the_folder(folder, footnote):
    age(write(folder, {"log.md": LOG}))
    footnote("index")
    write(folder, {"log.md": f"#private\n{LOG}", "Tea.md": "Request a medlar."})
    found = footnote("search", "request medlar", "--remote", "--json").json
    assert [hit["path"] for hit in found["hits"]] == ["Tea.md"]


def test_a_followed_folder_reads_the_small_note_while_the_large_file_is_held_up(
    folder, open_workspace, monkeypatch
):
    index, go_on, ask = (
        open_workspace(age(write(folder, {"log.md": LOG}))).index,
        threading.Event(),
        reading._ask,
    )
    index.update()
    monkeypatch.setattr(reading, "_WORTH_WORKERS", len(LOG))
    monkeypatch.setattr(reading, "_ask", lambda *job: go_on.wait(60) and ask(*job))
    index.follow()
    with (folder / "log.md").open("a") as log:  # Written afresh, it would be a small file for a moment.
        log.write("A kumquat.\n")
    eventually(lambda: index.progress)
    eventually(
        lambda: (write(folder, {"Tea.md": "A medlar."}) and time.sleep(1)) or index.search("medlar").hits
    )
    assert not index.search("kumquat").hits
    go_on.set()
    eventually(lambda: index.search("kumquat").hits)


@pytest.mark.parametrize(
    "later", [f"{LOG}A kumquat. [[Tea]]\n", f"A kumquat. [[Tea]]\n{LOG}", "A kumquat. [[Tea]]"]
)
def test_a_long_note_that_changes_ends_up_as_if_it_were_read_afresh(folder, open_workspace, tmp_path, later):
    def chunks(index):
        with index._file.database().read() as db:
            db.execute("INSERT INTO chunk_terms (chunk_terms) VALUES ('integrity-check')")
            joined = "chunks JOIN notes ON notes.id = note JOIN chunk_terms ON chunk_terms.rowid = chunks.id"
            rows = db.execute(
                f"SELECT chunks.id, start_line, text, words FROM {joined} WHERE path = 'log.md' ORDER BY 1"
            )
            return list(map(tuple, rows))

    index = open_workspace(write(folder, {"log.md": LOG + "A medlar."})).index
    index.update()
    first = chunks(index)[0]
    write(folder, {"log.md": later})
    index.update()
    fresh = open_workspace(FOOTNOTE_DATA_DIR=str(tmp_path / "other")).index
    fresh.update()
    assert [row[1:] for row in chunks(index)] == [row[1:] for row in chunks(fresh)]
    assert (chunks(index)[0] == first) == later.startswith(LOG) and index.backlinks("Tea.md")
    for query in ("kumquat", "medlar", "request 7"):
        assert index.search(query).hits == fresh.search(query).hits


def rows(index):
    with closing(sqlite3.connect(index._file.path)) as db:
        tables = ("chunks", "chunk_terms", "names", "links", "structure", "skipped")
        return [sorted(db.execute(f"SELECT * FROM {table}"), key=repr) for table in tables]


def test_workers_read_what_one_process_does_and_import_nothing_from_the_notes(
    folder, open_workspace, monkeypatch, tmp_path
):
    age(write(folder, MORE | {"bad.pdf": b"no", "pickle.py": "raise SystemExit"}))
    monkeypatch.chdir(folder)
    alone = open_workspace(FOOTNOTE_LANG="zh").index
    alone.update()
    monkeypatch.setattr(reading, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(reading, "read_note", lambda *_: pytest.fail("read here"))
    together = open_workspace(FOOTNOTE_LANG="zh", FOOTNOTE_DATA_DIR=str(tmp_path / "other")).index
    together.update()
    assert rows(together) == rows(alone) and together.status().skipped == 1


def test_a_worker_that_dies_is_an_error_and_the_next_run_makes_up_for_it(folder, open_workspace, monkeypatch):
    index = open_workspace().index
    monkeypatch.setattr(reading, "_WORTH_WORKERS", 0)
    with monkeypatch.context() as patch, pytest.raises(FootnoteError, match=r"reading Tea\.md .* has ended"):
        patch.setattr(workers, "_WORKER", "raise SystemExit(9)")
        index.update()
    index.update()
    assert index.status().notes == len(NOTES)


@pytest.mark.parametrize(
    "change",
    [
        lambda root: (root / "Tea.md").rename(root / "Cha.md"),
        lambda root: (root / "Tea.md").unlink(),
        lambda root: (root / ".obsidian").mkdir(),
        lambda root: write(root, {".footnoteignore": "garden/"}),
        lambda root: os.utime(root / "Tea.md", (1, 1)),
        lambda root: (root / "link.md").symlink_to("nowhere"),
    ],
)
def test_a_current_index_is_known_by_one_look_until_anything_changes(
    folder, open_workspace, monkeypatch, change
):
    index = open_workspace(age(folder)).index
    index.update()
    with monkeypatch.context() as patch:
        patch.setattr(keywords, "update_keywords", lambda *_: pytest.fail("compared note by note"))
        index.refresh()
    change(folder)
    with index._file.database().read() as db:
        assert not survey.is_current(db, survey.survey(index._file.database(), folder))
