"""Nobody is left to think that the notes say nothing, when some of them were not read."""

import errno
import os
from types import SimpleNamespace

import pytest

from assistant.vault import walk
from tests.documents import canvas, picture, slides, word, workbook
from tests.folders import ask, write
from tests.servers.chat import call, say

UNREAD = {"Lease.doc": "x", "old/Will.DOC": "x", "Memo.m4a": "x", "Broken.docx": "x", "LICENSE": "x"}
NO_CONTENT = {
    "logseq/config.edn": "{}",
    "~$Offer.docx": "x",
    "Page.html": "<p>Jam</p>",
    "Page_files/a.png": "x",
}
KINDS = "2 .doc, 1 .docx, 1 .m4a, 1 other"


def test_index_explain_and_a_search_in_vain_list_the_kinds(folder, footnote):
    write(folder, UNREAD | NO_CONTENT)
    kinds = footnote("index", "--json").json["left_out"]
    assert [(kind["kind"], kind["count"]) for kind in kinds] == [
        (".doc", 2),
        (".docx", 1),
        ("", 1),
        (".m4a", 1),
    ]
    assert footnote("explain", "rent", "Tea", "--json").json["left_out"] == kinds
    line = "Left out, 2 .doc: This format can't be read. Save a copy as .docx."
    assert line in footnote("index").stdout and line in footnote("explain", "rent", "Lease.doc").stdout
    assert KINDS in footnote("search", "zeppelin").stderr and KINDS in footnote("ask", "zeppelin?").stderr
    assert ".doc" not in footnote("search", "sencha").stderr


def test_the_model_is_told_and_learns_why_a_file_cannot_be_read(chat, folder, open_workspace):
    hidden = {"Diary/Affair.doc": "x", "Pay.md": "#private ![[Salary.xls]]", "Salary.xls": "x"}
    workspace = open_workspace(write(folder, UNREAD | hidden), PRIVATE_FOLDERS="Diary")
    causes = {
        "Lease": "Save a copy as .docx",
        "Broken.docx": "damaged",
        "Affair.doc": "No note",
        "Salary.xls": "No note",
    }
    reads = [call("read_full_note", {"filename": name}) for name in causes]
    chat.script(call("search_notes", {"query": "zeppelin"}), *reads, say("Perhaps in the lease."))
    ask(workspace, "Zeppelin?")
    searched, *results = (m["content"] for m in chat.requests[-1]["messages"] if m["role"] == "tool")
    assert f"were not searched: {KINDS}." in searched
    assert all(cause in result for cause, result in zip(causes.values(), results, strict=True))


def test_a_graph_in_logseqs_database_says_how_to_get_at_it(tmp_path, footnote):
    graph = write(tmp_path / "graph", {"db.sqlite": "SQLite format 3"})
    assert "export the graph as Markdown" in footnote("index", "--notes", graph).stdout


@pytest.mark.parametrize("flags", [{"st_flags": 0x40000000}, {"st_file_attributes": 0x400020}])
def test_a_file_that_is_only_in_the_cloud_is_not_fetched(folder, open_workspace, monkeypatch, flags):
    def add(listing, path, entry, real=walk._add_note):
        offloaded = SimpleNamespace(stat=lambda **_: SimpleNamespace(**flags))
        real(listing, path, offloaded if path == "Tea.md" else entry)

    monkeypatch.setattr(walk, "_add_note", add)
    workspace = open_workspace()
    assert workspace.search("sencha").not_searched == "1 .md"
    assert "not on this computer" in workspace.index.problems().skipped[0].reason


def test_a_download_that_macos_refuses_is_put_down_to_the_cloud(open_workspace, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EDEADLK, os.strerror(errno.EDEADLK))

    monkeypatch.setattr("assistant.vault.files.open", refuse, raising=False)
    index = open_workspace().index
    index.refresh()
    assert "not on this computer" in index.problems().left_out[0].reason


def test_a_citation_names_the_slide_the_card_or_the_sheet_and_row(chat, folder, open_workspace):
    files = {
        "Talk.pptx": slides(("Hi", "", ""), ("Pond", "The medlar pond is deep.", "")),
        "Plan.canvas": canvas("The quince is old.", "Top"),
    }
    files |= {
        "Party.xlsx": workbook(
            Guests=[["Name"], ["Anna"]], Costs=[[], ["Item", "Price"], ["Tent", 40], ["Lantern", 12]]
        )
    }
    workspace = open_workspace(write(folder, files | {"Guests.csv": "Name,Dish\nBo,Kumquat tart\n"}))
    searches = [
        call("search_notes", {"query": query, "top_k": 1})
        for query in ("medlar", "quince", "lantern", "kumquat")
    ]
    chat.script(
        *searches,
        say(
            "The pond is deep [1]. The quince is old [2]. "
            "A lantern has a price of 12 [3]. Bo has a kumquat tart [4]."
        ),
    )
    _, turn = ask(workspace, "What?")
    assert [claim.evidence[0].place for claim in turn.claims] == [
        "slide 2",
        "card 2",
        "sheet Costs, row 4",
        "row 2",
    ]
    assert "sheet Costs, rows 2–4" in str(chat.requests[-1])
    total = workspace.query("SELECT sum(number(cells->>'Price')) FROM table_rows WHERE heading = 'Costs'")
    assert total.rows == [[52]]


@pytest.mark.parametrize("path", ["a.docx", "a.csv", "a.canvas", "a.org", "a.html", "a.png"])
def test_such_a_file_is_never_written(chat, folder, open_workspace, path):
    data = {"a.docx": word("Jam"), "a.canvas": canvas("Jam"), "a.png": picture()}.get(path, "Jam")
    workspace = open_workspace(write(folder, {path: data}))
    edit, new = {"filename": path, "content": "More"}, {"filename": f"new-{path}", "content": "More"}
    chat.script(call("append_to_note", edit), call("create_note", new), say("No."))
    conversation, _ = ask(workspace, "Add to it")
    results = [m["content"] for m in chat.requests[-1]["messages"] if m["role"] == "tool"]
    assert not workspace.edits.pending(conversation) and [result[:5] for result in results] == ["Error"] * 2


def test_a_query_over_rows_names_the_sheets_that_it_could_not_read(folder, open_workspace):
    workspace = open_workspace(write(folder, {"Old.xls": "x", "Diary/Own.ods": "x"}), PRIVATE_FOLDERS="Diary")
    (notice,) = workspace.query("SELECT count(*) FROM table_rows", remote=True).notices
    assert "not counted: 1 .xls." in notice and not workspace.query("SELECT count(*) FROM notes").notices
