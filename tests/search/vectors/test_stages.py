"""Whole passages are embedded first, the newest first, and their sentences afterwards."""

import os
import sqlite3
from contextlib import closing

import pytest

from assistant.search.vectors import embedder, models
from assistant.search.vectors.local_encoder import LocalEncoder
from tests.folders import age, write
from tests.tiny_model import WIDTH, save_tiny_model

TEXT = "Note {} begins with a sentence of some length. Then comes another one, which is about medlars."
FILES = {f"{n}.md": TEXT.format(n) for n in range(6)}


@pytest.fixture
def unembedded(tmp_path, open_workspace, monkeypatch):
    monkeypatch.setattr(embedder, "_BATCH", 1)
    monkeypatch.setenv("EMBEDDING_MODEL", str(save_tiny_model(tmp_path / "m", pooling="cls_token")))
    root = age(write(tmp_path / "vault", FILES), 9)
    os.utime(root / "3.md")
    index = open_workspace(root).index
    index.refresh()
    return index


def select(index, sql):
    with closing(sqlite3.connect(index._file.path)) as db:
        return [row[0] for row in db.execute(sql)]


def embedded(index):
    return select(index, "SELECT path FROM vectors JOIN chunks USING (key) JOIN notes ON notes.id = note")


def test_every_passage_is_searchable_by_meaning_before_any_sentence_is_embedded(unembedded):
    steps = unembedded._models.serving().fill(mirror=False)
    assert next(steps).stage == "embedding" and embedded(unembedded) == ["3.md"]
    assert [next(steps).stage for _ in range(5)] == ["embedding"] * 5
    assert not unembedded.status().to_embed and not select(unembedded, "SELECT key FROM details")
    assert len(unembedded.search("zzz").hits) == 6

    assert next(steps).stage == "refining"
    write(unembedded.root, {"new.md": "Saved meanwhile."})
    unembedded.refresh()
    assert next(steps).stage == "embedding" and "new.md" in embedded(unembedded)
    list(steps)
    assert select(unembedded, f"SELECT count(*) FROM details WHERE length(sentences) >= {2 * WIDTH}") == [6]


def test_a_search_embeds_a_few_passages_and_leaves_many_to_index(unembedded, monkeypatch):
    monkeypatch.setattr(models, "_FEW_CHUNKS", 5)
    assert unembedded.search_now("medlars").notices == (
        "6 of 6 passages are found by keywords only. Run `footnote index` to embed them.",
    )
    monkeypatch.setattr(models, "_FEW_CHUNKS", 6)
    monkeypatch.setattr(models, "_ONE_SHOT_SECONDS", 600)
    assert unembedded.search_now("medlars").notices == () and len(embedded(unembedded)) == 6


def test_stored_tokens_change_no_score_and_go_with_their_note(unembedded):
    unembedded.update()
    before = unembedded.search("medlar sentences").hits
    with unembedded._file.write_vectors() as db:
        db.execute("UPDATE details SET tokens = NULL")
    assert unembedded.search("medlar sentences").hits == before

    unembedded.update()
    (unembedded.root / "3.md").unlink()
    unembedded.update()
    assert select(unembedded, "SELECT count(tokens) FROM details") == [5]


def test_the_vectors_of_the_last_release_are_kept_whole(unembedded, open_workspace, monkeypatch):
    unembedded.update()
    before = unembedded.search("medlar sentences").hits
    unembedded.close()
    with closing(sqlite3.connect(unembedded._file.path)) as db, db:
        joined = db.execute("SELECT data, sentences, key FROM vectors JOIN details USING (key)").fetchall()
        db.executemany("UPDATE vectors SET data = ? WHERE key = ?", [(a + b, key) for a, b, key in joined])
        db.executescript("DROP TRIGGER forget_tokens; DROP TABLE details; PRAGMA user_version = 4")

    monkeypatch.setattr(
        LocalEncoder, "_embedded", lambda _, groups: (groups and pytest.fail("embedded again")) or []
    )
    index = open_workspace(unembedded.root).index
    assert index.update() == 0 and index.search("medlar sentences").hits == before


def test_embedding_leaves_what_is_known_of_the_notes_remembered(unembedded):
    resolver = unembedded.resolver()
    unembedded._models.embed_all()
    assert unembedded.resolver() is resolver and not unembedded.status().to_embed
