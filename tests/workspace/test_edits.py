import json
import re
import threading

import pytest

from assistant import FootnoteError
from assistant.edits import pending, properties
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
            return calls(*(("add_tag", {"filename": path, "tag": "Garden"}) for path in paths))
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


def proposed(chat, workspace, *made):
    """Makes these calls in one round, approves, and returns their results."""
    chat.script(calls(*made), say("Proposed."))
    conversation, turn = ask(workspace, "Edit my notes")
    workspace.edits.approve(conversation)
    return turn.rounds[0].tool_calls


def test_names_that_differ_by_an_accent_are_two_notes_and_by_letter_case_one(chat, folder, open_workspace):
    write(folder, {"resume.md": "Go on.\n"})
    *_, twin = proposed(
        chat,
        open_workspace(),
        ("create_note", {"filename": "résumé.md", "content": "Career."}),
        ("edit_note", {"filename": "resume.md", "content": "On Monday."}),
        ("edit_note", {"filename": "Résumé", "content": "Skills."}),
        ("create_note", {"filename": "RÉSUMÉ.md", "content": "Other."}),
    )
    assert files(folder) == NOTES | {
        "resume.md": "Go on.\n\nOn Monday.\n",
        "résumé.md": "Career.\n\nSkills.\n",
    }
    assert "already exists" in twin.result


def test_a_note_gets_the_tag_asked_for_and_not_one_like_it(chat, folder, open_workspace):
    write(folder, {"old.md": "#new #week-11-2 #resume #Book"})
    workspace = open_workspace()
    proposed(chat, workspace, ("add_tag", {"filename": "Tea", "tag": "news, week-1-12, résumé, book"}))
    assert workspace.read("Tea.md").tags == ("news", "week-1-12", "résumé", "Book")


def test_a_picture_and_a_key_that_the_model_never_saw_survive_its_edit(chat, folder, open_workspace):
    text = f"## Setup\n\nThe rooter's key is {chat.key}.\n\n![plan](data:image/png;base64,iVBORw0KGgo=)\n"
    write(folder, {"Wifi.md": text})

    def mend(body):
        shown = re.search(r"<passage>\n(.*)\n</passage>", body["messages"][-1]["content"], re.S)
        if not shown:
            return say("Proposed.")
        mended = shown[1].replace("rooter", "router")
        return call("edit_note", {"filename": "Wifi", "heading": "Setup", "content": mended})

    chat.script(call("read_full_note", {"filename": "Wifi"})).respond_with(mend)
    workspace = open_workspace()
    workspace.edits.approve(ask(workspace, "Mend the typo")[0])
    assert files(folder)["Wifi.md"] == text.replace("rooter", "router")
    assert chat.key not in json.dumps(chat.requests) and "iVBOR" not in json.dumps(chat.requests)


def test_a_summary_covers_the_whole_of_a_long_note(chat, folder, open_workspace):
    lines = [f"Item {number} was discussed at some length, with no result." for number in range(2100)]
    write(folder, {"Minutes.md": "\n".join([*lines, "Decided: sell the boat."])})

    def respond(body):
        if "tools" in body:
            return say("Proposed.")
        return say("Sell the boat." if "the boat" in body["messages"][-1]["content"] else "Talk.")

    chat.script(call("summarize_note", {"filename": "Minutes"})).respond_with(respond)
    workspace = open_workspace(LLM_CONTEXT_TOKENS="16000")
    workspace.edits.approve(ask(workspace, "Summarize the minutes")[0])
    *parts, _ = [body["messages"][-1]["content"] for body in chat.requests if "tools" not in body]
    assert len(parts) > 3 and "".join(parts) == files(folder)["Minutes.md"].split("---\n")[2]
    assert workspace.read("Minutes.md").properties["summary"] == ("Sell the boat.",)


@pytest.mark.parametrize("slow", ["with_tags", "diff_of"])
def test_a_call_is_shown_as_stopped_only_if_it_staged_nothing(chat, open_workspace, monkeypatch, slow):
    module = {"with_tags": properties, "diff_of": pending}[slow]
    work, stop, ended = getattr(module, slow), threading.Event(), threading.Event()

    def stopped_meanwhile(*arguments):
        stop.set()
        ended.wait(0.5 if slow == "diff_of" else 60)
        return work(*arguments)

    monkeypatch.setattr(module, slow, stopped_meanwhile)
    chat.script(TAG)
    workspace = open_workspace()
    started, *_ = workspace.ask("Tag it", stop=stop)
    ended.set()
    # Waits for the lock on changes, and so for the call's thread.
    workspace.parts.user_data.changes.propose(started.conversation, "Tea.md", lambda data: data, "nothing")
    (made,) = workspace.turns(started.conversation)[0].rounds[0].tool_calls
    assert (made.status, len(workspace.edits.pending())) == (
        ("ok", 1) if slow == "diff_of" else ("stopped", 0)
    )


