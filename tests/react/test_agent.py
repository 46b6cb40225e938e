import threading
from itertools import pairwise

import pytest

from assistant.react import events as ev
from tests.folders import ask
from tests.servers.chat import PROVIDERS, call, calls, cut, fail, say

LOOK = call("search_notes", {"query": "prune apple tree"}, thought="I'll check the notes.")


def names(turn):
    return [tool.name for trace in turn.rounds for tool in trace.tool_calls]


def test_a_local_question_uses_only_the_notes_and_shows_its_thought(chat, tavily, open_workspace):
    chat.script(LOOK, say("In late February [1]."))
    _, turn = ask(open_workspace(), "When do I prune the apple tree?")

    first, last = turn.rounds
    assert names(turn) == ["search_notes"] and tavily.requests == []
    assert (first.round_num, first.thought) == (1, "I'll check the notes.")
    assert first.tool_calls[0].arguments == {"query": "prune apple tree"}
    assert "[1] Apple tree | garden/Apple tree.md | lines 1-8 | Thu 2031-02-20" in first.tool_calls[0].result
    assert last.prompt_tokens > first.prompt_tokens > 0 and last.completion_tokens > 0
    assert (last.thought, last.assistant_text, turn.status) == ("", "In late February [1].", "answered")
    assert [(c.source.path, c.verified) for c in turn.citations] == [("garden/Apple tree.md", True)]


def test_a_question_the_notes_cannot_answer_falls_back_to_the_web(chat, tavily, open_workspace):
    chat.script(
        call("search_notes", {"query": "Jupiter moons"}, thought="Notes first."),
        call("web_search", {"query": "Jupiter moons"}, thought="Nothing there, so the web."),
        say("The web has it [1]."),
    )
    _, turn = ask(open_workspace(), "How many moons has Jupiter?")

    assert names(turn) == ["search_notes", "web_search"]
    assert [trace.thought for trace in turn.rounds] == ["Notes first.", "Nothing there, so the web.", ""]
    miss = turn.rounds[0].tool_calls[0].result
    assert "No passage matches" in miss and "English, Chinese" in miss
    assert turn.citations[0].source.url == "https://example.org/1"


def test_without_a_tavily_key_nothing_is_sent_and_the_model_is_told_to_admit_it(chat, tavily, open_workspace):
    chat.script(call("web_search", {"query": "Jupiter"}), say("I could not look on the web."))
    _, turn = ask(open_workspace(TAVILY_API_KEY=""), "How many moons has Jupiter?")

    told = chat.requests[1]["messages"][-1]["content"]
    assert tavily.requests == []
    assert "TAVILY_API_KEY" in told and "app.tavily.com" in told and "could not look" in told
    assert turn.rounds[0].tool_calls[0].status == "error"
    assert any("TAVILY_API_KEY" in notice for notice in turn.notices)


@pytest.mark.parametrize(
    ("content", "reasoning", "thought"),
    [
        ("I'll look.", "Deep reasoning.", "I'll look."),
        (" \n", "\n  First line.  \nSecond line.", "First line."),
        ("", "x" * 240, "x" * 240),
        ("", "长" * 241, "长" * 240 + "…"),
        ("", "", ""),
    ],
)
def test_the_thought_is_the_content_or_else_the_start_of_the_reasoning(
    chat, open_workspace, content, reasoning, thought
):
    chat.script(call("list_notes", {}, content, reasoning), say("Four.", reasoning="Count them.\nDone."))
    _, turn = ask(open_workspace(), "How many notes?")

    assert [trace.thought for trace in turn.rounds] == [thought, "Count them."]
    assert turn.rounds[1].reasoning == "Count them.\nDone."


def test_after_eight_rounds_one_last_call_asks_for_the_answer(chat, open_workspace):
    chat.script(*(call("list_notes", {"limit": 1, "offset": n % 4, "since": f"200{n}"}) for n in range(8)))
    chat.script(say("What I have."))
    _, turn = ask(open_workspace(), "Keep going")

    assert (len(turn.rounds), turn.answer) == (9, "What I have.")
    assert chat.requests[-1].get("tool_choice") == "none"
    assert "No more tool calls" in chat.requests[-1]["messages"][-1]["content"]


def test_events_stream_with_their_phases(chat, open_workspace):
    chat.script(LOOK, say("In late February [1]."))
    events = list(open_workspace().ask("When do I prune the apple tree?"))

    assert events[0].phase == "understand" and events[-1].phase == "respond"
    assert {"plan", "act", "observe"} <= {event.phase for event in events}
    pieces = [event.text for event in events if isinstance(event, ev.TextStreamed)]
    assert len(pieces) > 2 and "".join(pieces).endswith("In late February [1].")


@pytest.mark.parametrize("chat", PROVIDERS, indirect=True)
def test_every_provider_accepts_a_reloaded_conversation_and_requests_only_grow(chat, open_workspace):
    both = calls(("search_notes", {"query": "apple"}), ("list_notes", {}), reasoning="Two things.")
    chat.script(both, say("February [1].", reasoning="Found."), both, say("Still February [1]."))
    conversation, _ = ask(open_workspace(LLM_CONTEXT_TOKENS="32000"), "When do I prune?")
    _, turn = ask(open_workspace(LLM_CONTEXT_TOKENS="32000"), "Are you sure?", conversation)

    assert turn.status == "answered" and turn.citations[0].source.path == "garden/Apple tree.md"
    for before, after in pairwise(chat.requests):
        assert after["messages"][: len(before["messages"])] == before["messages"]
        assert after["tools"] == before["tools"]


