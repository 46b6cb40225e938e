import json
import os
import shutil
import sqlite3
import tempfile
import threading
import zipfile
from contextlib import closing

import pytest
from filelock import FileLock, Timeout

from assistant.config.settings import load_settings
from assistant.errors import FootnoteError, SettingsError
from assistant.storage import locks, restore
from assistant.storage.backup import personas_dir, scratch_folder, write_backup
from assistant.storage.restore import restore_backup
from assistant.storage.state import MIGRATIONS
from tests.folders import eventually, write
from tests.memory.stores import texts


@pytest.fixture
def old(tmp_path):
    """Its notes folder no longer exists."""
    return load_settings(tmp_path / "gone")


@pytest.fixture
def new(folder):
    return load_settings(folder)


@pytest.fixture
def at(open_stores):
    return lambda settings: open_stores(settings.data_dir / "state.db")


@pytest.fixture
def saved(old, at, tmp_path):
    stores = at(old)
    stores.facts.add("I live in Leeds", stores.say("The gate code is 4471"))
    write(personas_dir().parent, {"personas/教练.md": "Be blunt.", ".env": "LLM_API_KEY=sk-secret"})
    return write_backup(old, tmp_path / "saved.zip")


def repacked(saved, changes):
    with zipfile.ZipFile(saved) as archive:
        files = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def test_a_backup_is_for_its_owner_and_holds_no_keys(saved):
    with zipfile.ZipFile(saved) as archive:
        assert archive.namelist() == ["manifest.json", "state.db", "personas/教练.md"]
    assert os.name == "nt" or saved.stat().st_mode & 0o777 == 0o600


def test_a_backup_never_overwrites(saved, old, tmp_path):
    before = saved.read_bytes()
    with pytest.raises(SettingsError, match="already exists"):
        write_backup(old, saved)
    assert saved.read_bytes() == before
    assert write_backup(old, tmp_path) != write_backup(old, tmp_path)


def test_a_backup_of_nothing_or_to_nowhere_says_so(saved, old, new, tmp_path):
    with pytest.raises(SettingsError, match="Nothing is saved"):
        write_backup(new, tmp_path)
    with pytest.raises(FootnoteError, match="Can't write"):
        write_backup(old, tmp_path / "missing" / "x.zip")


def test_a_backup_during_a_write_holds_only_what_was_committed(saved, old, new, at, tmp_path):
    with at(old).database.write() as db:
        db.execute("DELETE FROM facts")
        during = write_backup(old, tmp_path)
    assert restore_backup(new, during).facts == 1


@pytest.mark.parametrize("kind", ["zip", "folder", "database"])
def test_everything_comes_back_in_a_notes_folder_that_moved(saved, old, new, at, kind):
    source = {"zip": saved, "folder": old.data_dir, "database": old.data_dir / "state.db"}[kind]
    done = restore_backup(new, source)
    assert (done.conversations, done.facts, done.previous) == (1, 1, None)
    assert at(new).facts.all() == at(old).facts.all()
    assert "4471" in at(new).recall.search("gate")[0].text


def test_a_running_app_sees_the_restored_data(saved, new, at):
    running = at(new)
    assert running.facts.all() == []
    restore_backup(new, saved)
    running.facts.add("I work nights")
    assert texts(running.facts.all()) == ["I live in Leeds", "I work nights"]


def test_existing_data_is_replaced_only_on_request_and_can_be_brought_back(saved, new, at):
    facts = at(new).facts
    facts.add("I work nights")
    with pytest.raises(SettingsError, match="--replace"):
        restore_backup(new, saved)
    assert texts(facts.all()) == ["I work nights"]
    previous = restore_backup(new, saved, replace=True).previous
    assert texts(facts.all()) == ["I live in Leeds"]
    restore_backup(new, previous, replace=True)
    assert texts(facts.all()) == ["I work nights"]


def test_no_write_is_lost_between_the_kept_copy_and_the_restore(saved, new, at, tmp_path):
    facts, done = at(new).facts, threading.Event()
    written = [facts.add("fact").text]

    def keep_writing():
        while not done.wait(0.001):
            written.append(facts.add(f"fact {len(written)}").text)

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        previous = restore_backup(new, saved, replace=True).previous
    finally:
        done.set()
        writer.join()
    elsewhere = load_settings(write(tmp_path / "elsewhere", {"a.md": ""}))
    restore_backup(elsewhere, previous)
    assert texts(at(elsewhere).facts.all() + facts.all()[1:]) == written


def test_a_restore_is_refused_while_a_turn_runs(saved, new, at):
    stores = at(new)
    with stores.conversations.hold(stores.say("hello")), pytest.raises(FootnoteError, match="answering"):
        restore_backup(new, saved, replace=True)


