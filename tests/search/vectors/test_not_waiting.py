"""Work that is overlapped, skipped or routed around gives the same results."""

import sqlite3

import pytest

from assistant.errors import FootnoteError
from assistant.search.indexing import keywords
from assistant.search.vectors.weights import map_weights, release
from tests.folders import NOTES, age, write

QUERY = "brew sencha"


def test_notes_written_in_several_batches_keep_their_own_chunks_and_tags(indexed, monkeypatch):
    monkeypatch.setattr(keywords, "_BATCH_FILES", 7)
    index = indexed({f"{n}.md": f"old{n} #t{n}" for n in range(30)})
    write(index.root, {f"{n}.md": f"newer{n} #t{n}" for n in range(0, 30, 2)})
    index.update()

    for n in range(30):
        kept, dropped = (f"old{n}", f"newer{n}") if n % 2 else (f"newer{n}", f"old{n}")
        assert [(hit.path, hit.text) for hit in index.search(kept).hits] == [(f"{n}.md", f"{kept} #t{n}")]
        assert not index.search(dropped).hits
    assert index.tags() == {f"t{n}": 1 for n in range(30)}


def test_a_note_with_more_rows_than_one_statement_takes_is_whole(indexed):
    index = indexed({"Many.md": " ".join(f"#tag{n}" for n in range(2500))})
    assert len(index.tags()) == 2500 and "#tag2499" in str(index.search("tag2499", 1000).hits)


def test_a_failed_write_reaches_the_caller_and_the_next_run_makes_up_for_it(indexed, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    index = indexed({})
    write(index.root, NOTES)
    with monkeypatch.context() as patch, pytest.raises(FootnoteError, match="disk is full"):
        patch.setattr(keywords, "add_notes", full)
        index.update()
    index.update()
    assert index.status().notes == len(NOTES)


@pytest.mark.parametrize("command", [["search", QUERY], ["index"]])
def test_a_command_on_a_current_index_imports_no_chroma(footnote, tiny_model, command):
    assert "chromadb" in footnote("index", PYTHONPROFILEIMPORTTIME="1").stderr
    done = footnote(*command, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0 and "chromadb" not in done.stderr


def test_a_search_by_keywords_imports_no_model_no_parser_and_no_agent(footnote, folder):
    age(folder)
    footnote("index")
    done = footnote("search", QUERY, "--json", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in imported and not imported & {
        "numpy",
        "pydantic",
        "bs4",
        "rich",
        "assistant.vault.notes",
    }


def test_released_weights_can_still_be_read(tiny_model):
    weights = map_weights(tiny_model / "model.safetensors")
    before = {name: values.copy() for name, values in weights.items()}
    release(weights)
    assert all((weights[name] == values).all() for name, values in before.items())


def test_a_saved_note_is_read_alone_and_any_other_change_checks_the_whole_folder(indexed):
    index = indexed({"a.md": "apple", "b.md": "pear", "c.md": "plum"})
    write(index.root, {"a.md": "mango [[c]]", "b.md": "quince"})
    assert index._updater.read_saved(["a.md"])
    assert index.search("mango").relevant and not index.search("quince").hits
    assert [other.note.path for other in index.related("a.md")] == ["c.md"]

    (index.root / "c.md").unlink()
    assert not index._updater.read_saved(["c.md"])
    index.catch_up()
    assert index.search("quince").relevant and not index.search("plum").hits
