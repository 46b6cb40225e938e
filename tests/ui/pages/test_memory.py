import os
import shlex
import subprocess
import sys
import zipfile

from playwright.sync_api import expect

from assistant import Workspace
from assistant.storage.backup import write_backup
from tests.folders import write
from tests.program import AGENT
from tests.servers.chat import say
from tests.ui.browsing import STREAMLIT


def test_memories_are_added_confirmed_corrected_used_forgotten_and_backed_up(chat, notes, serve, visit):
    with Workspace.open(notes) as workspace:
        old = workspace.facts.add("I live in Oslo.")
        workspace.facts.add("I live in <b>Bergen</b>.", confirmed=False, replaces=old.id)
    url = serve().url
    tab = visit(url + "/memory")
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

    tab.page.goto(url + "/memory")
    tab.main.get_by_text("Remember across conversations").click()
    expect(tab.main).to_contain_text("No facts are used or learned")
    with Workspace.open(notes) as workspace:
        assert not workspace.facts.enabled
    tab.button("Make a backup").click()
    with zipfile.ZipFile(tab.download()) as backup:
        assert "state.db" in backup.namelist()


def test_the_restore_command_that_is_shown_restores_this_folder_from_any_terminal(tmp_path, visit, serve):
    notes = write(tmp_path / "Ann's $notes", {"a.md": "# A"})
    with Workspace.open(notes) as workspace:
        workspace.facts.add("I keep bees.")
        saved = write_backup(workspace.settings, tmp_path / "saved.zip")
        workspace.facts.forget_all()
        workspace.facts.add("I keep goats.")
    tab = visit(serve((*STREAMLIT, "--notes", str(notes))).url + "/memory")
    tab.button("Restore a backup").click()
    command = tab.dialog.locator(".fn-code").text_content()

    program = shlex.join([sys.executable, AGENT])
    command = command.replace("footnote restore FILE", f"{program} restore {shlex.quote(str(saved))}")
    elsewhere = {"NOTES_DIR": str(tmp_path), "FOOTNOTE_DATA_DIR": str(tmp_path / "other")}
    subprocess.run(["sh", "-c", command], env=os.environ | elsewhere, check=True)
    expect(tab.page.locator(".st-key-facts .fn-value")).to_have_text(["I keep bees."])


def test_an_uploaded_backup_is_described_then_restored_and_what_was_there_is_kept(
    notes, tmp_path, serve, visit
):
    with Workspace.open(notes) as workspace:
        workspace.facts.add("I keep bees.")
        saved = write_backup(workspace.settings, tmp_path / "saved.zip").read_bytes()
        workspace.facts.add("I keep goats.")
        tab = visit(serve().url + "/memory")
        facts, alert = tab.page.locator(".st-key-facts .fn-value"), tab.dialog.get_by_role("alert")

        def upload(name, data):
            file = {"name": name, "mimeType": "application/zip", "buffer": data}
            tab.dialog.locator("input[type=file]").set_input_files(file)

        tab.button("Restore a backup").click()
        expect(tab.dialog).to_contain_text("up to 200 MB")
        upload("holiday.zip", b"A picture.")
        expect(alert).to_contain_text("“holiday.zip” is not a Footnote backup")
        upload("half.zip", saved[:-200])
        expect(alert).to_contain_text("half.zip is damaged")
        upload("saved.zip", saved)
        expect(tab.dialog.locator("tr", has_text="Memories").locator("td")).to_have_text(
            ["Memories", "1", "2"]
        )
        with workspace.conversations.hold(workspace.conversations.create("Busy").id):
            tab.button("Replace with this backup").click()
            expect(alert).to_contain_text("answering or saving in another window")
        expect(facts).to_have_count(2)
    tab.button("Replace with this backup").click()
    expect(facts).to_have_text(["I keep bees."])

    tab.button("Download what was there before").click()
    before = tab.download().read_bytes()
    tab.page.keyboard.press("Escape")
    tab.button("Restore a backup").click()
    upload("before.zip", before)
    tab.button("Replace with this backup").click()
    expect(facts).to_have_text(["I keep goats.", "I keep bees."])