@pytest.mark.parametrize(
    ("step", "says"), [(fail("key"), "LLM_API_KEY"), (fail("balance"), "balance"), (say(""), "empty reply")]
)
def test_a_failing_model_gives_one_message_and_the_conversation_goes_on(chat, open_workspace, step, says):
    chat.script(step, say("Here now."))
    workspace = open_workspace()
    conversation, failed = ask(workspace, "Where is my tea note?")
    _, second = ask(workspace, "Try again", conversation)

    assert failed.status == "failed" and says in failed.error
    assert second.answer == "Here now."
    assert "Where is my tea note?" in str(chat.requests[-1]["messages"])


@pytest.mark.parametrize("afterwards", [[], [cut("In")], [cut("Hm, when?</think>In")]])
def test_an_answer_that_breaks_off_is_kept_whole_and_marked(chat, open_workspace, afterwards):
    so_far = "In late February [1], with the `long lopp"
    chat.script(LOOK, cut(so_far, "reset"), *afterwards, fail("balance"), say("Loppers."))
    conversation, turn = ask(open_workspace(), "When do I prune?")

    assert (turn.status, turn.answer, turn.citations[0].verified) == ("failed", so_far, True)
    assert turn.error.startswith("This answer is cut off.") and "balance" in turn.error
    reopened = open_workspace()
    assert reopened.turns(conversation) == [turn]
    ask(reopened, "Go on", conversation)
    assert chat.requests[-1]["messages"][-2]["content"].startswith(so_far)


def test_a_broken_answer_stays_in_view_during_the_retry_and_after_stop(chat, open_workspace):
    chat.script(cut("In late Feb"), say("In March.", silent=threading.Event()))
    run = open_workspace().start("When do I prune?")
    assert chat.holding.wait(30) and run.draft == "In late Feb"
    run.stop()
    assert run.wait(30) and (run.turn.status, run.turn.answer) == ("stopped", "In late Feb")


def test_a_retry_that_succeeds_leaves_nothing_of_the_broken_text(chat, open_workspace):
    chat.script(cut("It was a long start, and"), LOOK, fail("balance"))
    _, turn = ask(open_workspace(), "When do I prune?")
    assert turn.answer == "" and "cut off" not in turn.error


def test_an_endless_call_is_never_run_and_the_text_before_it_stays(chat, open_workspace):
    arguments = {"name": "create_note", "arguments": "and again " * 5000}
    chat.script(say("I'll write it.", forever={"tool_calls": [{"index": 0, "function": arguments}]}))
    _, turn = ask(open_workspace(), "Write a note")
    assert (turn.status, turn.answer, names(turn)) == ("failed", "I'll write it.", [])
    assert "cut off" in turn.error and "300,000 characters" in turn.error


def test_a_failing_tool_is_reported_to_the_model_which_goes_on(chat, tavily, open_workspace):
    tavily.fail_with(432)
    chat.script(
        calls(("web_search", {"query": "x"}), ("fly", {}), ("search_notes", "{broken")), say("No luck.")
    )
    _, turn = ask(open_workspace(), "Try things")

    web, unknown, broken = turn.rounds[0].tool_calls
    assert "credits" in web.result and "search_notes" in unknown.result and "JSON" in broken.result
    assert {web.status, unknown.status, broken.status} == {"error"} and turn.status == "answered"


def test_stop_keeps_the_text_so_far_and_hangs_up(chat, open_workspace):
    chat.script(say("The first half, and the second half.", hold=threading.Event()), say("Again."))
    workspace = open_workspace()
    run = workspace.start("Tell me about tea")
    next(event for event in run.events() if isinstance(event, ev.TextStreamed))
    run.stop()

    assert run.wait(30) and chat.hung_up.wait(30)
    (turn,) = workspace.turns(run.conversation)
    assert turn.status == "stopped" and turn.answer.startswith("The") and "second" not in turn.answer
    assert ask(workspace, "Go on", run.conversation)[1].answer == "Again."


@pytest.mark.parametrize("last", [ev.TurnStarted, ev.RoundStarted, ev.ModelReplied, ev.ToolFinished])
def test_after_a_crash_the_next_turn_settles_the_unanswered_calls(chat, open_workspace, last):
    chat.script(
        calls(("list_notes", {}), ("search_notes", {"query": "tea"})), say("Done."), say("Recovered.")
    )
    workspace = open_workspace()
    whole, _ = ask(workspace, "List and search")
    crashed = workspace.conversations.create("List and search").id
    for event in workspace.conversations.events.read(whole):
        workspace.conversations.append(crashed, event)
        if event.kind == last.__name__:
            break

    assert workspace.turns(crashed)[0].status == "stopped"
    assert ask(workspace, "And now?", crashed)[1].answer == "Recovered."


def test_a_caller_that_stops_reading_leaves_the_conversation_whole(chat, open_workspace):
    chat.script(LOOK, say("Fine."))
    workspace = open_workspace()
    events = workspace.ask("When do I prune?")
    conversation = next(events).conversation
    next(event for event in events if isinstance(event, ev.ModelReplied))
    events.close()

    assert workspace.turns(conversation)[0].rounds[0].tool_calls[0].status == "stopped"
    assert ask(workspace, "Still there?", conversation)[1].answer == "Fine."
