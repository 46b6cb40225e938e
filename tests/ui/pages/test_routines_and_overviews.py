"""Routines, house rules and a stale overview in the page."""

import os

from playwright.sync_api import expect

from assistant.routines.files import routines_dir
from tests.folders import write
from tests.servers.chat import citing, say


def test_a_question_becomes_a_routine_and_a_scheduled_run_is_unread(chat, notes, visit):
    write(notes, {"AGENTS.md": "Be brief."})
    chat.respond_with(lambda _: say("Nothing is due."))
    tab = visit()
    expect(tab.sidebar.get_by_role("link", name="AGENTS.md")).to_contain_text("in use")
    tab.ask("What is <b>due</b>?")
    tab.button("Save as routine").click()
    tab.dialog.get_by_label("Name").fill("Due now")
    tab.dialog.get_by_label("Schedule (optional)").fill("0 7 1 1 *")
    tab.dialog.get_by_role("button", name="Save").click()
    expect(tab.dialog).to_have_count(0)
    os.utime(routines_dir() / "due-now.md", (10**9, 10**9))
    expect(tab.sidebar.get_by_text("Unread")).to_be_visible()

    tab.go_to("Routines")
    expect(tab.main.locator(".fn-verbatim").last).to_have_text("What is <b>due</b>?")
    tab.button("Run").first.click()
    expect(tab.questions).to_contain_text("File my inbox")
    tab.sidebar.get_by_role("button", name="/due-now").click()
    expect(tab.sidebar.get_by_text("Unread")).to_have_count(0)


def test_a_stale_overview_shows_its_sentence_and_is_refreshed(chat, notes, visit):
    chat.respond_with(citing("Prune the apple tree in late February [apple.md]."))
    (notes / "log.md").write_text("The apple tree has buds.\n")
    tab = visit()
    tab.ask("/overview apple tree")
    tab.button("Approve").click()
    expect(tab.decisions).to_be_visible()
    source = notes / "apple.md"
    source.write_text(source.read_text().replace("late February", "August"))
    (notes / "log.md").write_text("The apple tree has buds.\n\nThe apple tree has *canker* & rot.\n")

    tab.page.goto(f"{tab.url}/notes?health=folder")
    tab.main.get_by_role("link", name="apple tree (overview).md").first.click()
    expect(tab.main.locator(".st-key-stale")).to_contain_text("now says “Prune the apple tree in August")
    expect(tab.main.locator(".st-key-stale")).to_contain_text("log.md“The apple tree has canker & rot.”")
    chat.respond_with(citing("Prune the apple tree in August [apple.md]."))
    tab.button("Refresh").click()
    expect(tab.review).to_contain_text("August")
