from pathlib import Path

import pytest

from assistant.config.settings import load_settings
from assistant.config.sources import save_settings
from assistant.errors import SettingsError
from assistant.llm.presets import resolve_model
from assistant.ui import folders
from assistant.workspace.setup import read_setup
from assistant.workspace.suggestions import suggest
from tests.folders import ask, eventually, write
from tests.servers.hub import EmbeddingServer

SAMPLES = Path(__file__).parents[2] / "notes"
PROSE = "It needs a sunny corner of the plot. Water it on every dry evening."


def test_each_question_suggested_for_the_samples_gets_a_cited_answer(open_workspace):
    workspace = open_workspace(SAMPLES)
    workspace.index.catch_up()
    questions = suggest(workspace.parts)

    assert len(questions) == 4
    for question in questions:
        _, turn = ask(workspace, question)
        assert turn.answer.startswith(("From your notes:", "Open tasks that are overdue")) and turn.citations


def test_suggestions_are_in_the_interfaces_language_and_skip_private_notes_and_templates(
    tmp_path, open_workspace
):
    notes = {
        "Rhubarb.md": PROSE,
        "绿茶.md": "龙井要用八十度的水冲泡。冲泡的时候不要盖上杯盖。",
        "Salary.md": "---\nprivate: true\n---\nIt rose by a tenth in the spring. It is paid on Fridays.",
        "diary/Worries.md": "The roof may not last the winter. The builder has not called.",
        "Templates/Meeting.md": "Write down who was there. Then list what was decided.",
        "Stub.md": "Later.",
    }
    workspace = open_workspace(write(tmp_path / "own", notes), PRIVATE_FOLDERS="diary")
    workspace.index.catch_up()

    assert suggest(workspace.parts) == ["Tell me about “Rhubarb”"]


@pytest.mark.parametrize(
    "saved",
    [
        {"LLM_PROVIDER": "deepseek", "DEEPSEEK_API_KEY": "sk-saved"},
        {"LLM_PROVIDER": "deepseek", "LLM_API_KEY": "sk-saved"},
    ],
)
def test_a_saved_key_follows_neither_a_new_address_nor_a_new_provider(folder, saved):
    save_settings(saved)
    setup = read_setup(load_settings(folder))

    def key_at(provider, address):
        wanted = setup.endpoint(provider, address, setup.saved_key(provider, address)) | {"LLM_MODEL": "m"}
        return resolve_model(setup.preview(wanted).llm).api_key

    assert key_at("deepseek", "") == "sk-saved"
    assert key_at("deepseek", "http://127.0.0.1:9/v1") == key_at("ollama", "") == ""
    with pytest.raises(SettingsError, match="needs a key"):
        key_at("openai", "")


@pytest.mark.parametrize("removes_keys", [False, True])
def test_choosing_no_model_keeps_the_providers_keys_unless_they_are_to_go(folder, removes_keys):
    keys = {"DEEPSEEK_API_KEY": "sk-one", "OPENAI_API_KEY": "sk-two"}
    save_settings(keys | {"LLM_MODEL": "deepseek-flash"})
    setup = read_setup(load_settings(folder))
    setup.save(setup.no_model(removes_keys), [])
    after = read_setup(load_settings(folder))
    assert after.provider is None and after.settings.llm.keys == ({} if removes_keys else keys)
    assert after.saved_key("openai", "") == ("" if removes_keys else "sk-two")


def test_a_setting_from_elsewhere_is_named_and_not_saved(folder, monkeypatch):
    Path(".env").write_text("LLM_MODEL=mine\nLLM_PROVIDER=ollama")
    monkeypatch.setenv("LLM_API_KEY", "sk-outside")
    setup = read_setup(load_settings(folder))

    assert (setup.overridden["LLM_MODEL"], setup.overridden["LLM_API_KEY"]) == ("dotenv", "environment")
    assert setup.tied_by == "LLM_API_KEY"
    assert setup.changes({"LLM_MODEL": "other", "NOTION_TOKEN": "a"}) == {"NOTION_TOKEN": "a"}


def test_a_form_drawn_before_the_model_changed_saves_nothing_for_the_new_one(folder):
    save_settings({"LLM_BASE_URL": "http://localhost:8000/v1", "LLM_MODEL": "m"})
    setup = read_setup(load_settings(folder))
    save_settings({"LLM_BASE_URL": "http://models.example/v1"})

    assert setup.preview({"TAVILY_API_KEY": "tvly-1"}).llm.base_url == "http://models.example/v1"
    with pytest.raises(SettingsError, match="changed elsewhere"):
        setup.preview({"LLM_LOCAL": "true"})


def test_a_folder_made_private_stops_going_to_the_embedding_service(folder):
    with EmbeddingServer() as service:
        try:
            folders.workspace_for(load_settings(folder, service.env))
            eventually(lambda: "sencha" in str(service.texts))
            workspace = folders.workspace_for(
                load_settings(folder, service.env | {"PRIVATE_FOLDERS": "health"})
            )
            write(folder, {"health/Scan.md": "A secret result.", "Open.md": "A public remark."})
            workspace.index.update()
        finally:
            folders.close_all()

    assert "public remark" in str(service.texts) and "secret" not in str(service.texts)
