import gzip
import json
import re
import shlex
import shutil
import sys

import pytest

from benchmarks import growth, quality, speed, tables
from benchmarks.program import FOOTNOTE
from benchmarks.sets import every_other, mixed, read_set, write_notes
from tests.folders import write

FRUITS = ["apple", "mango", "quince", "papaya"]


def labelled_set(folder, verb="ripens"):
    """Four articles of two paragraphs, with a question on each first paragraph."""
    corpus, queries, labels = [], [], ["query-id\tcorpus-id\tscore"]
    for n, fruit in enumerate(FRUITS):
        corpus.append(
            {"_id": f"a{n}p0", "title": f"{fruit}/tree", "text": f"The {fruit} {verb} in week {n}1."}
        )
        corpus.append({"_id": f"a{n}p1", "text": "Nothing else is known."})
        queries.append({"_id": f"q{n}", "text": f"{fruit}?", "answers": [f"week {n}1" if n else "never"]})
        labels.append(f"q{n}\ta{n}p0\t1")
    return write(
        folder,
        {
            "corpus.jsonl.gz": gzip.compress("\n".join(map(json.dumps, corpus)).encode()),
            "queries.jsonl": "\n".join(map(json.dumps, queries)),
            "qrels.tsv": "\n".join(labels),
        },
    )


def run(module, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["benchmark", *map(str, arguments)])
    module.main()


def test_ndcg_counts_a_note_once_and_stops_at_ten():
    assert quality.ndcg(["x", "x", "y", "a"], {"a": 1}) == pytest.approx(0.5)
    assert quality.ndcg([*"0123456789", "a"], {"a": 1}) == 0
    assert quality.ndcg(["a", "b"], {"a": 2, "b": 1}) == 1


def test_whole_articles_are_removed_and_translated_independently(tmp_path):
    both = mixed(
        read_set(labelled_set(tmp_path / "en")), read_set(labelled_set(tmp_path / "zh", "成熟")), r"a\d+"
    )
    assert [d.id for d in both.documents if "成熟" in d.text] == ["a0p0", "a1p0"]

    write_notes(both.documents, tmp_path / "notes")
    ids = write_notes(every_other(both.documents, r"a\d+"), tmp_path / "notes")
    assert list(ids.values()) == ["a0p0", "a0p1", "a2p0", "a2p1"]
    assert len(list((tmp_path / "notes").rglob("*.md"))) == 4


def test_the_quality_command_scores_a_set(tmp_path, monkeypatch, capsys):
    run(quality, monkeypatch, labelled_set(tmp_path / "fruit"), tmp_path / "work", "--article", r"a\d+")
    assert "fruit: nDCG@10 1.000; answer held 0.750; relevant, balanced 1.000" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="needs wait4")
def test_the_speed_command_runs_beside_a_peer_and_leaves_the_notes_alone(tmp_path, monkeypatch, capsys):
    files = {f"{n}.md": f"Note number {n} is about tea." for n in range(10)}
    notes = write(tmp_path / "notes", files)
    for name, value in {"_SAVES": 1, "_LOG_BYTES": 600_000, "_COLD_STARTS": 1}.items():
        monkeypatch.setattr(speed, name, value)
    run(speed, monkeypatch, notes, tmp_path / "work", "--repeats", 1, "--peer", shlex.join(FOOTNOTE))

    printed = capsys.readouterr().out
    assert re.search(r"full index: .*\n  peer: .* times", printed) and "saved while it grows" in printed
    assert {file.name: file.read_text() for file in notes.iterdir()} == files


@pytest.mark.skipif(not shutil.which("rg"), reason="It needs ripgrep on PATH.")
def test_the_tables_command_finds_as_many_lines_as_ripgrep(tmp_path, monkeypatch, capsys):
    notes = write(tmp_path / "notes", {"a.md": "An Archive.\nNo.\narchive"})
    run(tables, monkeypatch, notes, tmp_path / "work", "--repeats", 1)
    assert "2 lines, and 2 by ripgrep" in capsys.readouterr().out


def test_the_growth_command_does_and_checks_the_work_of_every_case(monkeypatch, capsys):
    monkeypatch.setattr(growth, "LIMIT", float("inf"))
    with pytest.raises(SystemExit) as ended:
        run(growth, monkeypatch, "--size", 2, "--repeats", 1)

    printed = capsys.readouterr().out
    assert not ended.value.code and "times the space" in printed
    assert all(f"{case.label}, 2 to 20: " in printed for case in growth.CASES.values())


def test_the_growth_command_fails_on_a_cost_that_outgrows_its_input(monkeypatch, capsys):
    square = growth.Case("squares", 5, lambda size, _: {"time": size, "space": size**2})
    monkeypatch.setattr(growth, "CASES", {"squares": square})
    with pytest.raises(SystemExit) as ended:
        run(growth, monkeypatch)

    linear, quadratic = capsys.readouterr().out.splitlines()
    assert ended.value.code and "10.0 times the time" in linear and "over" not in linear
    assert "100.0 times the space" in quadratic and "over the limit" in quadratic
