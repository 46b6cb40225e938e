import re
import sys
import threading

import pytest
from playwright.sync_api import expect

from assistant.config.settings import load_settings
from assistant.config.sources import config_file, save_settings
from tests.folders import eventually
from tests.servers.chat import ChatServer, call, say
from tests.servers.hub import HubServer
from tests.servers.notion import TOKEN, NotionServer
from tests.tiny_model import save_tiny_model
from tests.ui.browsing import PATIENCE_SECONDS, STREAMLIT

EVERYWHERE = (*STREAMLIT[:-1], "--server.address=0.0.0.0", "--")


def fill(tab, label, text):
    field = tab.main.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def test_a_new_user_goes_from_the_samples_to_a_cited_answer_from_their_own_folder(
    tmp_path, notes, serve, visit
):
    class SlowHub(HubServer):
        def handle(self, http, body):
            if http.path.endswith("model.safetensors"):
                gate.wait(PATIENCE_SECONDS)
            super().handle(http, body)

    gate = threading.Event()
    (notes / "Rhubarb.md").write_text("It needs a sunny corner of the plot. Water it on every dry evening.")
    with SlowHub("some/model", save_tiny_model(tmp_path / "model")) as hub:
        env = {"HF_ENDPOINT": hub.origin, "HF_HUB_CACHE": str(tmp_path / "hub"), "EMBEDDING_MODEL": hub.name}
        server = serve(STREAMLIT, **env)
        tab = visit(server.url)
        expect(tab.main).to_contain_text("These are sample notes")
        expect(tab.main).to_contain_text("Downloading the search model")
        expect(tab.page.locator(".st-key-suggestions button")).to_have_count(4)
        tab.button("Use your own notes").click()
        tab.open_folder(notes / "nowhere")
        expect(tab.dialog.get_by_role("alert")).to_contain_text("There is no folder at")
        tab.open_folder(notes)
        expect(tab.button("Tell me about “Rhubarb”")).to_be_visible()
        expect(tab.button("Use your own notes")).to_have_count(0)
        tab.button("Tell me about “Rhubarb”").click()
        expect(tab.answers).to_contain_text("sunny corner")
        expect(tab.sources.first).to_contain_text("Rhubarb.md")
        gate.set()
        expect(tab.sidebar).not_to_contain_text("Downloading")
        server.stop()

    expect(visit(serve(STREAMLIT).url).main).to_contain_text("Ask about anything in “garden”")


def test_another_folder_is_offered_only_while_this_one_is_empty(tmp_path, serve, visit):
    (empty := tmp_path / "empty").mkdir()
    tab = visit(serve((*STREAMLIT, "--notes", str(empty))).url)
    expect(tab.main).to_contain_text("This folder has no notes yet")
    expect(tab.button("Use your own notes")).to_be_visible()
    (empty / "Rhubarb.md").write_text("It needs a sunny corner of the plot.")
    expect(tab.button("Use your own notes")).to_have_count(0)


def test_the_form_tests_and_saves_a_model_without_harming_a_turn_or_showing_a_key(
    tavily, notes, serve, visit, monkeypatch
):
    monkeypatch.delenv("FOOTNOTE_LANG")
    gate, received = threading.Event(), []
    with ChatServer("custom") as chat, ChatServer("custom") as other:
        chat.script(call("calculate", {"expression": "2+2"}), say("Prune it in February.", hold=gate))
        tab = visit(serve(LANG="en_GB.UTF-8", LC_ALL="").url)
        tab.page.on(
            "websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame))
        )
        tab.page.reload()
        tab.go_to("Set up a model")
        expect(tab.main).to_contain_text("TAVILY_API_KEY is set in the environment")
        tab.pick("Provider", "Another OpenAI-compatible server")
        fill(tab, "Address", chat.url)
        tab.button("Save").click()
        expect(tab.main).to_contain_text("Set “Model name”")
        fill(tab, "Model name", chat.model)
        fill(tab, "API key", chat.key)
        tab.button("Test").click()
        expect(tab.main).to_contain_text("The model calls tools.")
        assert not config_file().exists()
        tab.button("Save").click()
        expect(tab.sidebar).to_contain_text("local-model")
        expect(tab.main.get_by_label("API key", exact=True)).to_have_value("")

        asking = visit(tab.url)
        asking.send("When do I prune?")
        expect(asking.answers).to_contain_text("Prune")
        fill(tab, "Address", other.url)
        expect(tab.main).to_contain_text("The saved key is not sent")
        tab.button("Test").click()
        expect(tab.main.get_by_test_id("stAlertContentError")).to_be_visible()
        tab.pick("Language", "中文")
        tab.button("Save").click()
        expect(tab.main).to_contain_text("已保存到")
        gate.set()
        expect(asking.answers).to_have_text("Prune it in February.")
        expect(asking.page.locator(".fn-closing")).to_be_visible()

    assert other.headers and chat.key not in str(other.headers) + config_file().read_text(encoding="utf-8")
    assert received and chat.key not in str(received)