@pytest.mark.parametrize("stored", range(1, 11))
def test_a_conversation_killed_after_any_stored_event_goes_on_with_its_edits(
    chat, folder, open_workspace, monkeypatch, stored
):
    chat.respond_with(lambda body: say("Proposed.") if body["messages"][-1]["role"] == "tool" else TAG)
    dying = open_workspace()
    conversation, save, saved = dying.conversations.create("Edit").id, dying.history.save, []

    def save_until_killed(*event):
        if len(saved) == stored:
            raise SystemExit
        saved.append(save(*event))

    monkeypatch.setattr(dying.history, "save", save_until_killed)
    with pytest.raises(SystemExit):
        for _ in range(2):
            ask(dying, "Tag the apple note", conversation)

    resumed = open_workspace()
    ask(resumed, "Go on", conversation)
    resumed.edits.approve(conversation)
    assert "[garden, fruit]" in files(folder)["garden/Apple tree.md"]


def test_answers_whose_questions_start_alike_are_saved_as_two_notes(chat, folder, open_workspace):
    chat.script(say("First."), say("Second."), say("Third."))
    workspace, start = open_workspace(), "What did the landlord say in his long letter about the boiler in "
    conversation, _ = ask(workspace, start + "March?")
    ask(workspace, start + "April?", conversation)
    other, _ = ask(workspace, start + "May?")
    for place in ((conversation, 0), (conversation, 1), (conversation, 1), (other, 0)):
        workspace.edits.save_answer(*place)
    for each in (conversation, other):
        workspace.edits.approve(each)
    assert sorted(text.split()[-1] for path, text in files(folder).items() if path not in NOTES) == [
        "First.",
        "Second.",
        "Third.",
    ]


@pytest.mark.parametrize("question", ["Why \x1b[31mred\x7f\x85\u202e?\nAnd\x07 this?", "con", "..."])
def test_a_record_is_proposed_whatever_was_pasted_and_keeps_the_code(chat, folder, open_workspace, question):
    answer = "1. Try:\n   ~~~\n   let v: Vec<String> = vec![a];\n   ~~~"
    chat.script(say(answer))
    workspace = open_workspace()
    conversation, _ = ask(workspace, question)
    edits = [workspace.edits.save_answer(conversation), workspace.edits.journal(conversation)]
    workspace.edits.approve(conversation)
    assert all(answer in files(folder)[edit.path] for edit in edits)


def test_the_approve_command_writes_only_what_a_command_has_shown(chat, folder, footnote, open_workspace):
    chat.script(TAG, say("Proposed."), calls(APPEND), say("Proposed."))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "Tag it")
    refused = footnote("approve", conversation)
    assert refused.returncode == 1 and "footnote changes" in refused.stderr and files(folder) == NOTES

    footnote("changes")
    ask(workspace, "And the tea", conversation)
    assert "not been shown" in footnote("approve", conversation).stderr
    assert [path for path, text in files(folder).items() if text != NOTES[path]] == ["garden/Apple tree.md"]

    footnote("changes", "--json")
    assert footnote("approve", conversation).returncode == 0 and "gyokuro" in files(folder)["Tea.md"]


def test_an_answer_is_saved_as_a_note_with_links_and_no_remote_image(chat, folder, open_workspace):
    chat.script(call("search_notes", {"query": "sencha"}), say("At 70 [1]. ![x](https://example.org/x.png)"))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "Tea: how hot?")
    assert workspace.edits.save_answer(conversation).path == "Tea how hot.md"
    workspace.edits.approve(conversation)

    text = files(folder)["Tea how hot.md"]
    assert "[^1]: [[Tea]]: “Brew" in text and "![" not in text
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
    assert first["status"] == "awaiting_approval"
    assert first["pending"][0].keys() == {"id", "path", "moved_to", "problem", "diff", "warnings"}

    write(folder, mine := {"garden/Compost.md": "---\ntags: [mine]\n---\n"})
    done = footnote("approve", first["conversation"])
    assert done.returncode == 1 and "Conflict, not written: garden/Compost.md" in done.stderr
    assert mine.items() <= files(folder).items() and "gyokuro" in files(folder)["Tea.md"]
    assert footnote("undo").returncode == 0 and files(folder) == NOTES | mine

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
