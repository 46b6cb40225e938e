import re
import threading

from playwright.sync_api import expect

from assistant import Workspace
from tests.folders import write
from tests.servers.chat import call, calls, cut, fail, say

PRUNE = "When do I prune the apple tree?"
LOOK = call(
    "search_notes", {"query": "prune apple"}, thought="I'll look in the notes.", reasoning="Hm.\nA garden."
)
SEARCHED = "Round 1 · Searched your notes for “prune apple”: 1 passage"
MISS = call("search_notes", {"query": "tallest volcano"}, thought="The notes come first.")
WEB = call("web_search", {"query": "tallest volcano"}, thought="They have nothing, so I'll try the web.")


def test_a_local_question_uses_only_the_notes_and_shows_its_thought(chat, tavily, visit):
    chat.script(
        fail(503, retry_after=0), LOOK, say("In late February [1]. It takes 45 days [7].", usage=False)
    )
    tab = visit()
    tab.ask(PRUNE)

    expect(tab.card_titles).to_have_text([SEARCHED, "Round 2 · Wrote the answer"])
    expect(tab.main.get_by_text(re.compile("tokens|search_notes")).filter(visible=True)).to_have_count(0)
    expect(tab.cards.first.locator("> summary em")).to_have_text("💭 I'll look in the notes.")
    assert tavily.requests == []
    expect(tab.sources.first).to_contain_text("apple.md · line")
    expect(tab.sources.last).to_contain_text("Doubtful: no source with this number was retrieved")
    expect(tab.answers.locator(".fn-mark.fn-doubtful")).to_have_text(["[2]"])
    expect(tab.sidebar).to_contain_text("Tavily configured")

    card = tab.open_card(0)
    for shown in ('{"query": "prune apple"}', "before the buds swell", "Retry 1", "done"):
        expect(card.get_by_text(shown)).to_be_visible()
    expect(card).to_contain_text(re.compile(r"[\d,]+ tokens in.*, \d+ out.* · [\d.]+ USD · [\d.]+ s"))
    card.get_by_text("Full reasoning").click()
    expect(card.get_by_text("A garden.")).to_be_visible()
    expect(tab.open_card(1).get_by_text("All rounds together: ≈")).to_be_visible()


def test_a_question_beyond_the_notes_goes_on_to_the_web(chat, tavily, visit):
    tavily.results = [
        {"title": "bank.example", "url": "https://bank.example@example.org/v", "content": "Ojos."}
    ]
    chat.script(MISS, WEB, say("It is Ojos [1]."))
    tab = visit()
    tab.ask("Which volcano is the tallest?")

    expect(tab.card_titles).to_have_text(
        [
            "Round 1 · Searched your notes for “tallest volcano”: no clear match",
            "Round 2 · Searched the web for “tallest volcano”: 1 result",
            "Round 3 · Wrote the answer",
        ]
    )
    for position, step in enumerate((MISS, WEB)):
        expect(tab.cards.nth(position).locator("> summary").get_by_text(step.text)).to_be_visible()
    expect(tab.sources).to_have_attribute("href", "https://bank.example@example.org/v")
    expect(tab.sources.locator(".fn-where")).to_have_text("example.org")


def test_without_a_tavily_key_the_search_fails_honestly(chat, tavily, serve, visit):
    chat.script(MISS, WEB, say("I could not look this up."))
    tab = visit(serve(TAVILY_API_KEY="").url)
    tab.ask("Which volcano is the tallest?")

    assert tavily.requests == []
    assert "TAVILY_API_KEY" in chat.requests[-1]["messages"][-1]["content"]
    expect(tab.main.get_by_text("Web search is off, so nothing was sent.")).to_be_visible()
    expect(tab.main.get_by_text("Web search failed, so this answer was written without it.")).to_be_visible()
    expect(tab.card_titles.nth(1)).to_have_text("Round 2 · Searching the web for “tallest volcano” failed")
    expect(tab.sources).to_have_count(0)
    expect(tab.sidebar).to_contain_text("Tavily not configured")
    expect(tab.main.get_by_role("link", name="Open Settings").last).to_be_visible()


