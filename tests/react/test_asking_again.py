import io
import json
import threading

import pytest

from assistant import FootnoteError
from assistant.cli.chat import Chat
from assistant.react import events as ev
from tests.folders import ask, write
from tests.servers.chat import call, calls, say


def again(workspace, conversation, position, question=None):
    assert workspace.ask_again(conversation, position, question).wait(30)
    return workspace.turns(conversation)


def append(note, content):
    return "edit_note", {"filename": note, "content": content}


def test_a_replaced_turn_stays_in_the_log_and_the_cost_but_is_not_sent_recalled_or_exported(
    chat, open_workspace
):
    chat.script(say("Zqfirst."), say("Zqsecond."), call("recall", {"query": "zqfirst"}), say("Third."))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "About zqplums?")
    ask(workspace, "And zqlater?", conversation)
    assert workspace.recall.search("zqfirst")
    before, spent = workspace.history.log(conversation), workspace.history.spent(conversation)

    turns = again(workspace, conversation, 0, "About pears?")
    assert [turn.replaced for turn in turns] == [True, True, False]
    assert workspace.history.log(conversation)[: len(before)] == before
    assert workspace.history.spent(conversation).usage == spent.usage + turns[-1].spent.usage
    assert "Zq" not in str(chat.requests[2:]) and "zqplums" not in str(chat.requests[2:])
    assert "zq" not in workspace.history.export(conversation).lower()
    assert [(found.number, found.title) for found in workspace.recall.search("")] == [(2, "About pears?")]
    assert workspace.sent(conversation, 1)[0].messages == chat.requests[1]["messages"]
    assert workspace.sent(conversation, 2)[0].messages == chat.requests[2]["messages"]
    assert all(isinstance(events[-1], ev.TurnEnded) for events in workspace.history.events(conversation))


def test_a_refused_question_replaces_nothing(chat, open_workspace):
    gate = threading.Event()
    chat.script(say("One."), say("Two."), say("Three and more.", hold=gate))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "First?")
    again(workspace, conversation, 0)
    for position, question, why in [(1, " ", "empty"), (0, None, "already"), (2, None, "no such turn")]:
        with pytest.raises(FootnoteError, match=why):
            workspace.ask_again(conversation, position, question)
    run = workspace.start("Next?", conversation)
    with pytest.raises(FootnoteError, match="still answering"):
        workspace.ask_again(conversation, 1)
    gate.set()
    assert run.wait(30) and [turn.replaced for turn in workspace.turns(conversation)] == [True, False, False]


def test_a_summary_that_holds_a_replaced_turn_is_not_sent(chat, open_workspace):
    chat.respond_with(lambda _: say("Fine."))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "First?")
    for turns, summary in [(1, "Of the first."), (2, "Of zqsecond too.")]:
        ask(workspace, f"Zq{turns}?", conversation)
        workspace.history.save(conversation, ev.Compressed(summary, turns))
    again(workspace, conversation, 1, "Other?")
    sent = json.dumps(chat.requests[-1]["messages"])
    assert "Of the first." in sent and "zq" not in sent.lower()


def test_only_its_own_pending_edits_are_rejected_and_a_retry_does_not_build_on_them(chat, open_workspace):
    chat.script(calls(append("Tea", "Kept.")), say("Done."))
    chat.script(*[calls(append("Compost", "Once.")), say("Done.")] * 2)
    chat.script(calls(append("Tea", "More.")), say("Done."), say("No."))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "Add to tea")
    ask(workspace, "Add to compost", conversation)
    again(workspace, conversation, 1)
    tea, compost = workspace.edits.pending(conversation)
    assert "Kept." in tea.diff and compost.diff.count("Once.") == 1
    assert "rejected" not in str(chat.requests[-1]["messages"][1:])

    ask(workspace, "Add more to tea", conversation)
    again(workspace, conversation, 3)
    assert workspace.edits.pending(conversation) == [compost, tea]
    assert "rejected" not in str(chat.requests[-1]["messages"][1:])


def test_what_is_private_or_forgotten_stays_hidden_after_a_replacement(chat, folder, open_workspace):
    write(folder, {"Diary.md": "---\nprivate: true\n---\nThe zqsecret is under the mat."})
    chat.script(say("One."), say("Noted."), call("read_full_note", {"filename": "Diary"}), say("Zqsecret."))
    chat.script(call("recall", {}), say("Fine."), call("recall", {}), say("Fine."))
    local, remote = open_workspace(LLM_LOCAL="true"), open_workspace()
    fact = local.facts.add("My mascot is Zqotter")
    conversation, _ = ask(local, "First?")
    again(local, conversation, 0, "My mascot is Zqotter")
    ask(local, "Read my diary", conversation)
    local.facts.forget(fact.id)
    ask(remote, "What was said?", conversation)
    again(remote, conversation, 3)
    assert "zq" not in str(chat.requests[4:]).lower()


def test_the_terminal_retries_and_rewords_the_last_question(chat, open_workspace, monkeypatch):
    chat.script(say("One."), say("Two."), say("Three."))
    monkeypatch.setattr("sys.stdin", io.StringIO("First?\n/retry\n/retry Other?\n"))
    Chat(workspace := open_workspace(), None, None).run()
    turns = workspace.turns(workspace.conversations.recent()[0].id)
    assert [(turn.question, turn.replaced) for turn in turns] == [
        ("First?", True),
        ("First?", True),
        ("Other?", False),
    ]


def test_a_command_that_is_refused_replaces_no_turn(chat, open_workspace):
    chat.script(say("Green."))
    conversation, _ = ask(workspace := open_workspace(), "Which tea?")
    with pytest.raises(FootnoteError, match="No note is called"):
        workspace.ask_again(conversation, 0, "/refresh Tee")
    assert [turn.replaced for turn in workspace.turns(conversation)] == [False]
