import os
import random
import shutil
import signal
import socket
import sqlite3
import string
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from assistant.errors import Unreadable
from assistant.search.indexing import reading, survey
from assistant.search.vectors.encoder import unit
from tests.folders import NOTES, ask, eventually, write
from tests.program import AGENT

SECTIONS = "".join(f"## Part {n}\n\n" + f"Sentence about topic {n}. " * 30 + "\n\n" for n in range(5))


def gibberish(first, count):
    def text(n):
        letters = random.Random(n).choices(string.ascii_lowercase + "    ", k=80)
        return "".join(letters)

    return {f"{n // 100}/{n}.md": text(n) for n in range(first, first + count)}


def paths(index, query):
    return [hit.path for hit in index.search(query).hits]


def lost_vectors(index):
    """Chunks that Chroma can't find by their own vector."""
    vectors = index._models.serving().vectors
    with index._file.database().read() as db:
        keys = [row[0] for row in db.execute("SELECT key FROM chunks")]
        stored = vectors.load(db, keys)
    with vectors._collection() as chroma:
        return [key for key in keys if key not in chroma.nearest(unit(stored[key][0]), 10)]


def start(root, *arguments):
    command = [sys.executable, AGENT, "--notes", root, *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_only_changed_chunks_are_embedded(indexed, tiny_model):
    index = indexed({"Long.md": SECTIONS})
    assert index.status().embedded == 5 and index.update() == 0

    write(index.root, {"Long.md": SECTIONS.replace("topic 3. ", "quinces. ", 1)})
    assert index.update() == 1 and "quinces" in index.search("quince").hits[0].text


def test_a_rename_embeds_nothing_and_a_deleted_note_is_gone(indexed, tiny_model):
    index = indexed({"Old name.md": "Quinces ripen in October."})
    (index.root / "fruit").mkdir()
    (index.root / "Old name.md").rename(index.root / "fruit/New name.md")
    assert index.update() == 0
    assert [(hit.path, hit.title) for hit in index.search("quince").hits] == [
        ("fruit/New name.md", "New name")
    ]

    shutil.rmtree(index.root / "fruit")
    index.update()
    assert paths(index, "quince") == [] and index.status().notes == 0


def test_a_second_save_with_the_same_size_and_time_is_seen(indexed):
    index = indexed({"a.md": "apple"})
    before = (index.root / "a.md").stat()
    write(index.root, {"a.md": "mango"})
    os.utime(index.root / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    index.update()
    assert (paths(index, "mango"), paths(index, "apple")) == (["a.md"], [])


def swap(one, other):
    aside = one.rename(one.with_name("aside"))
    other.rename(one)
    aside.rename(other)


def backdate(root):
    for path in root.rglob("*.md"):
        os.utime(path, (1e9, 1e9))


def rewrite_in_place(root):
    write(root, {"a/note.md": "mango", "b/note.md": "apple"})
    backdate(root)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda root: swap(root / "a/note.md", root / "b/note.md"), id="notes swapped"),
        pytest.param(lambda root: swap(root / "a", root / "b"), id="folders swapped"),
        pytest.param(rewrite_in_place, marks=pytest.mark.skipif(os.name == "nt", reason="needs ctime")),
    ],
)
def test_other_bytes_under_a_name_are_read_though_size_and_time_are_the_same(indexed, change):
    index = indexed({"a/note.md": "apple", "b/note.md": "mango"})
    backdate(index.root)
    index.update()
    change(index.root)
    index.catch_up()
    assert (paths(index, "mango"), paths(index, "apple")) == (["a/note.md"], ["b/note.md"])


def test_a_note_that_takes_the_name_of_an_unreadable_file_of_its_size_and_time_is_read(indexed):
    index = indexed({"a.md": bytes(range(256)) * 8, "b.md": "pear" + " " * 2044})
    backdate(index.root)
    index.update()
    swap(index.root / "a.md", index.root / "b.md")
    index.update()
    assert paths(index, "pear") == ["a.md"] and [p.path for p in index.problems().skipped] == ["b.md"]


def test_a_folder_that_is_replaced_by_its_copy_is_not_parsed_again(indexed, monkeypatch, tmp_path):
    index = indexed(NOTES)
    shutil.copytree(index.root.rename(tmp_path / "old"), index.root)
    monkeypatch.setattr(reading, "read_note", lambda *_: pytest.fail("parsed again"))
    index.update()
    assert paths(index, "sencha") == ["Tea.md"]