def test_a_click_or_a_reload_mid_answer_loses_nothing_and_stop_keeps_the_start(chat, visit):
    gate = threading.Event()
    answer = "Prune it in late February, before the buds swell [1]."
    chat.script(LOOK, say("In February [1]."), say(answer, hold=gate))
    tab = visit()
    tab.ask(PRUNE)
    tab.send("Why then?")
    expect(tab.answers.last).to_contain_text("Prune it in")

    tab.send("And the pear?")
    expect(tab.page.get_by_role("alert")).to_contain_text("still answering")
    expect(tab.input).to_have_value("And the pear?")
    tab.button("New conversation").click()
    expect(tab.questions).to_have_count(0)
    tab.sidebar.get_by_text(PRUNE).click()
    expect(tab.answers.last).to_contain_text("Prune it in")
    tab.page.reload()
    expect(tab.answers.last).to_contain_text("Prune it in")
    tab.input.fill("Half a thought")
    tab.sources.first.click()
    expect(tab.dialog.locator("mark").last).to_contain_text("late February")
    gate.set()
    expect(tab.sources).to_have_count(2)
    expect(tab.answers.last).to_have_text(answer)
    expect(tab.dialog).to_be_visible()
    tab.page.keyboard.press("Escape")
    expect(tab.dialog).to_have_count(0)
    expect(tab.input).to_have_value("Half a thought")

    chat.script(say("Pears are pruned in winter too, as it happens.", hold=threading.Event()), say("Yes."))
    tab.send("And the pear?")
    expect(tab.answers.last).to_contain_text("Pears are")
    tab.button("Stop").click()
    expect(tab.main.get_by_text("Stopped before the answer was finished.")).to_be_visible()
    expect(tab.answers.last).to_contain_text("Pears are")
    assert chat.hung_up.wait(30)
    tab.ask("Still there?")
    expect(tab.answers.last).to_have_text("Yes.")
    tab.choose("Export as Markdown")
    assert re.search(r"Stopped after [\d.]+ s · ≈[\d,]{3,} tokens in", tab.download().read_text("utf-8"))


def test_a_turn_in_another_process_shows_as_running_and_then_as_answered(chat, notes, serve, visit):
    gate = threading.Event()
    chat.script(LOOK, say("In late February [1].", hold=gate))
    url = serve().url
    with Workspace.open(notes) as workspace:
        tab = visit(f"{url}/?c={workspace.start(PRUNE).conversation}")
        expect(tab.card_titles).to_have_text([SEARCHED, "Round 2 · Thinking…"])
        expect(tab.page.get_by_text("running in another Footnote")).to_be_visible()
        gate.set()
        expect(tab.answers).to_have_text("In late February [1].")


def test_a_failing_model_gives_one_message_keeps_its_text_and_the_conversation_goes_on(chat, visit):
    tab = visit()
    right, chat.key = chat.key, "sk-another"
    tab.ask(PRUNE)
    expect(tab.page.get_by_role("alert")).to_have_text([re.compile("API key")])
    expect(tab.main.get_by_role("link", name="Open Settings")).to_be_visible()
    expect(tab.card_titles).to_have_text(["Round 1 · Could not finish"])

    chat.key = right
    chat.script(say("Here now."))
    tab.ask("And now?")
    expect(tab.answers).to_have_text("Here now.")

    chat.script(cut("In late Feb", "reset"), fail("balance"))
    tab.ask("When was it?")
    tab.page.reload()
    expect(tab.answers.last).to_have_text("In late Feb")
    expect(tab.page.get_by_role("alert").last).to_contain_text("This answer is cut off.")


