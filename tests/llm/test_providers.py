import json

import pytest
from pydantic import TypeAdapter

from assistant.llm.messages import Reply, ToolCall, ToolMessage, UserMessage
from assistant.llm.request import request_body
from tests.llm.asking import QUESTION, TOOLS, answered, ask, on_screen
from tests.servers.chat import PROVIDERS, ChatServer, call, calls, say

every_provider = pytest.mark.parametrize("chat", PROVIDERS, indirect=True)
NO_REASONING = ("openai", "anthropic", "gemini")


def reloaded(reply):
    adapter = TypeAdapter(Reply)
    return adapter.validate_json(adapter.dump_json(reply))


@every_provider
def test_parallel_calls_and_their_reasoning_survive_a_reload(chat, connect):
    pairs = [("search_notes", {"query": "绿茶"}), ("search_notes", {"query": "tea"}), ("list_notes", {})]
    chat.script(calls(*pairs, thought="I'll look.", reasoning="The notes may know.\n"), say("Green tea [1]."))
    client = connect({"LLM_TEMPERATURE": "2"})

    pieces, first = ask(client)
    assert [(call.name, json.loads(call.arguments)) for call in first.tool_calls] == pairs
    assert first.reasoning == ("" if chat.provider in NO_REASONING else "The notes may know.\n")
    assert (first.content, first.finish_reason) == ("I'll look.", "tool_calls")
    assert on_screen(pieces)[1] == "I'll look."

    history = [*QUESTION, *answered(reloaded(first))]
    _, last = ask(client, history)
    assert (last.content, last.tool_calls, last.finish_reason) == ("Green tea [1].", (), "stop")
    assert chat.requests[1] == request_body(client.model, "Be brief.", history, TOOLS, True)
    assert last.usage.prompt_tokens > first.usage.prompt_tokens > 0
    assert not last.usage.estimated


@every_provider
def test_a_conversation_continues_after_every_other_provider(chat, connect):
    history = list(QUESTION)
    for provider in ("ark", "openrouter", "gemini", "deepseek", "openai"):
        if provider != chat.provider:
            with ChatServer(provider) as other:
                other.script(call("list_notes", {}, reasoning="private musing"))
                history += answered(ask(connect(other.env), history)[1])
    chat.script(say("Green tea."))
    ask(connect(), history)
    assert "signed-" not in json.dumps(chat.requests[0])
    assert "private musing" not in json.dumps(chat.requests[0])


@every_provider
def test_made_up_empty_and_malformed_messages_are_accepted(chat, connect):
    written = ["", '{"query": "te', "{'query': 'tea',}", "[1]", '{"top_k": NaN}']
    made_up = Reply("", tool_calls=tuple(ToolCall(f"c{n}", "search_notes", a) for n, a in enumerate(written)))
    results = [ToolMessage(call.id, call.name, "") for call in made_up.tool_calls]
    chat.script(say("Fine."))
    history = [*QUESTION, Reply(""), UserMessage("caf\udce9"), *QUESTION, made_up, *results]
    assert ask(connect(), history)[1].content == "Fine."
    assert chat.requests[0]["messages"][-6]["tool_calls"][2]["function"]["arguments"] == '{"query": "tea"}'


@every_provider
def test_a_forced_answer_has_no_calls_and_keeps_the_tools_where_the_choice_is_honoured(chat, connect):
    chat.script(call("list_notes", {}, thought="Green tea."))
    _, reply = ask(connect(), allow_calls=False)
    assert (reply.content, reply.tool_calls, reply.finish_reason) == ("Green tea.", (), "stop")
    sent = (chat.requests[0].get("tools"), chat.requests[0].get("tool_choice"))
    self_hosted = chat.provider in ("ollama", "llamacpp", "vllm", "custom")
    assert sent == ((None, None) if self_hosted else (TOOLS, "none"))


def test_signatures_do_not_go_to_another_model_of_the_same_provider(connect):
    with ChatServer("ark") as chat:
        chat.script(say("Green tea.", "Hm."), say("Yes."))
        _, reply = ask(connect(chat.env))
        ask(connect(chat.env | {"LLM_MODEL": "ep-1"}), [*QUESTION, reply, *QUESTION])
    assert reply.passback
    assert chat.requests[1]["messages"][2] == {"role": "assistant", "content": "Green tea."}


@pytest.mark.parametrize("chat", ["deepseek", "openai", "moonshot", "openrouter"], indirect=True)
def test_cached_tokens_are_read_wherever_the_provider_puts_them(chat, connect):
    chat.script(say("Green tea."), say("Yes."))
    client = connect()
    _, first = ask(client)
    _, second = ask(client, [*QUESTION, first, *QUESTION])
    assert (first.usage.cached_tokens, second.usage.cached_tokens) == (0, first.usage.prompt_tokens)


@pytest.mark.parametrize("chat", ["deepseek", "openai", "gemini"], indirect=True)
def test_reasoning_tokens_count_as_completion_tokens(chat, connect):
    chat.script(say("a" * 40, "b" * 400))
    usage = ask(connect())[1].usage
    assert (usage.completion_tokens, usage.reasoning_tokens) == (110, 100)
