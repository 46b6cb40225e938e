import pytest

from assistant import SettingsError
from assistant.config.settings import ModelSettings
from assistant.workspace.models import model_named
from tests.servers.chat import call, fail, say


def statuses(done):
    return {check["part"]: check["status"] for check in done.json["checks"]}


def test_doctor_passes_a_working_set_up_and_sends_no_note(chat, tavily, tiny_model, footnote):
    chat.script(call("calculate", {"expression": "17*23"}))
    done = footnote("doctor", "--json")
    assert statuses(done) == dict.fromkeys(["folder", "index", "model", "tools", "web"], "ok")
    assert done.returncode == 0 and "apple" not in str(chat.requests).lower()


def test_doctor_names_each_fix(chat, tavily, footnote):
    done = footnote("doctor", "--notes", "nowhere", LLM_API_KEY="sk-wrong", TAVILY_API_KEY="tvly-wrong")
    assert done.returncode == 1 and done.stdout.count("✗") == 3
    assert all(name in done.stdout for name in ("NOTES_DIR", "LLM_API_KEY", "TAVILY_API_KEY"))


@pytest.mark.parametrize("chat", ["ollama"], indirect=True)
def test_doctor_warns_of_a_small_context_and_no_tools(chat, footnote):
    chat.tools = False
    chat.script(say("OK"))
    done = footnote("doctor")
    assert (
        done.returncode == 0 and "OLLAMA_CONTEXT_LENGTH" in done.stdout and "can't call tools" in done.stdout
    )


def test_compare_shows_each_model_and_saves_nothing(chat, footnote):
    def respond(body):
        if body["model"] == "deepseek-v4-pro":
            return fail("balance")
        searched = body["messages"][-1]["role"] == "tool"
        return (
            say("At 70 degrees [1].") if searched else call("search_notes", {"query": "sencha"}, "Looking.")
        )

    chat.respond_with(respond)
    arguments = ("compare", "Tea?", "-m", "deepseek", "-m", "deepseek-v4-pro")
    good, bad = footnote(*arguments, "--json").json["results"]

    assert (good["model"], good["citations"][0]["verified"]) == ("deepseek/deepseek-flash", True)
    assert good["cost"]["amount"] > 0 and bad["status"] == "failed"
    table = footnote(*arguments, COLUMNS="160").stdout
    assert "💭 Looking." in table and "Tea.md:1-3" in table and footnote("history").stdout == ""


def test_a_compared_provider_gets_only_its_own_key_and_address():
    own = ModelSettings(
        "custom", "m", "http://127.0.0.1:1/v1", "mine", local=True, keys={"ARK_API_KEY": "ark"}
    )
    other = model_named(own, "ark/ep-1")
    assert (other.api_key, other.local, other.name) == ("ark", False, "ep-1") and "volces" in other.host
    with pytest.raises(SettingsError, match="OPENAI_API_KEY"):
        model_named(own, "openai")
