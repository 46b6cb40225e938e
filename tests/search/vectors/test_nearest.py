"""Which of Chroma and the exact scan answers a search, and that both give the same answer."""

import shutil

import numpy as np
import pytest
from chromadb.api.models.Collection import Collection
from chromadb.errors import InternalError
from filelock import FileLock

from assistant.search.filters import Filters
from assistant.search.vectors import store
from tests.folders import write

FILES = {
    f"{'small' if n < 4 else 'large'}/{n}.md": f"Note {n}: {str(7**n)[:9]} {n * 'ab '}" for n in range(40)
}
COUNT = 3


@pytest.fixture
def index(indexed, tiny_model, monkeypatch):
    monkeypatch.setattr(store, "_SCAN_ROWS", 7)
    return indexed(FILES)


@pytest.fixture
def answer(monkeypatch):
    """`answer(index, **filters)` checks the nearest against a plain sort, and says who found them."""
    scans, scan = [], store.Vectors._scan
    monkeypatch.setattr(store.Vectors, "_scan", lambda *arguments: scans.append(1) or scan(*arguments))

    def search(index, **options):
        scans.clear()
        vectors, filters = index._models.serving().vectors, Filters(**options)
        expected = [key for key, _ in in_order(index, filters)]
        assert vectors.nearest(query(index), COUNT, filters) == expected[:COUNT]
        return "scan" if scans else "chroma"

    return search


def query(index):
    return index.encoder().encoder.query("brew sencha")


def in_order(index, filters):
    condition, values = filters.sql()
    with index._file.database().read() as db:
        sql = f"SELECT key, path FROM chunks JOIN notes ON notes.id = note WHERE {condition}"
        paths = dict(db.execute(sql, values).fetchall())
        stored = index._models.serving().vectors.load(db, list(paths))
    vector = query(index)
    return [(key, paths[key]) for key in sorted(stored, key=lambda key: -np.dot(stored[key][0], vector))]


def nearest_paths(index, count):
    return frozenset(path for _, path in in_order(index, Filters())[:count])


def log(index):
    return (index._file.path.parents[1] / "footnote.log").read_text("utf-8")


def test_chroma_answers_from_the_second_search_of_a_process_on(index, indexed, answer):
    index.close()
    index = indexed({})
    assert [answer(index) for _ in range(3)] == ["scan", "chroma", "chroma"]
    assert not (index._file.path.parents[1] / "footnote.log").exists()


def test_a_filter_comes_first(index, answer):
    assert {answer(index, folder=folder) for folder in ("small", "large", "none")} == {"scan"}
    assert answer(index, folder="large", hidden=nearest_paths(index, 5)) == "scan"


def test_private_notes_are_left_out_and_crowd_out_nothing(index, answer):
    assert answer(index, hidden=nearest_paths(index, 2)) == "chroma"
    assert answer(index, hidden=nearest_paths(index, 20)) == "scan"
    assert answer(index, hidden=frozenset(FILES)) == "scan"


def test_deleted_notes_that_chroma_still_holds_crowd_out_nothing(index, answer):
    for path in nearest_paths(index, 2):
        (index.root / path).unlink()
    index.refresh()
    assert answer(index) == "scan"
    index.update()
    assert answer(index) == "chroma"


def test_search_goes_on_while_another_process_holds_chroma_and_finds_what_it_lacks(index, answer):
    with FileLock(next((index._file.path.parent / "chroma").glob("*.lock"))):
        assert answer(index) == "scan" and index.search("note").notices == ()
    write(index.root, {"brew.md": "sencha"})
    index.refresh()
    steps = index._models.serving().fill(mirror=True)
    assert next(steps).size == 1 and "brew.md" in nearest_paths(index, COUNT) and answer(index) == "scan"
    list(steps)
    assert answer(index) == "chroma"


def test_vectors_that_chroma_has_lost_are_found_before_it_is_refilled(index, answer):
    shutil.rmtree(index._file.path.parent / "chroma")
    assert [answer(index), answer(index)] == ["scan", "scan"]
    assert index.update() == 0 and answer(index) == "chroma"


def test_an_error_in_chroma_is_logged_and_it_is_refilled_with_no_embedding(index, answer, monkeypatch):
    def fail(*_, **__):
        raise InternalError("Error finding id")

    with monkeypatch.context() as patch:
        patch.setattr(Collection, "query", fail)
        assert answer(index) == "scan"
    assert "InternalError('Error finding id')" in log(index)
    assert index.update() == 0 and answer(index) == "chroma"


def test_the_scan_lets_go_of_vectors_that_edits_have_replaced(index, answer):
    for edit in range(5):
        write(index.root, {path: f"{text} edit {edit}" for path, text in FILES.items()})
        index.update()
        answer(index, folder="large")
    assert len(index._models.serving().vectors._table.keys) <= 3 * len(FILES)
