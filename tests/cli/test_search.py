import json
import subprocess
import sys

from tests.folders import write
from tests.program import AGENT


def test_index_reports_counts_skips_and_warnings(folder, footnote, tiny_model):
    write(folder, {"bad.md": bytes(range(256)) * 8, "warn.md": "---\na: b: c\n---\npear"})
    quick = footnote("index", "--keyword-only", "--json").json

    assert (quick["notes"], quick["chunks"], quick["embedded"]) == (5, 5, 0)
    assert [[item["path"] for item in quick[key]] for key in ("skipped", "warnings")] == [
        ["bad.md"],
        ["warn.md"],
    ]
    assert [footnote("index", "--json").json["embedded"] for _ in range(2)] == [5, 0]


def test_search_needs_no_index_run_and_gives_lines_that_match_the_file(folder, footnote):
    result = footnote("search", "prune", "-k", "1", "--tag", "garden", "--json").json
    (hit,) = result["hits"]

    lines = (folder / hit["path"]).read_text().splitlines()[hit["start_line"] - 1 : hit["end_line"]]
    assert hit["text"] == "\n".join(lines) and result["relevant"] and result["query"] == "prune"
    assert hit.keys() >= {"title", "heading", "score"} and result["ms"] > 0


def test_batch_prints_one_line_for_each_line(footnote):
    done = footnote("search", "--batch", stdin="\ufeffsencha\r\n\n复查\nJupiter\n")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [[hit["path"] for hit in r["hits"][:1]] for r in results] == [
        ["Tea.md"],
        [],
        ["health/膝盖.md"],
        [],
    ]
    assert [r["relevant"] for r in results] == [True, False, True, False]


def test_a_remote_batch_keeps_back_what_becomes_private_while_it_runs(folder, footnote):
    command = [sys.executable, AGENT, "search", "--batch", "--remote", "--notes", str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as batch:

        def found(query):
            print(query, file=batch.stdin, flush=True)
            return [hit["path"] for hit in json.loads(batch.stdout.readline())["hits"]]

        assert "Tea.md" in found("sencha") and "garden/Compost.md" in found("heap")
        footnote("private", "add", "Tea.md")
        assert "Tea.md" not in found("sencha")
        write(folder, {"Diary.md": "#private\n\nI dreamt of a walrus."})
        footnote("index")
        assert found("walrus") == []
        write(folder, {"garden/Compost.md": "#private\n\nTurn the heap."})
        assert "garden/Compost.md" not in found("heap")


def test_explain_prints_the_rank(footnote):
    assert "ranks number 1" in footnote("explain", "sencha", "Tea.md").stdout


def test_filters_that_no_note_passes_are_blamed(footnote):
    done = footnote("search", "sencha", "--folder", "nowhere", "--json")
    assert done.json["hits"] == [] and "No note passes these filters" in done.stderr
    assert "filters" not in footnote("search", "sencha", "--tag", "garden").stderr


def test_a_remote_search_masks_a_key_in_a_title_or_a_heading(folder, footnote):
    key = "sk-proj-abcdefghijklmnopqrstuvwxyz0123456789ABCD"
    write(folder, {"Router.md": f"# Router {key}\n\n## Key {key}\n\nIt is called walrus."})
    done = footnote("search", "walrus", "--remote", "--json")
    assert done.json["hits"] and key not in done.stdout
