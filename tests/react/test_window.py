import threading

import pytest

from assistant.claims.citations import Citation, Source
from assistant.config.settings import load_settings
from assistant.llm.client import ChatClient
from assistant.llm.failures import ContextOverflow
from assistant.llm.messages import Reply, ToolCall, Usage
from assistant.llm.presets import resolve_model
from assistant.llm.tokens import TokenCounter, estimate_tokens
from assistant.outbound.door import Door
from assistant.privacy.view import TurnedPrivate
from assistant.react import events as ev
from assistant.react.transcript import Screen
from assistant.react.window import Window
from tests.folders import ask, write
from tests.servers.chat import call, fail, say

LONG = "Tea keeps best in a dark tin, away from the stove. " * 25
NAMES = ["Alfa", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot"]


def is_summary(body):
    return "running summary" in body["messages"][0]["content"]


def talker(summary=lambda: say("They talked about tea.")):
    def respond(body):
        if is_summary(body):
            return summary()
        return say(LONG) if body["messages"][-1]["role"] == "tool" else call("search_notes", {"query": "tea"})

    return respond


def converse(workspace, count):
    conversation = None
    for number in range(count):
        conversation, turn = ask(workspace, f"Question {number} about tea", conversation)
        assert turn.status == "answered", turn.error
    return conversation


def test_older_turns_become_a_summary_and_every_request_fits(chat, open_workspace):
    chat.context_tokens = 6000
    chat.respond_with(talker())
    workspace = open_workspace(LLM_CONTEXT_TOKENS="6000")
    conversation = converse(workspace, 20)

    state = workspace.context(conversation)
    assert chat.refusals == []
    assert state.compressed_turns > 5 and state.summary == "They talked about tea."
    assert 0 < state.used <= state.budget and not state.estimated
    last = str(chat.requests[-1]["messages"])
    assert "They talked about tea." in last and "Question 0 " not in last
    assert "Question 0 " in str(next(filter(is_summary, chat.requests)))
    assert len(workspace.turns(conversation)) == 20


def test_the_turn_goes_on_when_the_summary_call_fails(chat, open_workspace):
    chat.respond_with(talker(summary=lambda: fail(400, "no")))
    workspace = open_workspace(LLM_CONTEXT_TOKENS="6000")
    conversation = converse(workspace, 10)

    assert "The user asked: Question" in workspace.context(conversation).summary
    assert any("summarized" in notice for turn in workspace.turns(conversation) for notice in turn.notices)


def test_a_summary_that_is_stopped_changes_nothing_and_still_counts(chat, open_workspace):
    stop = threading.Event()
    chat.respond_with(talker(summary=lambda: (stop.set(), say("Tea."))[1]))
    workspace, conversation = open_workspace(LLM_CONTEXT_TOKENS="6000"), None
    while not stop.is_set():
        started, *_ = workspace.ask("Tea?", conversation, stop=stop)
        conversation = started.conversation
    last = workspace.turns(conversation)[-1]
    assert last.status == "stopped" and not workspace.context(conversation).summary
    assert last.spent.usage.total > sum(trace.spent.usage.total for trace in last.rounds)


def test_an_overflow_compresses_and_tries_again(chat, open_workspace):
    chat.context_tokens = 6000
    chat.respond_with(talker())
    workspace = open_workspace(LLM_CONTEXT_TOKENS="12000")
    conversation = converse(workspace, 12)

    assert chat.refusals and workspace.context(conversation).compressed_turns > 0


def test_one_turn_too_large_for_the_context_drops_its_older_results(chat, folder, open_workspace):
    write(folder, {"Long.md": "\n\n".join(f"Paragraph {n}. {LONG[:500]}" for n in range(200))})
    chat.context_tokens = 6000
    chat.script(*(call("read_full_note", {"filename": "Long", "page": n}) for n in range(1, 9)), say("Read."))
    events = list(open_workspace(LLM_CONTEXT_TOKENS="6000").ask("Read it all"))

    assert events[-1].answer == "Read." and chat.refusals == []
    assert any(isinstance(event, ev.Compressed) and event.cleared for event in events)


def test_before_any_reply_the_count_is_a_marked_estimate(chat, open_workspace):
    state = open_workspace().context(None)
    assert state.estimated and 0 < state.used < state.budget


def test_a_refused_turn_does_not_come_back_through_the_summary(chat, open_workspace):
    talk = talker()
    chat.respond_with(lambda body: fail("moderation") if "FORBIDDEN" in str(body) else talk(body))
    workspace = open_workspace(LLM_CONTEXT_TOKENS="6000")
    conversation, _ = ask(workspace, "FORBIDDEN")
    assert {ask(workspace, f"Tea {n}?", conversation)[1].status for n in range(10)} == {"answered"}
    assert workspace.context(conversation).summary == "They talked about tea."


# The tests below hand the window a log of known size. Each word is one token, and each message four more.


def words(count):
    return " ".join(["tea"] * count)


def turn(size, name="Q", **ending):
    answer = words(size - 9)
    replied = ev.ModelReplied(1, "", Reply(answer))
    return [ev.TurnStarted("c", name), replied, ev.TurnEnded("answered", answer, **ending)]


def turns(*sizes):
    return [event for name, size in zip(NAMES, sizes, strict=False) for event in turn(size, name)]


def rounds(*sizes):
    """A turn that is still open, with a result of each size."""
    log = [ev.TurnStarted("c", "Now")]
    for number, size in enumerate(sizes):
        reply = Reply("", tool_calls=(ToolCall(str(number), "read", ""),))
        log += ev.ModelReplied(number, "", reply), ev.ToolFinished(str(number), "read", "ok", words(size))
    return log


def played(log, events):
    """The events, each logged before the next is pulled."""
    start = len(log)
    for event in events:
        log.append(event)
    return log[start:]


def compressions(window, log, force=False):
    events = played(log, window.make_room(log, threading.Event(), force))
    return [event for event in events if isinstance(event, ev.Compressed)]


@pytest.fixture
def window(chat, open_workspace, tmp_path):
    """Of 4,000 tokens, 1,000 are kept for the reply, and the system prompt takes 200."""
    settings = load_settings(overrides={"LLM_CONTEXT_TOKENS": "4000"})
    client = ChatClient(resolve_model(settings.llm), Door(settings))
    screen = Screen(open_workspace().parts.user_data, remote=True)
    yield Window(client, TokenCounter(tmp_path), words(199), [], screen)
    client.close()


def test_every_part_of_every_message_is_counted(window):
    reply = Reply(words(10), words(20), (ToolCall("0", " read ", words(40)),))
    log = [*rounds(), ev.ModelReplied(1, "", reply), ev.ToolFinished("0", "read", "ok", words(80))]
    assert (window.budget, window.room) == (3000, 2800)
    assert window.state(log).used == pytest.approx(200 + 1 + 71 + 80 + 3 * 4, abs=1)


@pytest.mark.parametrize(
    ("usage", "after", "used", "estimated"),
    [
        pytest.param(Usage(900, 50), [], 950, False, id="the provider's count"),
        pytest.param(Usage(900, 50), rounds(), 955, True, id="and ours for what came since"),
        pytest.param(Usage(150, 50), [], 200, False, id="lower than ours"),
        pytest.param(Usage(100, 50), [], 300, True, id="a server that drops messages"),
        pytest.param(Usage(900, 50, estimated=True), [], 300, True, id="a server that does not count"),
        pytest.param(Usage(900, 50), [ev.Compressed("", 0)], 300, True, id="compressed since"),
    ],
)
def test_the_providers_count_is_used_while_it_can_be_believed(window, usage, after, used, estimated):
    reply = Reply(words(91), usage=usage, provider="deepseek")
    state = window.state([*rounds(), ev.ModelReplied(1, "", reply), *after])
    assert (state.used, state.estimated) == (used, estimated)


def test_a_reply_that_is_empty_or_that_no_model_wrote_brings_no_count(window):
    assert window.state(rounds(1000)).used == 200 + 5 + 5 + 1004
    reply = Reply("", usage=Usage(900, 50), provider="deepseek")
    assert window.state([*rounds(), ev.ModelReplied(1, "", reply)]).used == 205


@pytest.mark.parametrize(
    ("sizes", "force", "summarized"),
    [
        pytest.param((1000, 1345), False, None, id="85% full"),
        pytest.param((1000, 1346), False, 2, id="one token more"),
        pytest.param((1000, 1000, 395, 300), False, 2, id="a quarter of the room stays"),
        pytest.param((1000, 1000, 396, 300), False, 3, id="and no more"),
        pytest.param((2400, 100, 100), False, 1, id="only the oldest"),
        pytest.param((100, 100, 100), True, 3, id="all of them after an overflow"),
    ],
)
def test_a_nearly_full_context_keeps_its_latest_turns_word_for_word(chat, window, sizes, force, summarized):
    chat.respond_with(lambda _: say("Summary."))
    log = [*turns(*sizes), *rounds()]
    assert [event.turns for event in compressions(window, log, force)] == [summarized] * bool(summarized)
    assert [name for name in NAMES if name in str(chat.requests)] == NAMES[: summarized or 0]


def test_when_only_the_provider_finds_the_context_full_the_oldest_turn_is_summarized(chat, window):
    chat.script(say("Summary."))
    reply = Reply("Yes.", usage=Usage(2600, 2), provider="deepseek")
    log = [*turns(50, 50, 50), ev.Compressed("First.", 1), *rounds(), ev.ModelReplied(1, "", reply)]
    assert [event.turns for event in compressions(window, log)] == [2]


def test_a_turn_too_long_for_any_request_is_cut_and_summarized_in_one(chat, window):
    chat.context_tokens = 4000
    chat.script(say("Summary."))
    (compressed,) = compressions(window, [*turn(5000, words(5000)), *rounds()])
    assert compressed.summary == "Summary." and len(chat.requests) == 1


def test_a_summary_grows_by_new_turns_in_requests_that_fit_and_is_paid_for(chat, window):
    chat.context_tokens = 4000
    chat.script(say("Second."), say(words(2000)))
    cited = (
        Citation(1, Source("", "", path="Tea.md")),
        Citation(2, Source("", "", url="https://example.org")),
    )
    log = [
        *turns(900),
        ev.Compressed("First.", 1),
        *turn(600, "Bravo", citations=(*cited, Citation(9, None, "unknown"))),
        *turn(600, "Charlie"),
        *turn(9000, "Delta"),
        *turn(600, "Echo"),
        *rounds(),
    ]
    (compressed,) = compressions(window, log, force=True)

    first, second = (request["messages"][-1]["content"] for request in chat.requests)
    assert [[name for name in NAMES if name in text] for text in (first, second)] == [NAMES[1:3], NAMES[3:5]]
    assert "First." in first and "[1] Tea.md; [2] https://example.org" in first and "Second." in second
    assert estimate_tokens(compressed.summary) == pytest.approx(360, abs=10)
    assert compressed.spent.usage.completion_tokens > 2000
    requested = [(event.turns, event.remote) for event in log if isinstance(event, ev.SummaryRequested)]
    assert requested == [((1, 2), True), ((3, 4), True)]


def test_an_empty_summary_leaves_the_earlier_one_and_the_latest_questions(chat, window):
    chat.respond_with(lambda _: say(" "))
    log = [*turns(*[100] * 6), ev.Compressed("First.", 1), *rounds()]
    (compressed,) = compressions(window, log, force=True)
    assert compressed.summary.splitlines() == ["First.", *(f"The user asked: {name}" for name in NAMES[3:6])]


@pytest.mark.parametrize(
    ("earlier", "results", "force", "is_cleared"),
    [
        pytest.param([], (1500, 1500), False, True, id="over the budget"),
        pytest.param([], (1300, 1300), False, False, id="only nearly full"),
        pytest.param([], (10, 10), True, True, id="after an overflow"),
        pytest.param([100], (10, 10), True, False, id="a summary is tried first"),
        pytest.param([100], (10, 1500, 1500), False, True, id="a summary is not enough"),
        pytest.param([100], (3000,), False, False, id="its only round"),
    ],
)
def test_results_of_the_open_turn_are_dropped_last_and_never_the_latest(
    chat, window, earlier, results, force, is_cleared
):
    chat.respond_with(lambda _: say("Summary."))
    log = [*turns(*earlier), *rounds(*results)]
    latest_round = len(log) - 2
    cleared = [event.cleared for event in compressions(window, log, force) if event.cleared]
    assert cleared == [latest_round] * is_cleared
    assert window.state(log).compressed_turns == len(earlier)


def test_an_overflow_is_raised_again_until_there_is_another_result_to_drop(window):
    log, overflow = rounds(10, 10), ContextOverflow("Too long.", 4000)
    (compressed,) = played(log, window.shrink(log, threading.Event(), overflow))
    assert compressed.cleared == 3
    with pytest.raises(ContextOverflow):
        played(log, window.shrink(log, threading.Event(), overflow))
    log += rounds(10, 10, 10)[-2:]
    assert played(log, window.shrink(log, threading.Event(), overflow))[0].cleared == len(log) - 3


@pytest.mark.parametrize(("limit", "budget"), [(2000, 1500), (8000, 3000), (None, 3000)])
def test_a_smaller_limit_from_the_provider_is_kept_to_and_told(window, limit, budget):
    log = rounds(10, 10)
    events = played(log, window.shrink(log, threading.Event(), ContextOverflow("Too long.", limit)))
    assert window.budget == budget and isinstance(events[0], ev.Noticed) == (budget < 3000)


def test_a_summary_records_the_notes_it_draws_on_and_those_kept_out_of_it(chat, folder, window):
    write(folder, {"Diary.md": "---\nprivate: true\n---\nDear diary"})
    chat.script(say("Summary."))
    log = [*turns(100), *rounds(), ev.Reminded("Heap", notes=("garden/Compost.md",))]
    log[1:1] = ev.Reminded("Sencha", notes=("Tea.md",)), ev.Reminded("Dear diary", notes=("Diary.md",))
    (compressed,) = compressions(window, log, force=True)
    assert (compressed.notes, compressed.withheld) == (("Tea.md",), ("Diary.md",))


def test_a_note_that_turns_private_between_two_summary_requests_stops_the_second(chat, folder, window):
    def hide(_):
        write(folder, {"Tea.md": "---\nprivate: true\n---\nTea"})
        return say("Summary.")

    chat.respond_with(hide)
    log = [*turns(900, 900), *rounds(10)]
    log.insert(1, ev.Reminded("Tea", notes=("Tea.md",)))
    with pytest.raises(TurnedPrivate):
        compressions(window, log, force=True)
    assert len(chat.requests) == 1
