import re

from playwright.sync_api import expect

from assistant import Workspace
from tests.folders import write
from tests.servers.chat import call, calls, say
from tests.ui.conftest import APPLE

LOUD = "![a](https://example.org/a.png) <b>:red[x]</b>"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_many_edits_are_one_short_review_and_what_is_blocked_spares_the_rest(chat, notes, serve, visit):
    names = [f"bed{number:02}.md" for number in range(60)]
    for name in names:
        (notes / name).write_text(f"# Bed\n\n{LOUD}\n")
    before = contents(notes)
    edits = [("add_tag", {"filename": name, "tag": "garden"}) for name in names]
    edits.insert(30, ("edit_note", {"filename": "apple.md", "old_text": "late", "content": "early"}))
    chat.script(calls(*edits), say("Proposed."))
    first = serve()
    tab = visit(first.url)
    tab.ask("Tag my beds")
    expect(tab.review).to_contain_text("Add #garden to 60 notes; 1 text edit")
    address = tab.page.url.removeprefix(tab.url)
    tab.page.close()
    first.stop()

    tab = visit(serve().url + address)
    expect(tab.review.locator(".fn-diff")).to_have_count(2)
    expect(tab.review.locator("mark")).to_have_text(["late", "early"])
    expect(tab.review.locator(".fn-diff").last).to_contain_text(LOUD)
    tab.review.get_by_text("bed00.md").click()
    expect(tab.button("Approve 60 of 61")).to_be_in_viewport()
    tab.page.reload()
    expect(tab.button("Approve 60 of 61")).to_be_visible()
    assert contents(notes) == before

    mine = {"bed01.md": b"---\ntags: [mine]\n---\n", "bed02.md": before["bed02.md"] + b"Mine.\n"}
    write(notes, mine)
    expect(tab.review).to_contain_text("One edit can't be written")
    tab.button("Approve 60 of 61").click()
    expect(tab.decisions).to_contain_text("59 edits written · 1 conflict · 1 edit rejected")
    expect(tab.decisions).to_contain_text("Rejected: bed00.md")
    expect(tab.review).to_have_count(0)
    approved = contents(notes)
    assert b"garden" in approved["bed02.md"] and approved["bed02.md"].endswith(b"Mine.\n")

    mine["bed03.md"] = approved["bed03.md"].replace(b"garden", b"yard")
    write(notes, {"bed03.md": mine["bed03.md"]})
    tab.page.reload()
    tab.button("Undo").click()
    expect(tab.decisions).to_contain_text("bed03.md has been edited")
    tab.button("Undo the other 58").click()
    expect(tab.decisions).to_contain_text("58 changes undone")
    assert contents(notes) == before | mine
    tab.button("Redo").click()
    expect(tab.decisions).to_contain_text("59 edits written")
    assert contents(notes) == approved | {"bed03.md": mine["bed03.md"]}


def test_a_finding_of_the_folders_health_is_fixed_from_its_row(notes, serve, visit):
    write(notes, {"plan.md": "Prune the [[aple|tree]].\n", "copy.md": APPLE})
    tab = visit(f"{serve().url}/notes?health=folder")
    expect(tab.main.get_by_role("link", name="Relink")).to_be_visible()
    tab.main.get_by_role("link", name="Relink").click()
    tab.button("Preview").click()
    expect(tab.review.locator("ins")).to_have_text("+Prune the [[apple|tree]].")
    tab.button("Approve").click()
    expect(tab.decisions).to_contain_text("Relink in 1 note")

    tab.main.get_by_role("link", name="Folder health").click()
    tab.main.get_by_role("link", name="Merge").first.click()
    tab.button("Preview").click()
    expect(tab.review).to_contain_text("erge into apple.md")
    tab.button("Approve all 2").click()
    expect(tab.decisions).to_contain_text("copy.md in the trash")
    assert (notes / ".trash/copy.md").read_text() == APPLE and not (notes / "copy.md").exists()

    write(notes, {"copy.md": APPLE})
    tab.main.get_by_role("link", name="Folder health").click()
    tab.main.get_by_role("link", name="Merge").first.click()
    expect(tab.button("Preview")).to_be_visible()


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
    expect(tab.dialog.get_by_label("Name")).to_have_value("When do I prune")
    tab.dialog.get_by_label("Name").fill("Pruning #1")
    tab.button("Preview the note").click()
    expect(tab.dialog.get_by_role("alert")).to_contain_text("link")
    tab.dialog.get_by_label("Name").fill("Pruning")
    tab.button("Preview the note").click()
    expect(tab.review).to_contain_text("new note")
    assert contents(notes) == before
    tab.button("Approve").click()
    expect(tab.decisions.last).to_contain_text("1 edit written")
    saved = (notes / "Pruning.md").read_text()
    assert "generated_by: " in saved and "# When do I prune\n\nLate February.\n" in saved
    tab.decisions.get_by_role("link", name="Pruning.md").click()
    expect(tab.page).to_have_url(re.compile("note=Pruning"))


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
    note.write_bytes(approved.replace(b"May", b"June"))
    tab.button("Undo").click()
    expect(tab.decisions).to_contain_text("apple.md has been edited")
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