def test_a_bad_file_is_listed_and_one_unreadable_for_now_is_kept_and_tried_again(indexed, monkeypatch):
    index = indexed({"a.md": "apple", "bad.md": bytes(range(256)) * 8, "warn.md": "---\na: b: c\n---\npear"})
    assert [p.path for p in index.problems().skipped] == ["bad.md"] and paths(index, "pear") == ["warn.md"]
    assert [p.path for p in index.problems().warnings] == ["warn.md"]

    def offline(*_):
        raise Unreadable("in the cloud", temporary=True)

    write(index.root, {"a.md": "a mango"})
    with monkeypatch.context() as patch:
        patch.setattr(reading, "read_note", offline)
        index.update()
    assert paths(index, "apple") == ["a.md"] and "in the cloud" in str(index.problems().skipped)
    index.update()
    assert paths(index, "mango") == ["a.md"] and "in the cloud" not in str(index.problems().skipped)


def test_reasons_follow_the_interface_language(indexed):
    english = indexed({"bad.md": bytes(range(256)) * 8, "warn.md": "---\na: b: c\n---\npear"}).problems()
    chinese = indexed({}, FOOTNOTE_LANG="zh").problems()
    assert chinese.skipped[0].reason != english.skipped[0].reason
    assert chinese.warnings[0].reason != english.warnings[0].reason


def test_a_followed_folder_picks_up_saved_edits_by_itself(folder, open_workspace, tiny_model):
    index = open_workspace().index
    index.follow()
    eventually(lambda: index.status().embedded == len(NOTES))
    write(folder, {"new/Quince.md": "Quinces ripen in October."})
    eventually(lambda: index.status().embedded == len(NOTES) + 1, seconds=15)
    assert paths(index, "quince")[0] == "new/Quince.md"


def test_a_saved_edit_does_not_wait_for_a_slow_check_of_the_folder(folder, open_workspace, monkeypatch):
    index = open_workspace().index
    index.update()
    walking, finish, walk = threading.Event(), threading.Event(), survey.walk

    def slow_walk(root):
        listing = walk(root)
        walking.set()
        finish.wait(60)
        return listing

    monkeypatch.setattr(survey, "walk", slow_walk)
    index.follow()
    assert walking.wait(60)

    def saved_and_found():
        write(folder, {"Tea.md": "Gyokuro."})
        return paths(index, "gyokuro") == ["Tea.md"]

    eventually(saved_and_found, seconds=30)
    finish.set()


def test_indexing_resumes_after_kill_9_and_the_third_run_embeds_nothing(folder, open_workspace, tiny_model):
    write(folder, gibberish(0, 4000))
    index = open_workspace().index
    with start(folder, "index") as process:
        eventually(lambda: index.status().embedded)
        process.send_signal(signal.SIGKILL)
    left = index.status().to_embed

    assert 0 < left < 4004 and index.update() == left and index.update() == 0
    assert index.status().notes == 4004


def test_an_app_and_two_commands_index_at_once_and_lose_no_vector(folder, open_workspace, tiny_model):
    index = open_workspace().index
    index.follow()
    for wave in range(3):
        write(folder, gibberish(wave * 800, 800))
        processes = [start(folder, "index"), start(folder, "index"), start(folder, "search", "tea")]
        while any(process.poll() is None for process in processes):
            index.search("sencha tea")
            index.status()
        for process in processes:
            assert process.wait() == 0, process.communicate()[1]
            process.stderr.close()
    index.update()
    index.close()

    fresh = open_workspace().index
    assert fresh.status().embedded == 2404 and lost_vectors(fresh) == []


def test_a_search_of_a_current_index_does_not_wait_for_another_runs_locks(indexed, tiny_model):
    index = indexed(NOTES)
    backdate(index.root)
    index.update()
    data = index._file.path.parent
    with FileLock(data / "index.read"), FileLock(next(data.glob("embed-*.lock"), data / "none")):
        index.catch_up()
        result = index.search("sencha")
    assert result.hits[0].path == "Tea.md" and result.notices == ()


def garble(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + random.Random(0).randbytes(len(data) - 8192))


