"""One press starts one piece of work."""

import re
import threading
import time

from playwright.sync_api import expect

from assistant import Workspace
from tests.servers.chat import say

PRUNE = "When do I prune the apple tree?"
# A browser that was busy handles a waiting press first, and then the polls that fell due.
BE_BUSY = "() => { setTimeout(() => { for (const end = Date.now() + 2100; Date.now() < end; ); }); }"
# Unlike a double click, these reach the server.
PRESS_TWICE = "button => { button.click(); setTimeout(() => button.click(), 15); }"


def questions(notes):
    with Workspace.open(notes) as workspace:
        return [
            [turn.question for turn in workspace.turns(one.id)] for one in workspace.conversations.recent()
        ]


def test_a_press_that_meets_a_poll_counts_once_and_a_question_can_be_asked_again(notes, visit):
    tab = visit()
    expect(tab.page.locator(".st-key-suggestions button").first).to_be_visible()
    for count in (1, 2, 3):
        if count < 3:
            tab.input.fill(PRUNE)
        else:
            tab.button("Retry").first.focus()
        tab.page.evaluate(BE_BUSY)
        time.sleep(0.1)
        tab.page.keyboard.press("Enter")
        expect(tab.page.locator(f"[class*=st-key-again_][class*='_{count - 1} ']")).to_be_visible()
    expect(tab.questions).to_have_count(2)
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    assert questions(notes) == [[PRUNE] * 3]


def test_a_search_that_meets_a_poll_is_not_lost(serve, visit):
    tab = visit(f"{serve().url}/notes")
    box = tab.main.get_by_role("textbox", name="Search your notes")
    expect(tab.main.locator(".fn-found-title")).to_have_count(2)
    for words, title in [("prune", "Apple tree"), ("龙井", "绿茶")] * 3:
        box.fill(words)
        tab.page.evaluate(BE_BUSY)
        time.sleep(0.1)
        tab.page.keyboard.press("Enter")
        expect(tab.main.locator(".fn-found-title:visible")).to_have_text([title])
        expect(box).to_have_value(words)


def test_pressing_twice_starts_one_turn_one_comparison_or_one_research_run(chat, notes, visit):
    gate = threading.Event()
    chat.respond_with(lambda body: say("In late February.", hold=gate))
    tab = visit()
    tab.page.locator(".st-key-suggestions button").first.evaluate(PRESS_TWICE)
    expect(tab.answers).to_contain_text("In late")
    tab.button("Stop").click()
    tab.button("Retry").evaluate(PRESS_TWICE)
    expect(tab.button("Retry")).to_have_count(0)
    expect(tab.answers).to_have_text([re.compile("In late")])
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    assert list(map(len, questions(notes))) == [2]

    tab.go_to("Compare")
    tab.main.get_by_label("Question").fill(PRUNE)
    tab.page.keyboard.press("Tab")
    tab.button("Compare").evaluate(PRESS_TWICE)
    expect(tab.main.get_by_test_id("stColumn")).to_contain_text(["In late", "In late"])
    assert len(chat.requests) == 4

    for press in (lambda button: button.dblclick(delay=40), lambda button: button.evaluate(PRESS_TWICE)):
        tab.go_to("Research")
        expect(tab.button("Start research")).to_be_visible()
        tab.main.get_by_label("Question").fill(PRUNE)
        press(tab.button("Start research"))
        tab.button("Cancel the run").click()
        expect(tab.button("Resume")).to_be_visible()
        tab.button("All research").click()
        expect(tab.main).to_contain_text("Past research")
    with Workspace.open(notes) as workspace:
        assert [run.status for run in workspace.research.recent()] == ["cancelled"] * 2
