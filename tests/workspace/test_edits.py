import json
import re
import threading

import pytest

from assistant import FootnoteError
from tests.folders import NOTES, ask, write
from tests.servers.chat import call, calls, say

TAG = call("add_tag", {"filename": "Apple tree", "tag": "#fruit"})
APPEND = ("edit_note", {"filename": "Tea.md", "content": "Try gyokuro."})


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.md")}


def test_nothing_is_written_until_approved_and_the_model_hears_the_outcome(chat, folder, open_workspace):
    chat.script(TAG, say("Proposed."), say("Good."), say("Yes."))
    conversation, turn = ask(open_workspace(), "Tag the apple note")
    assert turn.status == "awaiting_approval" and files(folder) == NOTES
    assert "not yet written" in turn.rounds[0].tool_calls[0].result

    restarted = open_workspace()
    assert "+tags: [garden, fruit]" in restarted.edits.pending(conversation)[0].diff
    restarted.edits.approve(conversation)
    assert restarted.turns(conversation)[0].status == "answered" and restarted.index.tags()["fruit"] == 1

    ask(restarted, "Is it done?", conversation)
    ask(restarted, "Sure?", conversation)
    told = [m["content"] for m in chat.requests[-1]["messages"] if "approved and written" in str(m)]
    assert len(told) == 1 and told[0].startswith("Is it done?")

    open_workspace().edits.undo()
    assert files(folder) == NOTES


def test_a_rejections_reason_reaches_the_model(chat, folder, open_workspace):
    chat.script(TAG, say("Proposed."), say("Understood."))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "Tag it")
    workspace.edits.reject(conversation, "I prefer orchard")
    ask(workspace, "Try again", conversation)
    assert "I prefer orchard" in chat.requests[-1]["messages"][-1]["content"] and files(folder) == NOTES


def test_fifty_untagged_notes_are_one_review_that_reuses_tags(chat, folder, open_workspace):
    write(folder, {f"inbox/{n}.md": f"Sowed row {n} of the beans. " * 30 for n in range(50)})

    def respond(body):
        last = body["messages"][-1]
        if "matching notes" in last["content"]:
            assert "Sowed row 49" in last["content"] and "Tags in use: garden" in last["content"]
            paths = re.findall(r"inbox/\d+\.md", last["content"])
            return calls(*(("add_tag", {"filename": path, "tag": "Gardens"}) for path in paths))
        return say("Fifty.") if last["role"] == "tool" else call("list_notes", {"untagged": True})

    chat.respond_with(respond)
    workspace = open_workspace()
    conversation, turn = ask(workspace, "Tag my 50 untagged notes")
    pending = workspace.edits.pending(conversation)
    assert (len(turn.rounds), len(pending)) == (3, 50)

    workspace.edits.approve(conversation, [edit.id for edit in pending[1:]])
    assert workspace.index.tags()["garden"] == 50 and len(workspace.edits.history()) == 1


def test_each_kind_of_edit_lands_and_is_searchable_at_once(chat, folder, open_workspace):
    chat.script(
        calls(
            ("create_note", {"filename": "fruit/Quince", "content": "# Quince\n\n## Use\n\nJam."}),
            ("edit_note", {"filename": "fruit/Quince.md", "heading": "Use", "content": "Membrillo."}),
            ("edit_note", {"filename": "Tea", "mode": "Replace Text", "old_text": "70", "content": "75"}),
            ("summarize_note", {"filename": "Compost"}),
            ("create_note", {"filename": "tea.md", "content": "x"}),
            ("create_note", {"filename": "../out.md", "content": "x"}),
        ),
        say("How often: to turn it."),
        say("Proposed."),
    )
    workspace = open_workspace()
    conversation, turn = ask(workspace, "Tidy up")
    results = turn.rounds[0].tool_calls
    assert [c.status for c in results] == ["ok"] * 4 + ["error"] * 2 and "append" in results[4].result

    workspace.edits.approve(conversation)
    assert workspace.index.search("membrillo").hits[0].path == "fruit/Quince.md"
    assert "Jam" not in files(folder)["fruit/Quince.md"] and "75 degrees" in files(folder)["Tea.md"]
    assert workspace.read("garden/Compost.md").properties["summary"] == ("How often: to turn it.",)


@pytest.mark.parametrize("approve_first", [False, True])
@pytest.mark.parametrize("stored", range(1, 11))
def test_killed_after_any_stored_event_a_resumed_edit_is_applied_once(
    chat, folder, open_workspace, monkeypatch, stored, approve_first
):
    edits = calls(APPEND, ("add_tag", {"filename": "Tea", "tag": "drink"}))
    chat.respond_with(lambda body: say("Proposed.") if body["messages"][-1]["role"] == "tool" else edits)
    dying = open_workspace()
    conversation, save, saved = dying.conversations.create("Edit").id, dying.history.save, []

    def save_until_killed(*event):
        if len(saved) == stored:
            raise SystemExit
        saved.append(save(*event))

    monkeypatch.setattr(dying.history, "save", save_until_killed)
    with pytest.raises(SystemExit):
        for _ in range(2):
            ask(dying, "Edit the tea note", conversation)

    resumed = open_workspace()
    if approve_first and resumed.edits.pending(conversation):
        resumed.edits.approve(conversation)
    ask(resumed, "Go on", conversation)
    if resumed.edits.pending(conversation):
        resumed.edits.approve(conversation)
    text = files(folder)["Tea.md"]
    assert (text.count("Try gyokuro."), text.count("drink")) == (1, 1)


