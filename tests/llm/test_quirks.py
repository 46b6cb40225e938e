"""Where one provider differs from what the others do."""

import os
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pytest

from assistant.config.settings import load_settings
from assistant.llm.cost import Cost, cost_of
from assistant.llm.failures import ModelError, Moderated
from assistant.llm.presets import preset_for, resolve_model
from assistant.notion.api import Api
from assistant.notion.limits import Pace
from assistant.outbound.door import Door, host_of
from tests.folders import ask as ask_in
from tests.llm.asking import QUESTION, answered, ask, retries
from tests.servers.chat import call, fail, say
from tests.servers.notion import TOKEN, NotionServer
from tests.servers.responses import DONE, ResponsesServer
from tests.servers.socks import socks_proxy


def of(provider):
    return pytest.mark.parametrize("chat", [provider], indirect=True)


@of("gemini")
def test_gemini_names_the_cause_of_a_filter_and_a_bad_call_is_tried_again(chat, connect):
    chat.script(say("", finish="function_call_filter: MALFORMED_FUNCTION_CALL"), say("Green."))
    assert ask(connect())[1].content == "Green."
    chat.script(say("It was the best of", finish="content_filter: RECITATION"))
    with pytest.raises(Moderated, match="RECITATION"):
        ask(connect())


@pytest.mark.parametrize(
    ("chat", "status", "message", "advice"),
    [
        ("gemini", 429, "Your prepayment credits are depleted.", "Top it up"),
        ("gemini", 429, "Your project has exceeded its monthly spending cap.", "Top it up"),
        ("moonshot", 429, "Your account request reached organization TPD rate limit", "tomorrow"),
        ("openrouter", 404, "No endpoints found matching your data policy.", "matching your data policy"),
        ("gemini", 404, "This model is no longer available to new users.", "to new users"),
        ("openai", 404, "Invalid URL (POST /chat/completions)", "Check LLM_BASE_URL"),
    ],
    indirect=["chat"],
)
def test_a_failure_that_will_not_pass_is_named_at_once(chat, connect, status, message, advice):
    chat.script(fail(status, message))
    with pytest.raises(ModelError, match=advice):
        ask(connect())


@of("moonshot")
@pytest.mark.parametrize("limit", ["RPM: 3", "concurrency: 1"])
def test_kimis_limit_for_a_minute_is_waited_out(chat, connect, limit):
    chat.script(fail(429, f"Reached organization max {limit}, please try again after 1 seconds", 1))
    assert 60 <= 4 * next(connect().stream("", QUESTION)).wait < 90


@of("openrouter")
def test_a_small_balance_at_openrouter_is_used_and_its_own_charge_counts(chat, connect):
    chat.script(say("Green."), say("Green."))
    client = connect()
    assert not retries(ask(client)[0])
    chat.affordable = 3000
    assert client.cost(ask(client)[1]) == Cost(0.0125, "USD")
    chat.affordable = 40
    with pytest.raises(ModelError, match="Top it up"):
        ask(client)


def test_ollama_is_known_by_its_port():
    settings = {"LLM_BASE_URL": "http://box:11434/v1", "LLM_MODEL": "qwen3", "DEEPSEEK_API_KEY": "sk-d"}
    model = resolve_model(load_settings(overrides=settings).llm)
    assert (model.provider, model.context_tokens, model.api_key) == ("ollama", 4096, "")


@of("ollama")
@pytest.mark.parametrize(("setting", "size"), [("", 32_768), ("5000", 5000)])
def test_ollamas_real_context_is_used_unless_one_is_set(chat, open_workspace, setting, size):
    chat.context_tokens = 32_768
    chat.script(say("Green."), say("Green."))
    workspace = open_workspace(LLM_CONTEXT_TOKENS=setting)
    for _ in range(2):
        ask_in(workspace, "Which tea?")
    assert size // 4 <= chat.requests[1]["max_tokens"] <= size


@pytest.mark.parametrize(
    ("provider", "model", "context", "has_temperature"),
    [
        ("openai", "gpt-5.6", 922_000, True),
        ("openai", "gpt-5.2", 272_000, False),
        ("openai", "o4-mini", 128_000, False),
        ("anthropic", "claude-sonnet-5-6", 1_000_000, False),
        ("anthropic", "claude-opus-4-6", 1_000_000, True),
        ("anthropic", "claude-haiku-4-5", 200_000, True),
        ("gemini", "gemini-3.8-flash", 1_000_000, False),
        ("ollama", "gpt-oss:120b-cloud", 128_000, True),
    ],
)
def test_each_family_has_its_own_limits(provider, model, context, has_temperature):
    preset = preset_for(provider, model)
    assert (preset.context_tokens, preset.accepts_temperature) == (context, has_temperature)


@pytest.mark.parametrize(
    ("chat", "model"),
    [
        ("openai", "gpt-5.6"),
        ("openai", "o4-mini"),
        ("gemini", "gemini-4-argon"),
        ("anthropic", "claude-sonnet-5-6"),
    ],
    indirect=["chat"],
)
def test_other_models_of_a_provider_take_tools_though_a_temperature_is_set(chat, connect, model):
    chat.script(call("list_notes", {}))
    assert ask(connect({"LLM_MODEL": model, "LLM_TEMPERATURE": "0.5"}))[1].tool_calls


@pytest.fixture
def use_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return partial(monkeypatch.setenv, "ALL_PROXY")


def test_a_model_is_reached_through_a_socks_proxy_unless_it_is_on_this_machine(chat, connect, use_proxy):
    # This is loopback too, in a spelling that Footnote takes for another machine's name.
    elsewhere = chat.url.replace("127.0.0.1", "127.1")
    chat.script(say("Near."), say("Far."))
    with socks_proxy(chat) as (proxy, asked):
        use_proxy(proxy)
        assert ask(connect())[1].content == "Near." and not asked
        assert ask(connect({"LLM_BASE_URL": elsewhere}))[1].content == "Far."
    assert asked == [host_of(elsewhere)]


def test_notion_is_reached_through_a_socks_proxy(use_proxy):
    with NotionServer() as notion, socks_proxy(notion) as (proxy, asked):
        use_proxy(proxy)
        page = notion.add("Tea")
        with closing(Api(TOKEN, notion.origin, Pace(), Door(load_settings()))) as api:
            assert api.page(page)["object"] == "page"
    assert asked == [host_of(notion.origin)]


def test_openais_newest_models_call_tools_and_get_their_reasoning_back(connect):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    made = {
        "type": "function_call",
        "id": "fc_1",
        "call_id": "call_1",
        "name": "list_notes",
        "arguments": "{}",
    }
    first = [
        {"type": "response.output_item.done", "output_index": n, "item": i}
        for n, i in enumerate([thought, made])
    ]
    broken = [{"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Oops"}}}]
    text = [{"type": "response.output_text.delta", "delta": word} for word in ("Green ", "tea.")]
    cut = {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}
    with ResponsesServer([*first, DONE], broken, text, [*text, cut]) as server:
        reply = ask(client := connect(server.env))[1]
        last = ask(client, [*QUESTION, *answered(reply)])[1]

    assert [made.name for made in reply.tool_calls] == ["list_notes"] and reply.usage.reasoning_tokens == 20
    assert (last.content, last.finish_reason) == ("Green tea.", "length")
    assert server.requests[-1]["input"][2]["encrypted_content"] == "sealed"
    assert server.requests[0]["store"] is False
    plain = cost_of(replace(reply, cache_writes=0), datetime.now(UTC), None)
    assert client.cost(reply).amount > plain.amount
