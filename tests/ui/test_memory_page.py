import zipfile

from playwright.sync_api import expect

from assistant import Workspace
from tests.servers.chat import say


def test_memories_are_added_confirmed_corrected_used_forgotten_and_backed_up(chat, notes, visit):
    with Workspace.open(notes) as workspace:
        old = workspace.facts.add("I live in Oslo.")
        workspace.facts.add("I live in <b>Bergen</b>.", confirmed=False, replaces=old.id)
    tab = visit()
    tab.go_to("Memory")
    facts = tab.page.locator(".st-key-facts .fn-value")
    expect(tab.main).to_contain_text("It would replace: I live in Oslo.")
    tab.button("Confirm").click()
    expect(facts).to_have_text(["I live in <b>Bergen</b>."])
    tab.button("Correct").click()
    tab.dialog.get_by_role("textbox").fill("I live in Bergen.")
    tab.button("Save").click()
    expect(facts).to_have_text(["I live in Bergen."])
    tab.button("Remember").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("A memory needs")
    tab.page.get_by_label("Add a memory").fill("I keep bees.")
    tab.button("Remember").click()
    expect(facts).to_have_text(["I keep bees.", "I live in Bergen."])
    tab.button("Forget").first.click()
    tab.dialog.get_by_role("button", name="Forget").click()
    expect(facts).to_have_text(["I live in Bergen."])

    chat.script(say("Apples do well there."))
    tab.button("New conversation").click()
    tab.ask("What grows where I live?")
    tab.main.get_by_text("1 memory given to the model").click()
    expect(tab.main.get_by_text("I live in Bergen.")).to_be_visible()

    tab.go_to("Memory")
    tab.main.get_by_text("Remember across conversations").click()
    expect(tab.main).to_contain_text("No facts are used or learned")
    with Workspace.open(notes) as workspace:
        assert not workspace.facts.enabled
    tab.button("Make a backup").click()
    with zipfile.ZipFile(tab.download()) as backup:
        assert "state.db" in backup.namelist()
