import threading

from playwright.sync_api import expect

from assistant.config.sources import save_settings
from tests.folders import write
from tests.servers.chat import call, say
from tests.workspace.test_models import ListingServer, search_then_answer


def test_two_models_answer_side_by_side_through_a_reload_and_one_is_stopped(chat, serve, visit):
    def respond(body):
        if body["messages"][-1]["role"] != "tool":
            return call("find_text", {"pattern": "prune the"})
        if body["model"] == chat.model:
            return say("In late February [2], says one line [1].")
        return say("Let me think about the apple tree at length.", hold=threading.Event())

    chat.respond_with(respond)
    tab = visit(serve().url + "/compare")
    other = tab.main.get_by_text("deepseek/deepseek-v4-pro")
    other.click()
    tab.page.get_by_label("Question").fill("When do I prune the apple tree?")
    tab.button("Compare").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("Choose 2 to 6 models")
    other.click()
    tab.button("Compare").click()

    quick, slow = (tab.main.get_by_test_id("stColumn").nth(position) for position in range(2))
    expect(slow).to_contain_text("Let me think")
    tab.page.reload()
    expect(slow).to_contain_text("Let me think")
    expect(quick).to_contain_text("Round 1 · Looked for every line with “prune the”: 1 line")
    expect(quick.locator(".fn-spent")).to_contain_text("USD")
    quick.get_by_text("Show the table").click()
    tab.dialog.get_by_role("button", name="apple.md").click()
    expect(tab.dialog.locator("mark").last).to_contain_text("late February")
    tab.page.keyboard.press("Escape")
    tab.button("Stop").click()
    expect(slow).to_contain_text("Stopped before the answer was finished.")
    expect(quick.locator(".fn-prose")).to_have_text("In late February [1], says one line [2].")
    tab.page.goto(tab.url.replace("/compare", "/usage"))
    expect(tab.main.locator(".fn-usage tr", has_text="Comparisons")).to_contain_text("USD")


def test_a_local_model_is_added_with_its_price_and_alone_reads_private_notes(chat, notes, serve, visit):
    write(notes, {"diary.md": "---\nprivate: true\n---\nThe apple key is under the mat."})
    with ListingServer("ollama") as ollama:
        chat.respond_with(search_then_answer), ollama.respond_with(search_then_answer)
        tab = visit(serve().url + "/compare")
        tab.main.get_by_text("deepseek/deepseek-v4-pro").click()
        tab.button("Add a model").click()
        tab.dialog.get_by_role("combobox").click()
        tab.page.get_by_role("option", name="Ollama").click()
        expect(tab.dialog.get_by_role("textbox", name="Address")).to_have_value("http://localhost:11434/v1")
        tab.dialog.get_by_role("textbox", name="Address").fill(ollama.url)
        tab.dialog.get_by_label("API key").fill(ollama.key)
        tab.dialog.get_by_label("Context size").fill("32000")
        tab.button("List its models").click()
        tab.dialog.get_by_text("<b>other</b>").click()
        expect(tab.dialog.get_by_role("textbox", name="Model")).to_have_value("<b>other</b>")
        tab.dialog.get_by_text("This model runs on my machine").click()
        expect(tab.dialog.get_by_role("checkbox")).to_be_checked()
        tab.dialog.get_by_text("llama3.2").click()
        expect(tab.dialog.get_by_role("checkbox")).not_to_be_checked()
        tab.dialog.get_by_text("This model runs on my machine").click()
        tab.dialog.get_by_label("Input price").fill("2")
        tab.button("Save").click()
        expect(tab.dialog.get_by_role("alert")).to_contain_text("both “Input price” and “Output price”")
        tab.dialog.get_by_label("Output price").fill("8")
        tab.dialog.get_by_label("Currency").fill("cny")
        tab.button("Save").click()

        expect(tab.main).to_contain_text("Local, reads private notes · 2 in, 8 out (CNY)")
        tab.page.get_by_label("Question").fill("Where is the apple key?")
        tab.button("Compare").click()
        expect(tab.answers).to_have_text(["Found."] * 2)
        expect(tab.main.locator(".fn-spent").last).to_contain_text("CNY")
        assert "under the mat" in str(ollama.requests) and "under the mat" not in str(chat.requests)


def test_a_model_that_has_lost_its_key_keeps_its_price_in_the_form(serve, visit):
    saved = {"PROVIDER": "openai", "MODEL": "gpt-5", "PRICE_INPUT": "2", "PRICE_OUTPUT": "8"}
    saved["BASE_URL"] = "https://api.openai.com/v1"
    save_settings({f"COMPARE_1_{name}": value for name, value in saved.items()})
    tab = visit(serve().url + "/compare")
    tab.button("Edit").click()
    expect(tab.dialog.get_by_label("Output price")).to_have_value("8")