@pytest.mark.parametrize("keys", [["Tab"], ["Tab", "Tab"], []], ids=["tab", "two tabs", "no key"])
def test_every_field_is_saved_as_typed_however_it_is_left(notes, visit, keys):
    with ChatServer("custom") as chat, NotionServer() as notion:
        save_settings({"LLM_PROVIDER": "custom", "LLM_BASE_URL": f"{chat.origin}/old", "LLM_MODEL": "old"})
        save_settings({"NOTION_BASE_URL": notion.origin})
        typed = {
            "Model name": chat.model,
            "Address": chat.url,
            "Context size (tokens)": "8000",
            "API key": chat.key,
            "Tavily key": "tvly-0123456789",
            "Notion token": TOKEN,
        }
        tab = visit()
        tab.go_to("Settings")
        for label, text in typed.items():
            tab.main.get_by_label(label, exact=True).select_text()
            tab.page.keyboard.type(text)
            for key in keys:
                tab.page.keyboard.press(key)
        tab.button("Save").click()
        expect(tab.main).to_contain_text("Saved to")

    saved = load_settings(notes)
    model = [saved.llm.model, saved.llm.base_url, str(saved.llm.context_tokens)]
    secrets = [saved.llm.api_key, saved.tavily_key, saved.notion_token]
    assert [*model, *secrets] == list(typed.values())


def test_a_model_that_cannot_be_used_is_mended_on_the_page_that_reports_it(visit):
    save_settings({"LLM_PROVIDER": "openai"})
    tab = visit()
    expect(tab.main).to_contain_text("The provider openai needs a key")
    tab.pick("Provider", "None: quote my notes")
    expect(tab.main.get_by_label("API key", exact=True)).to_have_count(0)
    tab.button("Save").click()
    expect(tab.main).to_contain_text("No chat model is set up")


def test_notion_is_synced_and_gets_the_record_that_was_shown(notes, serve, visit):
    with NotionServer() as notion:
        notion.add("Reading list", "Middlemarch comes next.")
        tab = visit(serve(NOTION_BASE_URL=notion.origin).url)
        tab.ask("When do I prune the apple tree?")
        tab.go_to("Settings")
        fill(tab, "Notion token", TOKEN)
        tab.button("Save").click()
        tab.button("Sync now").click()
        expect(tab.main).to_contain_text("1 new")
        assert "Middlemarch" in next((notes / "Notion").glob("*.md")).read_text(encoding="utf-8")

        tab.button("Send a conversation").click()
        expect(tab.dialog).to_contain_text("a subpage of “Reading list”")
        shown = tab.dialog.locator(".fn-verbatim").text_content()
        assert "late February" in shown and not notion.created
        tab.button("Write to Notion").click()
        expect(tab.dialog).to_contain_text("Written to Notion.")
        assert list(notion.content.values())[-1] == shown


@pytest.mark.parametrize(
    "command",
    [
        EVERYWHERE,
        (sys.executable, "-c", "from assistant.cli.main import main; main()", "ui", "--host", "0.0.0.0"),
    ],
)
def test_the_page_refuses_to_listen_beyond_loopback_with_no_token(serve, command):
    server = serve(command)
    assert server.process.wait(PATIENCE_SECONDS) == 2
    assert "FOOTNOTE_TOKEN" in server.output


def test_with_a_token_nothing_opens_until_it_is_given(tmp_path, notes, serve, visit):
    server = serve((*EVERYWHERE, "--notes", str(notes)), FOOTNOTE_TOKEN="open-sesame-0123")
    # A name that the page accepts only beyond loopback, and that a browser resolves to this machine.
    tab = visit(server.url.replace("127.0.0.1", "notes.localhost") + "/research?run=abc")
    fill(tab, "Access token", "芝麻开门")
    expect(tab.main).to_contain_text("That is not the token")
    expect(tab.sidebar).to_have_count(0)
    assert not list(tmp_path.glob("data/*/state.db"))

    fill(tab, "Access token", "open-sesame-0123")
    expect(tab.main).to_contain_text("That research run is not in this folder")
    expect(tab.page).not_to_have_url(re.compile("sesame"))

    tab.page.goto(tab.url)
    expect(tab.main).to_contain_text("That research run is not in this folder")
    kept = tab.page.evaluate("localStorage.getItem('footnote-pass')")
    assert "sesame" not in kept

    tab.go_to("Settings")
    tab.button("Sign out of this browser").click()
    expect(tab.button("Unlock")).to_be_visible()
    eventually(lambda: tab.page.evaluate("localStorage.getItem('footnote-pass')") == "")
    # A pass that has been given a later end no longer fits the token.
    tab.page.evaluate("pass => localStorage.setItem('footnote-pass', pass)", f"9{kept}")
    tab.page.reload()
    expect(tab.button("Unlock")).to_be_visible()
    expect(tab.sidebar).to_have_count(0)
