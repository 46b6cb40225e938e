from playwright.sync_api import expect

from assistant import Workspace
from tests.servers.chat import call, calls, say
from tests.ui.conftest import APPLE

LOUD = "![a](https://example.org/a.png) <b>:red[x]</b>"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_fifty_edits_are_one_review_and_nothing_is_written_before_approve(chat, notes, serve, visit):
    names = [f"bed{number:02}.md" for number in range(50)]
    for name in names:
        (notes / name).write_text(f"# Bed\n\n{LOUD}\n")
    before = contents(notes)
    chat.script(
        calls(*[("add_tag", {"filename": name, "tag": "garden"}) for name in names]), say("Proposed.")
    )
    first = serve()
    tab = visit(first.url)
    tab.ask("Tag my beds")
    expect(tab.review).to_contain_text("50 proposed edits")
    address = tab.page.url.removeprefix(tab.url)
    tab.page.close()
    first.stop()

    tab = visit(serve().url + address)
    expect(tab.review.get_by_role("checkbox")).to_have_count(50)
    expect(tab.review.locator(".fn-diff").first).to_contain_text(LOUD)
    expect(tab.review.locator("ins", has_text="garden")).to_have_count(50)
    tab.review.get_by_text("bed00.md").click()
    expect(tab.button("Approve 49 of 50")).to_be_in_viewport()
    tab.page.reload()
    expect(tab.review.get_by_role("checkbox", checked=True)).to_have_count(49)
    assert contents(notes) == before

    (notes / "bed01.md").write_bytes(before["bed01.md"] + b"Mine.\n")
    before["bed01.md"] += b"Mine.\n"
    tab.button("Approve 49 of 50").click()
    expect(tab.decisions).to_contain_text("48 notes changed · 1 conflict · 1 edit rejected")
    expect(tab.decisions).to_contain_text("bed01.md has changed since the preview")
    expect(tab.review).to_have_count(0)
    assert sorted(name for name, data in contents(notes).items() if data != before[name]) == names[2:]

    tab.page.reload()
    tab.button("Undo").click()
    expect(tab.decisions).to_contain_text("48 changes undone")
    assert contents(notes) == before


def test_an_answer_is_copied_retried_saved_and_journalled_and_a_reason_reaches_the_model(chat, notes, visit):
    chat.script(say("In **February**.\n\n--> 龙井"), say("Late February."))
    before = contents(notes)
    tab = visit(permissions=["clipboard-read", "clipboard-write"])
    tab.send("/journal")
    expect(tab.page.get_by_role("alert")).to_contain_text("no answer to save")
    tab.ask("When do I prune")
    tab.page.get_by_role("button", name="Copy").click()
    tab.page.wait_for_function("() => navigator.clipboard.readText().then((text) => text.includes('龙井'))")
    assert tab.page.evaluate("navigator.clipboard.readText()") == "In **February**.\n\n--> 龙井"

    tab.send("/journal")
    expect(tab.review).to_contain_text("+In **February**.")
    tab.review.get_by_role("textbox").fill("Too soon for a diary")
    tab.button("Reject").click()
    expect(tab.decisions).to_contain_text("Reason: Too soon for a diary")
    tab.button("Retry").click()
    expect(tab.answers).to_have_text(["Late February."])
    expect(tab.button("Save as note")).to_be_enabled()
    assert "Too soon for a diary" in str(chat.requests[-1]["messages"])

    tab.button("Save as note").last.click()
    expect(tab.review).to_contain_text("new note")
    assert contents(notes) == before
    tab.button("Approve").click()
    expect(tab.decisions.last).to_contain_text("1 note changed")
    assert (notes / "When do I prune.md").read_text() == "# When do I prune\n\nLate February.\n"


def test_the_changes_page_reviews_edits_from_another_program_and_undo_spares_later_work(chat, notes, visit):
    chat.script(call("edit_note", {"filename": "apple.md", "content": "Mulch in May."}), say("Proposed."))
    note = notes / "apple.md"
    tab = visit()
    tab.go_to("Changes")
    expect(tab.main).to_contain_text("Nothing is waiting")
    with Workspace.open(notes) as workspace:
        list(workspace.ask("Add mulching"))
    expect(tab.review).to_contain_text("+Mulch in May.")
    expect(tab.page.get_by_role("link", name="Changes (1)")).to_be_visible()
    assert note.read_text() == APPLE

    tab.button("Approve").click()
    tab.decisions.get_by_text("What changed").click()
    expect(tab.decisions.locator("ins").last).to_have_text("+Mulch in May.")
    approved = note.read_bytes()
    note.write_bytes(approved + b"Mine.\n")
    tab.button("Undo").click()
    expect(tab.decisions).to_contain_text("would erase later work in: apple.md")
    note.write_bytes(approved)
    tab.page.wait_for_timeout(600)  # Any sooner, and it would be the second half of a double click.
    tab.button("Undo").click()
    expect(tab.decisions).to_contain_text("1 change undone")
    assert note.read_text() == APPLE

    tab.sidebar.get_by_text("Add mulching").click()
    expect(tab.answers).to_have_text("Proposed.")
    tab.go_to("Memory")
    expect(tab.answers).to_have_count(0)
    tab.go_to("Chat")
    expect(tab.answers).to_have_text("Proposed.")
