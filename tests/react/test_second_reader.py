import json
import threading

import pytest

from assistant.react import events as ev
from tests.folders import ask, write
from tests.servers.chat import Fail, call, say

NOTE = "Anna lent Ben the ladder.\nThe shed key is in the blue pot.\npassword: zq7hunter99\n"
READ = call("read_full_note", {"filename": "Shed"})
ANSWER = (
    "Ben lent Anna the ladder [1]. You open the outbuilding with what is under a flowerpot [1]. It rains."
)


def verdicts(*entries):
    keys = ("sentence", "verdict", "lines", "reason")
    return say(f"```json\n{json.dumps([dict(zip(keys, entry, strict=False)) for entry in entries])}\n```")


@pytest.fixture
def workspace(chat, folder, open_workspace, monkeypatch):
    monkeypatch.delenv("CLAIM_CHECK")
    return open_workspace(write(folder, {"Shed.md": NOTE}))


def judged(turn):
    return [(claim.verdict, claim.by) for claim in turn.claims]


def test_one_fresh_request_has_the_sentences_and_their_lines_and_is_shown_and_counted(chat, workspace):
    chat.script(
        READ, say(ANSWER), verdicts((1, "contradicted", [1], "Anna lent it"), ("S2", "backed", ["L2"]))
    )
    events = list(workspace.ask("Who has the quokka ladder?"))
    (turn,), request = workspace.turns(events[0].conversation), chat.requests[-1]
    sent = request["messages"][1]["content"]

    assert judged(turn) == [("doubtful", "model"), ("backed", "model"), ("uncited", "code")]
    assert "Anna lent it" in turn.claims[0].reason and turn.claims[1].evidence[0].start_line == 2
    assert isinstance(events[-1], ev.TurnEnded) and events[-1].claims == turn.claims
    assert not turn.citations[0].verified and "tools" not in request and len(request["messages"]) == 2
    assert "L1 Anna lent Ben" in sent and "SECRET_" in sent
    assert not any(word in sent for word in ("quokka", "rains", "hunter"))
    assert workspace.sent(events[0].conversation, 0, 0)[0].messages == request["messages"]
    assert turn.spent.usage.prompt_tokens > sum(trace.prompt_tokens for trace in turn.rounds)
    assert sum(use.spent.usage.prompt_tokens for use in workspace.usage()) == turn.spent.usage.prompt_tokens


@pytest.mark.parametrize(
    "reply",
    [
        Fail("key"),
        say("Looks fine to me!"),
        verdicts((2, "backed", [99]), (2, "backed", []), (9, "backed", [1])),
    ],
)
def test_the_verdicts_by_code_stand_when_the_reading_fails_and_the_turn_says_so(chat, workspace, reply):
    chat.script(READ, say(ANSWER), reply)
    _, turn = ask(workspace, "Who has the ladder?")
    assert judged(turn) == [("backed", "code"), ("doubtful", "code"), ("uncited", "code")]
    assert turn.status == "answered" and "Only the words were compared" in turn.caveats[0]


def test_a_reading_that_is_refused_halfway_still_counts(chat, workspace):
    chat.script(READ, say(ANSWER), say("[{", finish="content_filter"))
    (finished,) = (event for event in workspace.ask("Who?") if isinstance(event, ev.CheckFinished))
    assert finished.problem and finished.spent.usage.total


def test_a_stop_or_a_closed_program_during_the_reading_keeps_the_answer(chat, workspace):
    chat.script(READ, say(ANSWER), READ, say(ANSWER))
    for stop in (threading.Event(), None):
        events = workspace.ask("Who has the ladder?", stop=stop)
        conversation = next(events).conversation
        next(event for event in events if isinstance(event, ev.CheckRequested))
        (stop.set(), list(events)) if stop else events.close()
        (turn,) = workspace.turns(conversation)
        assert turn.answer == ANSWER and len(turn.claims) == 3


def test_there_is_no_second_request_for_a_local_model_or_with_nothing_cited(chat, workspace, open_workspace):
    chat.script(READ, say(ANSWER), say("It rains [7]."))
    assert ask(open_workspace(LLM_LOCAL="true"), "Who?")[1].claims[0].by == "code"
    assert ask(workspace, "Weather?")[1].claims[0].fault == "unknown" and len(chat.requests) == 3


def test_a_note_that_is_private_is_not_sent_to_be_read_again(chat, folder, workspace, open_workspace):
    def answer_as_it_turns_private(_):
        write(folder, {"Shed.md": f"{NOTE}#private"})
        return say(ANSWER)

    chat.script(READ).respond_with(answer_as_it_turns_private)
    conversation, turn = ask(workspace, "Who has the ladder?")
    assert turn.status == "answered" and turn.caveats and len(chat.requests) == 2
    ask(workspace, "Guess again?", conversation)
    assert len(chat.requests) == 3


def test_running_out_of_rounds_is_said(chat, open_workspace):
    chat.script(call("search_notes", {"query": "tea"}), say("Not sure."))
    assert "used up" in ask(open_workspace(AGENT_MAX_ITERATIONS="1"), "Tea?")[1].notices[-1]


def test_a_text_is_read_again_without_what_is_private(chat, folder, workspace):
    write(folder, {"Diary.md": "The quokka costs 70 coins. #private"})
    chat.script(verdicts((1, "contradicted", [1]), (2, "unsupported")))
    found = workspace.check("Ben lent Anna the ladder. The quokka costs 70 coins. The shed has a green roof.")

    assert judged(found) == [("doubtful", "model"), ("backed", "code"), ("uncited", "model")]
    assert "quokka" not in json.dumps(chat.requests) and workspace.usage()[0].purpose == "check"
    write(folder, {"Mine/Day.md": "Anna lent Ben the ladder."})
    workspace.private.add("Mine")
    own = workspace.check("Anna lent Ben the ladder.", file=folder / "Mine/Day.md")
    assert own.claims[0].evidence[0].path == "Shed.md" and "private" in own.notices[0]


def test_a_correction_has_its_sentence_only_while_that_answer_may_be_sent(chat, folder, open_workspace):
    workspace = open_workspace(write(folder, {"Shed.md": NOTE}))
    chat.script(
        READ, say("It rains. The shed key is in pot 7 [1]."), say("Sorry."), say("Again."), say("Hm.")
    )
    conversation = next(iter(list(workspace.ask("Where is it?")))).conversation

    workspace.correct(conversation, 0, workspace.turns(conversation)[0].claims[1]).wait()
    assert workspace.turns(conversation)[1].question.startswith("Look again at sentence 2 of answer 1")
    workspace.ask_again(conversation, 1).wait()
    assert all("in pot 7 [1]." in request["messages"][-1]["content"] for request in chat.requests[-2:])

    write(folder, {"Shed.md": f"#private\n{NOTE}"})
    list(workspace.ask("And now?", conversation))
    assert "pot" not in json.dumps(chat.requests[-1]["messages"][1:])