def test_an_open_answer_and_its_citation_follow_a_note_that_is_renamed_changed_or_deleted(notes, visit):
    note = notes / "apple.md"
    diary = "".join(f"## Day {day}\n\n{'It rained all day long. ' * 30}\n\n" for day in range(30))
    note.write_text(f"{diary}## Pruning\n\nPrune the apple tree in late February.\n")
    tab = visit()
    tab.ask(PRUNE)
    expect(tab.answers).to_contain_text("No model wrote this")
    cited = tab.dialog.locator("mark", has_text="Prune the apple tree in late February.")

    note = note.rename(notes / "orchard.md")
    expect(tab.sources.first).to_contain_text("orchard.md")

    tab.answers.get_by_role("button").first.click()
    expect(cited).to_have_attribute("data-line", "123")
    expect(cited).to_be_in_viewport()
    expect(tab.dialog.locator("mark", has_text="Day 0")).to_have_count(0)

    note = note.rename(notes / "trees.md")
    expect(tab.dialog).to_contain_text("trees.md")
    note.write_text("Prune in March.\n")
    expect(tab.dialog).to_contain_text("has changed since it was cited")
    expect(cited).to_be_visible()
    expect(tab.sources.first).to_contain_text("the lines that backed it have changed since")

    note.unlink()
    expect(tab.dialog).to_contain_text("can't be opened now")
    expect(tab.sources.first).to_contain_text("has since been deleted")
    expect(cited).to_be_visible()


def test_a_card_shows_what_was_sent_and_to_whom_and_a_plan_is_a_checklist(chat, tavily, notes, visit):
    (notes / "diary.md").write_text("---\nprivate: true\n---\nI prune the apple tree with Quillon.\n")
    plan = ("update_plan", {"steps": ["[x] Look in the <b>notes</b>", "Try the web"]})
    search = ("search_notes", {"query": "prune apple"})
    chat.script(calls(plan, search), call("web_search", {"query": "prune"}), say("In late February [1]."))
    tab = visit()
    tab.ask(PRUNE)
    expect(tab.main.get_by_role("checkbox", checked=True)).to_have_text("Look in the <b>notes</b>")
    expect(tab.main.get_by_role("checkbox", checked=False)).to_have_text("Try the web")

    card = tab.open_card(1)
    expect(card.locator(".fn-tool")).to_contain_text("sent to 127.0.0.1")
    expect(tab.page.locator(".fn-sent")).to_have_count(0)
    # By keyboard, because a click can miss while the card unfolds and the page scrolls after it.
    card.locator("summary", has_text=f"What was sent to {chat.origin.removeprefix('http://')}").press("Enter")
    expect(card.locator(".fn-sent")).to_be_visible()
    for message in chat.requests[1]["messages"]:
        expect(card.locator(".fn-sent")).to_contain_text(message["content"] or "")
    expect(card.locator(".fn-sent")).not_to_contain_text("Quillon")


def test_a_debate_is_marked_found_exported_and_cited_later_as_chat(chat, visit):
    debate = {"topic": "Espalier beats bush", "side": "for"}
    chat.script(call("record_debate", debate), say("Bushes crop sooner."))
    chat.script(call("record_debate", debate | {"verdict": "You won."}), say("Well argued."))
    chat.script(call("record_debate", {"topic": "Tea beats coffee", "side": "against"}), say("Tea calms."))
    chat.script(call("recall", {"query": "bushes crop"}), say("That bushes crop sooner [1]."))
    tab = visit()
    tab.main.get_by_text("Debate coach").click()
    expect(tab.main).to_contain_text("Give a topic and the side you take")
    tab.ask("Espalier is best")
    tab.ask("Your verdict?")
    expect(tab.page.locator(".fn-debate dd")).to_have_text(["Espalier beats bush", "for", "You won."])
    tab.ask("Now tea")
    expect(tab.page.locator(".fn-debate dd:last-child")).to_contain_text(["You won.", "Not yet."])
    expect(tab.sidebar).to_contain_text("Debate coach")

    tab.button("New conversation").click()
    expect(tab.questions).to_have_count(0)
    tab.ask("What did the coach say?")
    expect(tab.sources).to_contain_text("Earlier chat")
    tab.sources.click()
    expect(tab.dialog).to_contain_text("Bushes crop sooner.")
    tab.button("Open that conversation").click()
    expect(tab.questions).to_have_text(["Espalier is best", "Your verdict?", "Now tea"])

    tab.sidebar.get_by_role("textbox").fill("well argued")
    tab.sidebar.get_by_role("textbox").press("Enter")
    expect(tab.sidebar.locator("[class*=st-key-resume_]")).to_contain_text(["Espalier is best"])
    expect(tab.button("Conversation menu")).to_have_count(1)
    tab.choose("Save to journal")
    expect(tab.review).to_contain_text("Verdict: You won.")
    tab.choose("Export as Markdown")
    assert "Bushes crop sooner." in tab.download().read_text(encoding="utf-8")


