"""Where one provider differs from what the others do."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from assistant.config.settings import load_settings
from assistant.llm.cost import Cost, cost_of
from assistant.llm.failures import ModelError, Moderated, failure
from assistant.llm.presets import preset_for, resolve_model
from assistant.notion.api import Api
from assistant.notion.limits import Pace
from assistant.outbound.door import Door
from tests.folders import ask as ask_in
from tests.llm.asking import QUESTION, answered, ask, retries
from tests.servers.chat import fail, say
from tests.servers.responses import DONE, ResponsesServer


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
    ("status", "message", "advice"),
    [
        (429, "Your prepayment credits are depleted.", "Top it up"),
        (429, "Your project has exceeded its monthly spending cap.", "Top it up"),
        (429, "Your account request reached organization TPD rate limit", "tomorrow"),
        (404, "No endpoints found matching your data policy.", "matching your data policy"),
        (404, "This model is no longer available to new users.", "to new users"),
        (404, "Invalid URL (POST /chat/completions)", "Check LLM_BASE_URL"),
    ],
)
def test_a_failure_that_will_not_pass_is_named_at_once(chat, connect, status, message, advice):
    chat.script(fail(status, message))
    with pytest.raises(ModelError, match=advice):
        ask(connect())


@of("moonshot")
def test_kimis_limit_for_a_minute_is_waited_out(chat, connect):
    body = {"error": {"message": "Reached organization max RPM: 3, please try again after 1 seconds"}}
    assert 60 <= 4 * failure(connect().model, 429, body, "1").wait < 90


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


def test_a_socks_proxy_can_be_used(monkeypatch, connect):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1080")
    Api("ntn_x", None, Pace(), Door(load_settings())).close()
    assert connect({"DEEPSEEK_API_KEY": "sk-d"})._connect()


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

    assert [call.name for call in reply.tool_calls] == ["list_notes"] and reply.usage.reasoning_tokens == 20
    assert (last.content, last.finish_reason) == ("Green tea.", "length")
    assert server.requests[-1]["input"][2]["encrypted_content"] == "sealed"
    assert server.requests[0]["store"] is False
    plain = cost_of(replace(reply, cache_writes=0), datetime.now(UTC), None)
    assert client.cost(reply).amount > plain.amount
