from assistant.react import events as ev
from tests.folders import ask, write
from tests.servers.chat import call, fail, say

LONG = "Tea keeps best in a dark tin, away from the stove. " * 25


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
