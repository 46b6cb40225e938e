"""What a turn says of itself when it was stopped, broke off or went without the web."""

import threading

import pytest

from assistant.cli.turns import print_answer
from assistant.react import events as ev
from assistant.workspace import documents
from assistant.workspace.export import Debate, debates_in
from tests.folders import ask
from tests.servers.chat import call, cut, fail, say

WEB = call("web_search", {"query": "Jupiter"})


def test_a_stopped_turn_has_its_time_and_tokens_wherever_it_is_shown(chat, open_workspace):
    chat.script(say("The first half, and the second half.", hold=threading.Event()))
    workspace = open_workspace()
    run = workspace.start("Tell me about tea")
    streamed = next(event for event in run.events() if isinstance(event, ev.TextStreamed))
    run.stop()
    assert run.wait(30)

    (turn,) = workspace.turns(run.conversation)
    usage = turn.spent.usage
    assert turn.seconds >= (streamed.at - turn.at).total_seconds() and turn.rounds[0].seconds > 0
    assert usage.estimated and usage.prompt_tokens > 500 and usage.completion_tokens > 0 and turn.spent.costs
    assert workspace.usage()[0].spent == turn.spent
    export = workspace.history.export(run.conversation)
    assert f"Stopped after {turn.seconds:.1f} s · {turn.spent.describe()}" in export


def test_a_reply_that_broke_off_is_counted_and_a_refused_request_is_not(chat, open_workspace):
    chat.script(cut("In late Feb"), fail("balance"), fail("balance"))
    workspace = open_workspace()
    conversation, broken = ask(workspace, "When do I prune?")
    assert broken.spent.usage.completion_tokens > 0 and "Failed after" in workspace.history.export(
        conversation
    )
    assert ask(workspace, "And now?")[1].spent.usage.prompt_tokens == 0


@pytest.mark.parametrize(("status", "cause"), [(432, "credits"), (500, "could not be reached")])
def test_an_answer_says_that_web_search_failed_though_the_model_does_not(
    chat, tavily, open_workspace, capsys, status, cause
):
    tavily.fail_with(status)
    chat.script(WEB, say("Jupiter has 95 moons."))
    workspace = open_workspace()
    conversation, turn = ask(workspace, "How many moons has Jupiter?")
    print_answer(turn)
    notices = documents.PrintedTurn.of(turn, conversation=None, pending=()).notices
    for shown in (capsys.readouterr().out, notices[0], workspace.history.export(conversation)):
        assert "Web search failed" in shown
    assert cause in notices[1]


def test_only_failures_that_stayed_are_reported(chat, tavily, open_workspace):
    workspace = open_workspace()
    for status, steps, caveats in [(500, 1, []), (432, 2, ["Some web searches failed"])]:
        tavily.fail_with(status, times=1)
        chat.script(*[WEB] * steps, say("Many."))
        assert [caveat.partition(",")[0] for caveat in ask(workspace, "Moons?")[1].caveats] == caveats


def test_each_debate_in_a_conversation_has_its_own_verdict(chat, open_workspace):
    workspace = open_workspace()
    conversation = workspace.conversations.create("Debate", "debate-coach").id
    for topic, verdict in [("Tea", ""), ("Tea!", "Won."), ("Cats", ""), ("Cats", "Lost."), ("Cats", "")]:
        chat.script(call("record_debate", {"topic": topic, "side": "for", "verdict": verdict}), say("So."))
        ask(workspace, "Go on with it", conversation)
    assert debates_in(workspace.turns(conversation)) == [
        (1, Debate("Tea!", "for", "Won.")),
        (3, Debate("Cats", "for", "Lost.")),
        (4, Debate("Cats", "for", "")),
    ]
    assert workspace.history.export(conversation).count("Verdict:") == 3
