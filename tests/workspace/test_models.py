import pytest

from assistant import FootnoteError, SettingsError
from assistant.config.sources import save_settings
from tests.folders import ask, write
from tests.servers.chat import ChatServer, call, say

LLAMA = {"PROVIDER": "ollama", "MODEL": "llama3.2", "BASE_URL": "http://127.0.0.1:1/v1", "LOCAL": "true"}


class ListingServer(ChatServer):
    def handle(self, http, body):
        if http.path != "/v1/models":
            return super().handle(http, body)
        if http.headers["Authorization"] != f"Bearer {self.key}":
            return http.send(401, {"error": {"message": "No."}})
        return http.send(200, {"object": "list", "data": [{"id": self.model}, {"id": "<b>other</b>"}]})


def search_then_answer(body):
    searched = body["messages"][-1]["role"] == "tool"
    return say("Found.") if searched else call("search_notes", {"query": "apple key"})


def choices(workspace):
    return {choice.name: choice for choice in workspace.models.choices()}


def test_the_list_has_the_configured_model_then_added_ones_then_those_with_a_key(chat, open_workspace):
    open_workspace().models.save(LLAMA)
    open_workspace().models.save(LLAMA | {"BASE_URL": "http://127.0.0.1:2/v1", "LOCAL": ""})
    listed = choices(open_workspace(OPENAI_API_KEY="sk-other", LLM_LOCAL="true"))
    assert [(name, choice.model.local) for name, choice in listed.items()] == [
        ("deepseek/deepseek-flash", True),
        ("ollama/llama3.2", True),
        ("ollama/llama3.2@127.0.0.1:2/v1", False),
        ("deepseek/deepseek-v4-pro", False),
        ("openai/gpt-6-luna", False),
        ("openai/gpt-6-sol", False),
    ]
    open_workspace().models.remove(listed["ollama/llama3.2"])
    assert not open_workspace().models.named("ollama/llama3.2").local
    with pytest.raises(SettingsError, match="another window"):
        open_workspace().models.save(LLAMA, listed["ollama/llama3.2"])


def test_local_and_a_key_stay_with_their_model_and_address(chat, open_workspace, monkeypatch, tmp_path):
    open_workspace().models.save(LLAMA)
    assert not open_workspace().models.named("ollama/llama3.2").api_key
    open_workspace().models.save(
        LLAMA | {"API_KEY": "sk-own-0123456789"}, choices(open_workspace())["ollama/llama3.2"]
    )
    open_workspace().models.save(LLAMA, choices(open_workspace())["ollama/llama3.2"])

    write(tmp_path, {".env": "COMPARE_1_BASE_URL=http://127.0.0.1:2/v1"})
    monkeypatch.setenv("COMPARE_1_MODEL", "other")
    workspace = open_workspace()
    model = workspace.models.named("ollama/llama3.2")
    assert (model.base_url, model.local, model.api_key) == (LLAMA["BASE_URL"], True, "sk-own-0123456789")
    assert workspace.settings.without_keys(model.api_key) == "***"
    assert not workspace.models.named("ollama/other").local

    workspace.models.save(LLAMA | {"BASE_URL": "http://127.0.0.1:2/v1"}, choices(workspace)[model.label])
    assert not open_workspace().models.named(model.label).api_key


def test_an_added_model_keeps_its_price_in_chats_where_only_the_settings_make_it_local(chat, open_workspace):
    own = {"PROVIDER": "deepseek", "MODEL": chat.model, "BASE_URL": chat.url, "LOCAL": "true"}
    own |= {"PRICE_INPUT": "1", "PRICE_OUTPUT": "2", "PRICE_CURRENCY": "eur"}
    with pytest.raises(SettingsError, match="model of your chats"):
        open_workspace().models.save(own)
    open_workspace(LLM_MODEL="deepseek-v4-pro").models.save(own)
    assert open_workspace(LLM_PRICE_INPUT="3", LLM_PRICE_OUTPUT="4").model.price.input == 3
    chat.script(say("Yes."))
    workspace = open_workspace()
    assert ask(workspace, "Tea?")[1].spent.costs[0].currency == "EUR"
    assert not workspace.model.local and not workspace.models.named("deepseek").local
    assert open_workspace(LLM_MODEL="deepseek-v4-pro").model.price is None


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"MODEL": " "}, "model's name"),
        ({"MODEL": "qwen3:cloud"}, "can't count as local"),
        ({"PROVIDER": "openai", "BASE_URL": "", "API_KEY": "sk-x"}, "can't count as local"),
        ({"PROVIDER": "openai", "BASE_URL": "", "LOCAL": ""}, "needs a key"),
        ({"PROVIDER": "custom", "BASE_URL": ""}, "needs an address"),
        ({"BASE_URL": "localhost"}, "“Address” is not a web address"),
        ({"BASE_URL": "http://999.1.1.1"}, "“Address” is not a web address"),
        ({"MODEL": "m", "PRICE_INPUT": "cheap"}, "“Input price” is “cheap”"),
        ({}, "in the list already"),
    ],
)
def test_a_model_that_cannot_be_added_is_refused_in_the_forms_words(open_workspace, fields, error):
    open_workspace().models.save(LLAMA)
    with pytest.raises(SettingsError, match=error):
        open_workspace().models.save(LLAMA | fields)
    assert list(choices(open_workspace())) == ["ollama/llama3.2"]


def test_an_added_model_whose_key_is_gone_stays_listed_and_says_so(open_workspace):
    open_workspace(OPENAI_API_KEY="sk-x").models.save({"PROVIDER": "openai", "MODEL": "m"})
    assert "needs a key" in choices(open_workspace())["openai/m"].problem
    save_settings({"COMPARE_1_BASE_URL": ""})
    with pytest.raises(SettingsError, match="COMPARE_1_BASE_URL"):
        open_workspace()


def test_a_server_lists_its_models_or_the_reason_is_given(chat, open_workspace):
    offered = open_workspace().models.offered
    with ListingServer("ollama") as server:
        fields = {"PROVIDER": "ollama", "BASE_URL": server.url}
        assert offered(fields | {"API_KEY": server.key}) == ["<b>other</b>", "llama3.2"]
        with pytest.raises(FootnoteError, match="refused the key"):
            offered(fields)
    with pytest.raises(FootnoteError, match="gave no list"):
        offered({"PROVIDER": "custom", "BASE_URL": chat.url})
