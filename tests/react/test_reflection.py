import json

import pytest

from assistant.llm.tokens import estimate_tokens
from tests.folders import ask, write
from tests.servers.chat import PROVIDERS, call, calls, cut, fail, say

STEPS = ["2+2", "Weather in Paris", "Weather in 北京", "(4-2)*3"]
FIRST_THREE = (
    ("calculate", {"expression": "2+2"}),
    ("get_weather", {"location": "Paris"}),
    ("get_weather", {"location": "北京"}),
)
LAST = ("calculate", {"expression": "(4-2)*3"})


def last_message(chat, request=-1):
    return chat.requests[request]["messages"][-1]["content"]


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


def test_a_step_left_undone_is_pointed_out_so_four_calls_are_made(chat, weather, open_workspace):
    plan = ("update_plan", {"steps": STEPS})
    chat.script(calls(plan, *FIRST_THREE), say("4, 10 °C and -5 °C."), calls(LAST), say("4, 10, -5 and 6."))
    _, turn = ask(open_workspace(), "2+2, the weather in Paris and 北京, then (4-2)*3")

    made = [c for trace in turn.rounds for c in trace.tool_calls if c.name != "update_plan"]
    assert [c.status for c in made] == ["ok"] * 4 and turn.answer == "4, 10, -5 and 6."
    assert "(4-2)*3" in last_message(chat, 2) and [step.text for step in turn.plan] == STEPS


def test_steps_that_were_done_but_not_ticked_and_an_earlier_turns_plan_draw_no_remark(
    chat, weather, open_workspace
):
    steps = [{"step": step, "status": "pending"} for step in STEPS]
    chat.script(call("update_plan", {"steps": steps}), calls(*FIRST_THREE, LAST), say("All."), say("Sure."))
    workspace = open_workspace()
    conversation, first = ask(workspace, "Four things")
    _, second = ask(workspace, "Is that so?", conversation)
    assert len(first.plan) == 4 and not any(trace.advice for trace in (*first.rounds, *second.rounds))


def test_the_reminder_comes_once(chat, open_workspace):
    chat.script(call("update_plan", {"steps": ["[x] a", "b"]}), say("Done."), say("I skipped b."))
    _, turn = ask(open_workspace(), "Two things")
    assert turn.answer == "I skipped b." and [step.done for step in turn.plan] == [True, False]


@pytest.mark.parametrize("queries", [("tea", "Tea", "tea"), ("sencha", "brew sencha", "sencha degrees")])
def test_a_repeat_gets_advice_and_the_third_an_answer_with_tools_off(chat, open_workspace, queries):
    chat.script(*(call("search_notes", {"query": query}) for query in queries), say("Only this [1]."))
    _, turn = ask(open_workspace(), "Tea?")

    assert "nothing new" not in last_message(chat, 1) and "different words" in last_message(chat, 2)
    assert "third time" in last_message(chat) and chat.requests[-1]["tool_choice"] == "none"
    assert turn.answer == "Only this [1]."


@pytest.mark.parametrize(
    ("message", "has_tools"),
    [
        ("Hi!", False),
        ("thanks a lot 🙏", False),
        ("你好呀", False),
        ("Hi, when do I prune?", True),
        ("hello world", True),
        ("谢谢，再查一下膝盖", True),
        ("yes", True),
        ("?", True),
    ],
)
def test_only_a_bare_courtesy_goes_without_tools(chat, open_workspace, message, has_tools):
    chat.script(say("Hello."))
    ask(open_workspace(), message)
    assert len(chat.requests) == 1 and ("tools" in chat.requests[0]) == has_tools


@pytest.mark.parametrize("chat", PROVIDERS, indirect=True)
def test_a_model_without_tools_gets_the_passages_and_the_trace_says_so(chat, open_workspace):
    chat.tools = False
    chat.script(say("In late February [1]."), say("At 70 degrees [3]."))
    workspace = open_workspace()
    conversation, turn = ask(workspace, "When do I prune?")

    assert "can't call tools" in turn.rounds[0].thought and turn.citations[0].verified
    assert "Prune the apple tree in late February" in last_message(chat)
    assert ask(workspace, "And sencha?", conversation)[1].citations[0].source.path == "Tea.md"
    assert [m["role"] for m in chat.requests[-1]["messages"]] == ["system", "user", "assistant", "user"]