DAMAGE = {
    "index overwritten": lambda data: (data / "index.db").write_bytes(b"junk" * 999),
    "index garbled": lambda data: garble(data / "index.db"),
    "index deleted": lambda data: (data / "index.db").unlink(),
    "vectors torn": lambda data: os.truncate(next(data.rglob("data_level0.bin")), 999),
    "chroma garbled": lambda data: garble(next(data.rglob("chroma.sqlite3"))),
    "chroma deleted": lambda data: shutil.rmtree(data / "chroma"),
}
CAUSES = {
    "index overwritten": "index.db from the notes: file is not a database",
    "index garbled": "index.db from the notes: database disk image is malformed",
    "index deleted": "filled from an earlier index.db",
    "vectors torn": "its files are not as the last use left them",
    "chroma garbled": "its files are not as the last use left them",
    "chroma deleted": "Chroma holds 0 of 54 vectors",
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_repaired_without_harm_to_conversations(folder, open_workspace, tiny_model, kind):
    write(folder, gibberish(0, 1100 if kind == "vectors torn" else 50))
    workspace = open_workspace()
    workspace.index.update()
    conversation, _ = ask(workspace, "Tea?")
    workspace.close()
    DAMAGE[kind](workspace.settings.data_dir)

    workspace = open_workspace()
    embedded = workspace.index.update()
    assert paths(workspace.index, "sencha")[0] == "Tea.md" and lost_vectors(workspace.index) == []
    assert (embedded > 0) == kind.startswith("index")
    assert workspace.turns(conversation)[0].question == "Tea?"
    assert CAUSES[kind] in (workspace.settings.data_root / "footnote.log").read_text("utf-8")


def test_damage_that_shows_only_in_a_search_is_repaired_announced_and_logged(indexed, tmp_path):
    index = indexed(NOTES)
    with index._file.database().write() as db:
        db.execute("UPDATE chunk_terms_data SET block = x'ffffffff' WHERE id > 10")
    result = index.search("sencha")
    assert result.hits[0].path == "Tea.md" and "has been rebuilt" in result.notices[0]
    assert "index.db from the notes: " in (tmp_path / "data/footnote.log").read_text("utf-8")


def test_an_index_of_another_version_is_read_again_but_keeps_its_embeddings(indexed, tiny_model):
    index = indexed(NOTES)
    index.close()
    with closing(sqlite3.connect(index._file.path)) as db:
        db.execute("PRAGMA user_version = 999")
    index = indexed({}, EMBEDDING_MODEL="none")
    assert index.status().notes == 4 and indexed({}, EMBEDDING_MODEL=str(tiny_model)).update() == 0


def test_the_report_names_the_encoding_of_each_note_that_was_not_utf8(indexed, tmp_path):
    (root := tmp_path / "vault").mkdir()
    (root / "ja.md").write_bytes("来週の水曜日に病院へ行きます。".encode("euc_jp"))
    (root / "lt.md").write_bytes("„Ąžuolas“ – sūris, duona ir kiaušiniai.".encode("cp1257"))
    (root / "wide.md").write_bytes("Prune in February.".encode("utf-16-le"))
    index = indexed({"plain.md": "Crème brûlée."}, EMBEDDING_MODEL="none")
    told = {problem.path: problem.reason for problem in index.problems().warnings}
    assert sorted(told) == ["ja.md", "lt.md", "wide.md"]
    assert "euc_jp" in told["ja.md"] and "cp1257" in told["lt.md"] and "NULs" in told["wide.md"]
    assert paths(index, "病院") == ["ja.md"] and paths(index, "sūris") == ["lt.md"]


def test_a_chroma_server_is_used_missed_and_refilled(indexed, tiny_model, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def serve(name):
        def listening():
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        command = [
            Path(sys.executable).with_name("chroma"),
            "run",
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ]
        server = subprocess.Popen([*command, "--path", tmp_path / name], stdout=subprocess.DEVNULL)
        eventually(listening)
        return server

    server = serve("first")
    try:
        index = indexed(NOTES, CHROMA_URL=f"http://127.0.0.1:{port}")
        assert lost_vectors(index) == [] and not list(index._file.path.parent.rglob("chroma.sqlite3"))
        server.kill()
        server.wait()
        result = index.search("sencha")
        assert result.hits[0].path == "Tea.md" and "keyword-only" in result.notices[0]
        assert "Chroma server at 127.0.0.1 failed" in (tmp_path / "data/footnote.log").read_text("utf-8")

        server = serve("second")
        assert index.update() == 0 and lost_vectors(index) == []
    finally:
        server.kill()
        server.wait()