def test_retry_and_an_edited_question_replace_what_is_on_screen(chat, notes, visit):
    chat.script(
        say("In February."), call("edit_note", {"filename": "apple", "content": "Mulch."}), say("Done.")
    )
    chat.script(say("Mulch in May."), say("In winter."))
    tab = visit()
    tab.ask(PRUNE)
    tab.ask("Add mulching")
    expect(tab.review).to_contain_text("+Mulch.")
    tab.button("Retry").click()
    expect(tab.answers).to_have_text(["In February.", "Mulch in May."])
    expect(tab.review).to_have_count(0)
    expect(tab.decisions).to_contain_text("The answer that proposed this was replaced.")

    tab.button("Edit question").first.click()
    box = tab.main.get_by_role("textbox", name="Edit question")
    expect(box).to_be_focused()
    expect(box).to_have_value(PRUNE)
    expect(tab.main).to_contain_text("and of the question after it")
    box.fill(" ")
    tab.button("Ask again").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("The question is empty")
    expect(tab.answers).to_have_count(2)
    box.fill("And the pear? @ap")
    tab.page.get_by_role("option", name="Apple tree").click()
    tab.button("Ask again").click()
    expect(tab.answers).to_have_text(["In winter."])
    tab.page.reload()
    expect(tab.questions).to_have_text(["And the pear? @apple"])
    sent = str(chat.requests[-1])
    assert "In February." not in sent and "before the buds swell" in sent
    assert "Mulch" not in (notes / "apple.md").read_text()


def test_typing_a_sign_offers_names_by_keyboard_touch_and_input_method(notes, visit):
    write(notes, {"Fruit trees/Old <b>pear.md": "The pear is pruned in winter. It bears each year. #orchard"})
    write(notes, {"龙井.md": "龙井要用八十度的水冲泡。冲泡的时候不要盖上杯盖。"})
    tab = visit(viewport={"width": 390, "height": 800}, has_touch=True)
    keys, offers = tab.page.keyboard, tab.page.locator(".fn-offer-name")
    expect(tab.page.locator(".st-key-suggestions button").first).to_be_visible()
    expect(tab.page.locator(".st-key-suggestions")).not_to_contain_text("龙井")

    tab.input.press_sequentially("When? @fruit tr")
    expect(offers).to_have_text(["Fruit trees", "Old <b>pear"])
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(tab.input).to_have_value("When? @[[Old <b>pear]] ")
    expect(offers).to_have_count(0)
    keys.type("#or")
    expect(offers).to_have_text(["orchard"])
    assert tab.page.get_by_role("option").bounding_box()["height"] >= 44
    offers.tap()
    expect(tab.input).to_have_value("When? @[[Old <b>pear]] @#orchard ")
    keys.press("Enter")
    expect(tab.main).to_contain_text("Limited to @#orchard.")

    tab.input.press_sequentially("说说@")
    expect(offers.first).to_be_visible()
    method = tab.page.context.new_cdp_session(tab.page)
    method.send("Input.imeSetComposition", {"text": "long", "selectionStart": 4, "selectionEnd": 4})
    method.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    )
    method.send("Input.insertText", {"text": "龙"})
    expect(offers).to_have_text(["龙井"])
    keys.press("Tab")
    expect(tab.input).to_have_value("说说@龙井 ")
    keys.type("@a")
    expect(offers.first).to_be_visible()
    keys.press("Escape")
    expect(offers).to_have_count(0)

    tab.ask("When is it pruned (see @apple)")
    expect(tab.answers.last).to_contain_text("late February")
    expect(tab.answers.last).not_to_contain_text("pear")
    expect(tab.main).not_to_contain_text("Limited to @apple")