@pytest.mark.parametrize("chat", ["ollama"], indirect=True)
def test_a_small_context_gets_fewer_tools_and_passages_and_never_overflows(chat, folder, open_workspace):
    write(folder, {f"{n}.md": f"Quince number {n} needs long cooking in syrup. " * 18 for n in range(12)})
    chat.context_tokens = 4096
    searches = (call("search_notes", {"query": f"quince {n}", "top_k": 10}) for n in range(6))
    chat.script(*searches, say("Cook it [1]."))
    _, turn = ask(open_workspace(), "Quince?")

    assert "search_notes" in offered(chat.requests[0]) and len(offered(chat.requests[0])) <= 6
    assert len(turn.rounds[0].tool_calls[0].sources) <= 3 and turn.status == "answered"


def test_the_prompt_and_all_the_tools_cost_at_most_2500_tokens(chat, weather, open_workspace):
    chat.script(say("Yes."), say("Yes."))
    ask(open_workspace(), "Anything?")
    ask(open_workspace(OPEN_METEO_BASE_URL="off"), "Anything?")

    full, without = chat.requests
    assert estimate_tokens(full["messages"][0]["content"] + json.dumps(full["tools"])) <= 2500
    assert set(offered(full)) - set(offered(without)) == {"get_weather"}


def test_a_leaked_call_is_run_and_a_cut_stream_is_retried_in_view(chat, open_workspace):
    leak = '<tool_call>\n{"name": "search_notes", "arguments": {"query": "sencha"}}\n</tool_call>'
    chat.script(say(f"Let me look.\n{leak}"), cut("At 7"), say("<think>Easy.</think>At 70 degrees [1]."))
    _, turn = ask(open_workspace(), "Tea?")

    assert [trace.thought for trace in turn.rounds] == ["Let me look.", "Easy."]
    assert turn.answer == "At 70 degrees [1]." and len(turn.rounds[1].retries) == 1


def test_a_turn_that_the_content_filter_refused_does_not_spoil_the_next(chat, open_workspace):
    chat.script(fail("moderation"), say("Fine."))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "FORBIDDEN")
    assert ask(workspace, "Tea?", conversation)[1].answer == "Fine."
    assert "FORBIDDEN" not in str(chat.requests[-1])


def test_cost_adds_up_by_round_turn_and_conversation(chat, open_workspace):
    chat.script(call("list_notes", {}, reasoning="Hmm."), say("Four."), say("Yes."))
    workspace = open_workspace(LLM_PRICE_INPUT="2", LLM_PRICE_OUTPUT="8", LLM_PRICE_CURRENCY="cny")
    conversation, turn = ask(workspace, "How many?")
    ask(workspace, "Really?", conversation)

    total = workspace.history.spent(conversation)
    assert total.costs[0].amount == pytest.approx(
        (total.usage.prompt_tokens * 2 + total.usage.completion_tokens * 8) / 1e6
    )
    assert turn.spent.costs[0].amount == pytest.approx(sum(r.spent.costs[0].amount for r in turn.rounds))
    assert all(word in total.describe() for word in ("cached", "reasoning", "CNY"))


@pytest.mark.parametrize(("chat", "says"), [("deepseek", "USD"), ("ark", "cost unknown")], indirect=["chat"])
def test_without_a_price_of_ones_own_it_is_the_list_price_or_unknown(chat, open_workspace, says):
    chat.script(say("Yes."))
    assert ask(open_workspace(), "Well?")[1].spent.describe().endswith(says)


def test_several_edits_of_one_note_are_no_repeats(chat, folder, open_workspace):
    write(folder, {"a.md": "teh recieve adress"})
    mends = {"teh": "the", "recieve": "receive", "adress": "address"}
    edits = (call("edit_note", {"filename": "a", "old_text": old, "content": mends[old]}) for old in mends)
    chat.script(*edits, say("Done."))
    assert not any(trace.advice for trace in ask(open_workspace(), "Fix the typos")[1].rounds)


def test_a_crowded_round_cuts_no_count_and_a_call_may_then_be_repeated_alone(chat, folder, open_workspace):
    write(folder, {f"Inbox/Some longer title of a clipped note number {n}.md": "Text." for n in range(180)})
    write(
        folder,
        {"Long.md": "".join(f"Day {n}. {'It was a long summer evening. ' * 15}\n\n" for n in range(40))},
    )
    read, listing = (
        ("read_full_note", {"filename": "Long"}),
        ("list_notes", {"folder": "Inbox", "limit": 200}),
    )
    chat.script(calls(read, listing, *FIRST_THREE, LAST), calls(read), say("Done."))
    first, second, _ = ask(open_workspace(), "Go through my notes")[1].rounds

    crowded, listed, *_ = (own.result for own in first.tool_calls)
    assert "repeat this call alone" in crowded and not second.advice
    count = listed.count("\n- ")
    assert listed.startswith(f"{count} of 180") and listed.endswith(f"set offset to {count}.")
