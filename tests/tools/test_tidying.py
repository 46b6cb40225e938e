import json
import re

import pytest

from assistant.workspace import McpCalls
from tests.folders import ask, write
from tests.servers.chat import call, calls, say

SECRET = {"Diary/Zq.md": "[[Compost]] #garden zqword", "Zqmarked.md": "#private [[Compost]] #garden"}
SECRET["Diary/Zq.canvas"] = '{"nodes": [{"file": "garden/Compost.md"}]}'


def listed(request):
    return {entry["function"]["name"] for entry in request["tools"]}


def test_the_tools_are_listed_once_they_are_wanted_and_can_be_called_before(chat, open_workspace):
    chat.script(call("trash_note", {"filename": "Tea"}), say("Proposed."), say("Fine."), say("Fine."))
    workspace = open_workspace(LLM_CONTEXT_TOKENS="64000")
    conversation, turn = ask(workspace, "Sencha bores me.")
    assert turn.status == "awaiting_approval" and "trash_note" not in listed(chat.requests[0])
    for question in ("把它改名", "And sencha?"):
        ask(workspace, question, conversation)
        assert "move_note" in listed(chat.requests[-1])


def test_one_turn_files_retags_sets_and_ticks_and_one_undo_takes_it_back(chat, folder, open_workspace):
    write(folder, {"Todo.md": "- [ ] Buy tea\n- [ ] Sow\n"})
    before = {file: file.read_bytes() for file in folder.rglob("*.md")}
    chat.script(
        calls(
            ("move_note", {"filename": "Compost", "to": "soil/Heap"}),
            ("set_property", {"filenames": ["soil/Heap.md", "Todo"], "name": "kinds", "value": ["a", "b"]}),
            ("set_property", {"filenames": ["Apple tree"], "name": "date", "value": None}),
            ("rename_tag", {"old": "garden", "new": "yard"}),
            ("set_task", {"filename": "Todo", "line": 2, "status": "done"}),
        ),
        say("Proposed."),
    )
    workspace = open_workspace()
    conversation, turn = ask(workspace, "Tidy up")
    moved, *_, retagged, _ = (each.result for each in turn.rounds[0].tool_calls)
    assert "move garden/Compost.md to soil/Heap.md" in moved and "(1): garden/Apple tree.md" in moved
    assert "rename #garden to #yard" in retagged and "Notes that change (2)" in retagged

    workspace.edits.approve(conversation)
    assert (folder / "Todo.md").read_text() == '---\nkinds: ["a", "b"]\n---\n- [ ] Buy tea\n- [x] Sow\n'
    assert "#yard/soil" in (folder / "soil/Heap.md").read_text()
    assert (folder / "garden/Apple tree.md").read_text().startswith("---\ntags: [yard]\n---\n")
    workspace.edits.undo()
    assert {file: file.read_bytes() for file in folder.rglob("*.md")} == before


def test_private_notes_are_mended_and_retagged_but_never_shown_or_counted(chat, folder, open_workspace):
    workspace = open_workspace(write(folder, SECRET), PRIVATE_FOLDERS="Diary")
    chat.script(
        calls(
            ("move_note", {"filename": "Compost", "to": "Heap"}),
            ("rename_tag", {"old": "garden", "new": "yard"}),
        ),
        say("Proposed."),
        say("Waiting."),
        say("Good."),
    )
    conversation, _ = ask(workspace, "Rename the compost note")
    ask(workspace, "Is it done?", conversation)
    workspace.edits.approve(conversation)
    ask(workspace, "And now?", conversation)
    assert (folder / "Diary/Zq.md").read_text() == "[[Heap]] #yard zqword"
    assert "Heap.md" in (folder / "Diary/Zq.canvas").read_text()
    sent = json.dumps(chat.requests)
    leaks = re.findall(r"(?i:zq)|Diary|a note:|Withheld", sent)
    assert leaks == [] and "moves (1)" in sent


@pytest.mark.parametrize("local", ["true", "false"])
def test_no_model_hears_of_the_ignored_notes_that_link_to_what_moves(chat, folder, open_workspace, local):
    links = {"Zq/a.md": "[[Compost]] zqword", "Zq/b.md": "[[Compost]]", "Zq/c.md": "[[Tea]]"}
    workspace = open_workspace(write(folder, links | {".footnoteignore": "Zq/"}), LLM_LOCAL=local)
    (folder / "Zq/b.md").chmod(0o444)
    moves = ("move_note", {"filename": "Compost", "to": "Heap"}), ("trash_note", {"filename": "Tea"})
    chat.script(calls(*moves), say("Proposed."), say("Waiting."), say("Good."))
    conversation, _ = ask(workspace, "Rename the compost note")
    ask(workspace, "Is it done?", conversation)
    workspace.edits.approve(conversation)
    ask(workspace, "And now?", conversation)
    assert (folder / "Zq/a.md").read_text() == "[[Heap]] zqword"
    sent = json.dumps(chat.requests)
    assert re.findall(r"(?i:zq)|will break", sent) == [] and "moves (1)" in sent


