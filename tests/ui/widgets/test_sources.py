import json
import re
import threading

from playwright.sync_api import expect

from tests.folders import write
from tests.servers.chat import call, say

FILLER = "".join(f"Row {number} of the orchard was mown.\n" for number in range(1, 13))
PEAR = f"# Pear\n\nThe pear was planted in 2019.\n{FILLER}Its harvest weighed 40 kilos.\n"
LOOK = call("search_notes", {"query": "pear harvest planted"})
ANSWER = "The pear was planted in 2019 [2]. Its **harvest** weighed 55 kilos [2]. Wasps love ripe fruit."
PHONE = {"viewport": {"width": 375, "height": 600}, "has_touch": True}


def pear_answer(chat, notes, tab, *after):
    """Its passage is the conversation's second."""
    chat.script(call("search_notes", {"query": "prune apple"}), say("Prune it in late February [1]."))
    chat.script(LOOK, say(ANSWER), *after)
    tab.ask("When do I prune the apple tree?")
    tab.ask("And the pear?")
    return tab.answers.nth(1).locator(".fn-mark")


def test_each_sentence_opens_its_own_lines_and_a_doubtful_one_can_be_corrected(chat, notes, visit):
    write(notes, {"pear.md": PEAR})
    tab = visit()
    marks = pear_answer(chat, notes, tab, say("Its harvest weighed 40 kilos [2]."))
    expect(marks).to_have_text(["[1]", "[1]", ""])
    expect(marks).to_have_class(["fn-mark fn-backed", "fn-mark fn-doubtful", "fn-mark fn-uncited"])
    expect(tab.sources.last.locator(".fn-mark")).to_have_text("[1]")
    expect(tab.main.locator(".fn-tally").last).to_contain_text("1 of 3 sentences match their sources")
    tab.page.keyboard.press("Tab")
    marks.first.focus()
    expect(tab.page.get_by_role("tooltip")).to_contain_text("The pear was planted in 2019.")

    marks.first.click()
    expect(tab.dialog.locator("mark")).to_have_text(["The pear was planted in 2019."])
    expect(tab.dialog).to_contain_text("Words match")
    expect(tab.button("Correct this")).to_have_count(0)
    sentence = tab.main.locator("[data-examined]").first.bounding_box()
    assert sentence["x"] + sentence["width"] <= tab.dialog.bounding_box()["x"]

    tab.page.keyboard.press("ArrowRight")
    expect(tab.dialog.locator("mark")).to_have_text(["Its harvest weighed 40 kilos."])
    expect(tab.dialog).to_contain_text("55 is not on the lines")
    write(notes, {"pear.md": f"#fruit\n\n{PEAR}"})
    expect(tab.dialog.locator("mark")).to_have_attribute("data-line", "18")

    tab.button("Correct this").click()
    expect(tab.answers.last).to_have_text("Its harvest weighed 40 kilos [1].")
    expect(tab.dialog).to_have_count(0)
    assert "weighed 55 kilos" in chat.requests[-1]["messages"][-1]["content"]


def test_on_a_phone_back_leads_from_the_reader_to_the_source_and_then_to_the_same_place(chat, notes, visit):
    write(notes, {"pear.md": PEAR})
    tab = visit(**PHONE)
    marks = pear_answer(chat, notes, tab, say("\n\n".join(["Mow the rows?"] * 30)))
    tab.ask("What else?")
    tab.page.reload()
    expect(tab.main.locator(".fn-closing")).to_have_count(3)
    tab.page.wait_for_function("() => window.footnoteSources?.stop")
    marks.nth(1).press("Enter")
    expect(tab.dialog.locator(".fn-claim")).to_have_text("Its harvest weighed 55 kilos.")
    expect(tab.dialog.locator("mark")).to_be_in_viewport()
    tab.dialog.get_by_role("button", name="Previous").tap()
    expect(tab.dialog.locator(".fn-claim")).to_have_text("The pear was planted in 2019.")

    tab.dialog.get_by_role("link").tap()
    expect(tab.main.locator(".fn-note-title")).to_have_text("Pear")
    tab.page.go_back()
    expect(tab.dialog.locator(".fn-claim")).to_have_text("The pear was planted in 2019.")
    tab.page.go_back()
    expect(tab.dialog).to_have_count(0)
    expect(marks.first).to_be_in_viewport()
    size = marks.first.bounding_box()
    assert min(size["width"], size["height"]) >= 44


def test_the_marks_follow_a_second_reading_and_one_that_fails_is_owned_up_to(chat, notes, serve, visit):
    write(notes, {"pear.md": PEAR})
    gate, answer = threading.Event(), say("The pear was planted in 2019 [1].")
    verdict = {"sentence": 1, "verdict": "contradicted", "lines": [], "reason": "<b>Another</b> tree"}
    chat.script(LOOK, answer, say(json.dumps([verdict]), hold=gate), answer, say("No idea."))
    tab = visit(serve(CLAIM_CHECK="model").url)
    tab.send("When was the pear planted?")
    expect(tab.main).to_contain_text("The model is checking the answer")
    expect(tab.answers.locator(".fn-unchecked")).to_have_text("[1]")
    gate.set()
    expect(tab.answers.locator(".fn-doubtful")).to_have_text("[1]")
    expect(tab.sources).to_contain_text("<b>Another</b> tree")

    tab.ask("Are you sure?")
    expect(tab.main.get_by_text(re.compile("^Only the words were compared"))).to_be_visible()


def test_an_uploaded_text_is_checked_and_each_line_opens_its_place(notes, visit):
    write(notes, {"pear.md": PEAR})
    tab = visit()
    tab.go_to("Check")
    expect(tab.main).to_contain_text("no chat model is sent the text")
    tab.button("Check the text").click()
    expect(tab.page.get_by_role("alert")).to_have_text("There is no text to check.")

    text = "The pear was planted in 2019. Its harvest weighed 55 kilos. Wasps <b>love</b> jam."
    file = {"name": "draft.md", "mimeType": "text/markdown", "buffer": text.encode()}
    tab.main.locator("input[type=file]").set_input_files(file)
    expect(tab.main.get_by_label("Text to check")).to_have_value(text)
    tab.button("Check the text").click()
    expect(tab.main.locator(".fn-verdict")).to_have_text(["Words match", "Doubtful", "No source"])
    expect(tab.main.locator(".fn-finding").last).to_contain_text("Wasps <b>love</b> jam.")
    tab.sources.filter(has_text="40 kilos").click()
    expect(tab.dialog.locator("mark")).to_have_attribute("data-line", "16")
    expect(tab.main.get_by_label("Text to check")).to_have_value(text)