def test_an_answer_is_saved_as_a_note_with_links_and_no_remote_image(chat, folder, open_workspace):
    chat.script(call("search_notes", {"query": "sencha"}), say("At 70 [1]. ![x](https://example.org/x.png)"))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "Tea: how hot?")
    assert workspace.edits.save_answer(conversation).path == "Tea how hot.md"
    workspace.edits.approve(conversation)

    text = files(folder)["Tea how hot.md"]
    assert "- [1] [[Tea]] (1-3)" in text and "![" not in text
    assert workspace.edits.save_answer(conversation).path == "Tea how hot 2.md"


def test_goodbye_proposes_a_dated_record_if_there_is_anything_to_record(folder, open_workspace):
    write(folder, {"Journal/old.md": "x"})
    workspace = open_workspace()
    empty, turn = ask(workspace, "Bye!")
    assert turn.status == "answered"
    with pytest.raises(FootnoteError, match="no answer to save"):
        workspace.edits.journal(empty)

    conversation, _ = ask(workspace, "How hot for sencha?")
    assert ask(workspace, "谢谢，再见", conversation)[1].status == "awaiting_approval"
    (edit,) = workspace.edits.pending(conversation)
    assert (
        re.fullmatch(r"Journal/\d{4}-\d\d-\d\d How hot for sencha\.md", edit.path)
        and "70 degrees" in edit.diff
    )


def test_a_script_approves_rejects_and_undoes(chat, folder, footnote):
    both = calls(APPEND, ("add_tag", {"filename": "Compost", "tag": "heap"}))
    chat.respond_with(lambda body: say("Proposed.") if body["messages"][-1]["role"] == "tool" else both)
    first = footnote("ask", "Edit", "--json").json
    assert first["status"] == "awaiting_approval" and first["pending"][0].keys() == {"id", "path", "diff"}

    write(folder, {"Tea.md": "Mine."})
    done = footnote("approve", first["conversation"])
    assert done.returncode == 1 and "Conflict, not written: Tea.md" in done.stderr
    assert (
        files(folder)["Tea.md"] == "Mine."
        and "heap" in files(folder)["garden/Compost.md"].split("# Compost")[0]
    )
    assert footnote("undo").returncode == 0 and files(folder) == NOTES | {"Tea.md": "Mine."}

    second = footnote("ask", "Edit", "--json").json
    assert footnote("reject", second["conversation"], "--reason", "no").returncode == 0
    assert footnote("ask", "Edit", "--yes", "--json").json["status"] == "answered"
    assert "gyokuro" in files(folder)["Tea.md"] and len(footnote("changes", "--json").json["applied"]) == 2


def test_the_terminal_shows_the_diffs_and_takes_a_selection(chat, folder, terminal):
    chat.script(calls(APPEND, ("add_tag", {"filename": "Compost", "tag": "heap"})), say("Proposed."))
    child = terminal("Edit")
    child.expect_exact("+Try gyokuro.")
    child.expect("Write these 2 edits")
    child.sendline("1")
    child.expect("Rejected: garden/Compost.md")
    assert (
        "gyokuro" in files(folder)["Tea.md"]
        and files(folder)["garden/Compost.md"] == NOTES["garden/Compost.md"]
    )


def test_compare_offers_no_tool_that_writes(chat, open_workspace):
    chat.respond_with(lambda _: say("Yes."))
    for _, run in open_workspace().compare("Tag it", ["deepseek", "deepseek-v4-pro"]):
        assert run.wait(60)
    assert not re.search(
        "add_tag|create_note|edit_note|summarize_note|remember", json.dumps(chat.requests[0]["tools"])
    )


def test_closing_the_workspace_stops_a_comparison(chat, open_workspace):
    chat.respond_with(lambda _: say("Half, and no more.", hold=threading.Event()))
    with open_workspace() as workspace:
        runs = [run for _, run in workspace.compare("Tea?", ["deepseek", "deepseek-v4-pro"])]
        assert chat.holding.wait(60)
    assert [(run.wait(60), run.turn.status) for run in runs] == [(True, "stopped")] * 2


def test_yes_never_approves_an_edit_left_from_an_earlier_turn(chat, folder, footnote):
    chat.script(
        calls(APPEND), say("Proposed."), call("add_tag", {"filename": "Tea", "tag": "x"}), say("Proposed.")
    )
    conversation = footnote("ask", "Edit", "--json").json["conversation"]
    done = footnote("ask", "Tag it", "--yes", "--conversation", conversation)
    assert files(folder) == NOTES and "+Try gyokuro." in done.stderr


def test_a_program_can_approve_as_soon_as_the_turn_has_ended(chat, folder, open_workspace):
    chat.script(TAG, say("Proposed."))
    workspace = open_workspace()
    events = workspace.ask("Tag it")
    conversation = next(events).conversation
    next(event for event in events if getattr(event, "status", None) == "awaiting_approval")
    workspace.edits.approve(conversation)
    assert "[garden, fruit]" in files(folder)["garden/Apple tree.md"]