@pytest.mark.parametrize("name", ["Diary", "Diary/Zq.md", "Zqmarked", "Diary/scan.png"])
def test_a_remote_reader_cannot_move_what_it_cannot_see(folder, open_workspace, name):
    client = McpCalls(
        open_workspace(write(folder, SECRET | {"Diary/scan.png": b"\0"}), PRIVATE_FOLDERS="Diary")
    )
    status, text = client.answer("move_note", json.dumps({"filename": name, "to": "Open"}))
    assert status == "error" and "No note, file or folder" in text


@pytest.mark.parametrize(
    ("old", "new", "private"),
    [
        ("Diary/Zq.md", "Open.md", "Open.md"),
        ("Diary", "Life/Log", "Life/Log/Zq.md"),
        ("Zqmarked 2.md", "Open.md", "Open.md"),
        ("Zqmarked.md", "Open.md", "Zqmarked 2.md"),
    ],
)
def test_a_move_makes_no_note_public(folder, open_workspace, old, new, private):
    workspace = open_workspace(write(folder, SECRET | {"Zqmarked 2.md": "A copy."}))
    workspace.private.add("Diary")
    before, conversation = set(workspace.private_notes()), workspace.tidying.move(old, new).conversation
    warnings = workspace.edits.with_warnings(workspace.edits.pending())[0].warnings
    assert ("private list" in str(warnings)) == old.startswith("Diary")
    workspace.edits.approve(conversation)
    assert private in workspace.private_notes() and len(workspace.private_notes()) == len(before)
    workspace.privacy.check()
    workspace.edits.undo()
    assert set(workspace.private_notes()) == before
    workspace.privacy.check()


def test_a_merge_of_a_private_note_is_private(folder, open_workspace):
    workspace = open_workspace(write(folder, SECRET), PRIVATE_FOLDERS="Diary")
    conversation = workspace.tidying.merge(["Diary/Zq.md"], "Tea").conversation
    assert workspace.edits.pending()[0].makes_private
    workspace.edits.approve(conversation)
    assert "Tea.md" in workspace.private_notes()


def test_a_local_model_cannot_name_a_public_note_with_private_words(chat, folder, open_workspace):
    workspace = open_workspace(write(folder, SECRET), PRIVATE_FOLDERS="Diary", LLM_LOCAL="true")
    chat.script(
        call("read_full_note", {"filename": "Zq"}),
        call("move_note", {"filename": "Tea", "to": "zqword"}),
        say("No."),
    )
    _, turn = ask(workspace, "Rename my tea note")
    assert "words from private notes" in turn.rounds[1].tool_calls[0].result and not workspace.edits.pending()


def test_a_saved_answer_has_footnotes_and_ranks_below_the_notes_it_cites(chat, folder, open_workspace):
    long = (
        "# Kiln\n\n## Clay\n\n"
        + "Wedge it well. " * 40
        + "\n\n## Firing\n\n"
        + "Fire the kiln at 1240 degrees. " * 20
    )
    write(
        folder,
        {
            "Kiln.md": long,
            ".obsidian/app.json": '{"newFileLocation": "folder", "newFileFolderPath": "Inbox"}',
        },
    )
    chat.script(call("search_notes", {"query": "fire the kiln"}), say("Fire the kiln at 1240 degrees [1]."))
    workspace, question = open_workspace(), "How hot do I fire the kiln?"
    conversation, _ = ask(workspace, question)
    assert workspace.edits.usual_place(question) == ("Inbox", "How hot do I fire the kiln")
    with pytest.raises(Exception, match="no wikilink"):
        workspace.edits.save_answer(conversation, path="C# notes")
    path = workspace.edits.save_answer(conversation).path
    workspace.edits.approve(conversation)

    text = (folder / path).read_text()
    assert text.startswith(f'---\ngenerated_by: "{workspace.model.name}"\n')
    assert "degrees[^1].\n" in text and "\n[^1]: [[Kiln#Firing]]: “" in text
    first, *others = workspace.search(question).hits
    assert first.path == "Kiln.md" and any(hit.title.endswith("(written by a model)") for hit in others)


def test_a_file_that_only_a_private_note_embeds_cannot_be_found_by_its_name(folder, tools):
    write(folder, {"Diary.md": "#private ![[therapy.m4a]]", "therapy.m4a": "sound", "song.m4a": "music"})
    use = tools()
    hidden, absent = (use("trash_note", filename=name).text for name in ("therapy.m4a", "nothing.m4a"))
    assert hidden.replace("therapy", "nothing") == absent != use("trash_note", filename="song.m4a").text
