import pytest

from assistant.config.settings import load_settings
from assistant.errors import SettingsError
from assistant.llm.presets import preset_for, providers, resolve_model
from assistant.llm.request import request_body
from tests.llm.asking import QUESTION, TOOLS


def resolve(**settings):
    return resolve_model(load_settings(overrides=settings).llm)


def test_no_key_and_no_address_means_no_model():
    assert resolve(TAVILY_API_KEY="tvly-1", LLM_MODEL="any") is None


@pytest.mark.parametrize("provider", [name for name in providers() if preset_for(name).key_variable])
def test_a_key_alone_chooses_its_provider(provider):
    model = resolve(**{f"{provider.upper()}_API_KEY": "sk-secret"})
    assert (model.provider, model.api_key) == (provider, "sk-secret")
    assert model.context_tokens > 900_000
    assert "sk-secret" not in repr(model)


def test_several_keys_choose_in_the_documented_order():
    keys = {"OPENAI_API_KEY": "sk-o", "DEEPSEEK_API_KEY": "sk-d"}
    model = resolve(**keys)
    assert (model.label, model.host, model.api_key) == ("deepseek/deepseek-flash", "api.deepseek.com", "sk-d")
    assert resolve(**keys, LLM_PROVIDER="OpenAI").api_key == "sk-o"
    assert resolve(**keys, LLM_BASE_URL="https://api.openai.com/v1").api_key == "sk-o"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "sk-q"),
        ("https://space.cn-beijing.maas.aliyuncs.com/compatible-mode/v1", "sk-q"),
        ("http://dashscope.aliyuncs.com/compatible-mode/v1", ""),
        ("https://dashscope.aliyuncs.com.example.org/v1", ""),
        ("https://dashscope.aliyuncs.com@example.org/v1", ""),
        ("https://api.deepseek.com", ""),
    ],
)
def test_a_providers_key_is_only_for_its_own_addresses(url, key):
    assert resolve(LLM_PROVIDER="dashscope", DASHSCOPE_API_KEY="sk-q", LLM_BASE_URL=url).api_key == key


def test_an_address_alone_means_a_custom_server():
    model = resolve(LLM_BASE_URL="http://localhost:8000/v1/chat/completions", LLM_MODEL="mine")
    assert (model.label, model.base_url, model.api_key) == ("custom/mine", "http://localhost:8000/v1", "")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"LLM_PROVIDER": "deepsek"}, "deepsek.*deepseek, ark"),
        ({"LLM_PROVIDER": "ark", "OPENAI_API_KEY": "sk-o"}, "ARK_API_KEY"),
        ({"LLM_PROVIDER": "ollama"}, "LLM_MODEL"),
        ({"LLM_PROVIDER": "custom"}, "LLM_BASE_URL"),
        ({"LLM_API_KEY": "sk-1"}, "LLM_PROVIDER"),
        ({"DEEPSEEK_API_KEY": "sk-密钥"}, "DEEPSEEK_API_KEY"),
        ({"LLM_BASE_URL": "http://example..org/v1", "LLM_MODEL": "m"}, "LLM_BASE_URL"),
        ({"LLM_BASE_URL": "http://127.0.0.1000/v1", "LLM_MODEL": "m"}, "LLM_BASE_URL"),
        ({"LLM_BASE_URL": "http://local host/v1", "LLM_MODEL": "m"}, "LLM_BASE_URL"),
    ],
)
def test_wrong_settings_name_the_variable(settings, message):
    with pytest.raises(SettingsError, match=message):
        resolve(**settings)


@pytest.mark.parametrize(("context", "room"), [("2048", 512), ("", 1024), ("1000000", 16_384)])
def test_the_room_for_a_reply_follows_the_context(context, room):
    assert resolve(LLM_PROVIDER="ollama", LLM_MODEL="m", LLM_CONTEXT_TOKENS=context).reply_tokens == room


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("deepseek", "", {"temperature": 2}),
        ("ark", "", {"temperature": 2, "max_completion_tokens": 32_768}),
        ("dashscope", "", {"temperature": 1.99}),
        ("openai", "gpt-5.6-terra", {"temperature": 2, "reasoning_effort": "none"}),
        ("openai", "gpt-6.3-astra", {}),
        ("moonshot", "", {"max_completion_tokens": 32_768}),
        ("anthropic", "", {"max_tokens": 16_384}),
        ("anthropic", "claude-sonnet-4-5", {"max_tokens": 16_384, "temperature": 1}),
    ],
)
def test_each_model_gets_only_the_parameters_it_accepts(provider, model, expected):
    resolved = resolve(LLM_PROVIDER=provider, LLM_MODEL=model, LLM_API_KEY="k", LLM_TEMPERATURE="2")
    body = request_body(resolved, "", QUESTION, TOOLS, True)
    common = {"model", "messages", "tools", "stream", "stream_options"}
    assert {name: body[name] for name in body.keys() - common} == expected