def test_no_turn_or_approval_begins_until_a_restore_is_done(saved, new, at, monkeypatch):
    stores, refusals = at(new), []
    conversation = stores.say("hello")

    def try_to_begin(*arguments):
        with pytest.raises(FootnoteError, match="being restored"), stores.conversations.hold(conversation):
            pass
        with pytest.raises(Timeout) as refusal:
            FileLock(new.data_dir / "locks/changes.lock").acquire(timeout=0)
        refusals.append(refusal)
        return write_backup(*arguments)

    monkeypatch.setattr(locks, "_GATE_SECONDS", 0)
    monkeypatch.setattr(restore, "write_backup", try_to_begin)  # Called in the middle of a restore.
    restore_backup(new, saved, replace=True)
    assert len(refusals) == 1 and not stores.conversations.is_busy(stores.say("again"))


@pytest.mark.parametrize("restarted", [False, True])
def test_a_killed_backup_leaves_no_zip_and_the_next_clears_up(
    new, at, background, tmp_path, monkeypatch, restarted
):
    safe, temporary = tmp_path / "safe", tmp_path / "temporary"
    safe.mkdir(), temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    stores = at(new)
    stores.say("A long paste", os.urandom(10_000_000).hex())
    process = background("backup", safe, TMPDIR=str(temporary))
    eventually(lambda: list(safe.iterdir()))
    process.kill()
    process.wait()
    assert not list(safe.glob("*.zip")) and list(temporary.rglob("state.db"))

    if restarted:
        shutil.rmtree(next(temporary.iterdir()))
    stores.conversations.delete(stores.conversations.recent()[0].id)
    written = write_backup(new, safe if restarted else tmp_path)
    assert set(safe.iterdir()) <= {written} and not list(temporary.iterdir())


def test_a_backup_leaves_the_scratch_folder_of_one_that_is_under_way(saved, old, tmp_path):
    with scratch_folder() as other:
        write_backup(old, tmp_path)
        assert other.exists()


def test_a_damaged_database_is_set_aside(saved, new, at):
    write(new.data_dir, {"state.db": b"ruined" * 1000})
    with pytest.raises(SettingsError, match="--replace"):
        restore_backup(new, saved)
    previous = restore_backup(new, saved, replace=True).previous
    assert (previous / "state.db").read_bytes() == b"ruined" * 1000
    assert texts(at(new).facts.all()) == ["I live in Leeds"]


def test_a_changed_persona_is_replaced_only_on_request_and_kept(saved, new):
    persona = personas_dir() / "教练.md"
    persona.write_text("Be kind.")
    assert restore_backup(new, saved).skipped_personas == ("教练.md",)
    assert persona.read_text() == "Be kind."
    with zipfile.ZipFile(restore_backup(new, saved, replace=True).previous) as kept:
        assert kept.read("personas/教练.md") == b"Be kind."
    assert persona.read_text() == "Be blunt."


def test_only_personas_are_taken_from_the_archive(saved, new):
    (personas_dir() / "教练.md").unlink()
    restore_backup(new, repacked(saved, {"personas/../out.md": "x", "personas/.env": "x"}))
    assert [path.name for path in personas_dir().iterdir()] == ["教练.md"]
    assert not (personas_dir().parent / "out.md").exists()


def test_an_older_schema_is_migrated(new, at, tmp_path):
    row = "INSERT INTO conversations VALUES ('c', 'Old', '2030-01-01', '2030-01-01', 'assistant');"
    restore_backup(
        new, database(tmp_path / "v1.db", f"{MIGRATIONS[0].read_text()}{row} PRAGMA user_version = 1")
    )
    assert at(new).conversations.get("c").title == "Old" and at(new).facts.all() == []


def newer_schema(saved):
    return database(saved.with_name("v.db"), f"{MIGRATIONS[0].read_text()} PRAGMA user_version = 999")


def cut_short(saved):
    saved.write_bytes(saved.read_bytes()[:-200])
    return saved


def torn_pages(saved):
    with zipfile.ZipFile(saved) as archive:
        state = archive.read("state.db")
    return repacked(saved, {"state.db": state[:8192] + b"\xff" * (len(state) - 8192)})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer_schema, "newer"),
        (
            lambda zip: repacked(
                zip, {"manifest.json": json.dumps({"format": "footnote-backup", "version": 2})}
            ),
            "newer",
        ),
        (cut_short, "damaged"),
        (torn_pages, "damaged"),
        (lambda zip: repacked(zip, {"manifest.json": "[]"}), "not a Footnote backup"),
        (lambda zip: write(zip.parent, {"a.txt": "hello"}) / "a.txt", "not a Footnote backup"),
        (
            lambda zip: database(zip.with_name("a.db"), "CREATE TABLE a (b); PRAGMA user_version = 1"),
            "not a Footnote",
        ),
        (lambda zip: zip.with_name("missing.zip"), "Can't read"),
    ],
)
def test_a_file_that_cant_be_restored_changes_nothing(saved, new, spoil, message):
    with pytest.raises(SettingsError, match=message):
        restore_backup(new, spoil(saved), replace=True)
    assert not new.data_dir.exists()
