import threading

from playwright.sync_api import expect

from tests.servers.chat import call, say


def test_two_models_answer_side_by_side_through_a_reload_and_one_is_stopped(chat, visit):
    def respond(body):
        if body["messages"][-1]["role"] != "tool":
            return call("search_notes", {"query": "prune apple"})
        if body["model"] == chat.model:
            return say("In late February [1].")
        return say("Let me think about the apple tree at length.", hold=threading.Event())

    chat.respond_with(respond)
    tab = visit()
    tab.go_to("Compare")
    tab.page.get_by_label("Question").fill("When do I prune the apple tree?")
    tab.button("Compare").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("Name 2 to 6 models")
    tab.main.get_by_role("combobox").fill("deepseek/deepseek-v4-pro")
    tab.page.get_by_role("option", name="deepseek-v4-pro").click()
    tab.page.keyboard.press("Escape")
    tab.button("Compare").click()

    quick, slow = (tab.main.get_by_test_id("stColumn").nth(position) for position in range(2))
    expect(slow).to_contain_text("Let me think")
    tab.page.reload()
    expect(slow).to_contain_text("Let me think")
    expect(quick).to_contain_text("Round 1 · search_notes")
    expect(quick.locator(".fn-spent")).to_contain_text("tokens in")
    quick.locator(".fn-source").click()
    expect(tab.dialog.locator("mark").last).to_contain_text("late February")
    tab.page.keyboard.press("Escape")
    tab.button("Stop").click()
    expect(slow).to_contain_text("Stopped before the answer was finished.")
    expect(quick.locator(".fn-prose")).to_have_text("In late February [1].")
    expect(tab.sidebar).to_contain_text("None yet")
