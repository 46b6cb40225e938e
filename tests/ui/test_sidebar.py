import re
from urllib.parse import quote
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from assistant import Workspace
from tests.servers.chat import say
from tests.ui.browsing import STREAMLIT


def test_compression_shows_in_the_sidebar(chat, serve, visit):
    chat.respond_with(
        lambda body: say("Water it well. " * 120 if "tools" in body else "They spoke of watering.")
    )
    tab = visit(serve(LLM_CONTEXT_TOKENS="3000").url)
    expect(tab.sidebar).to_contain_text("No turns compressed")
    for number in range(4):
        tab.ask(f"How do I water bed {number}?")

    expect(tab.sidebar).to_contain_text(re.compile(r"[\d,]+ of [\d,]+ tokens\s*\d turns? compressed"))
    tab.sidebar.get_by_text("Summary").click()
    expect(tab.sidebar.get_by_text("They spoke of watering.")).to_be_visible()
    expect(tab.questions).to_have_count(4)


def test_a_long_conversation_is_resumed_from_its_end_renamed_and_deleted(notes, visit):
    with Workspace.open(notes) as workspace:
        conversation = workspace.conversations.create("Apples").id
        for number in range(9):
            list(workspace.ask(f"Apple question {number}", conversation))
        used = workspace.conversations.get(conversation).updated_at.astimezone(ZoneInfo("Asia/Kathmandu"))
    tab = visit(timezone_id="Asia/Kathmandu")
    expect(tab.sidebar).to_contain_text(f"{used:%H:%M}")
    tab.sidebar.get_by_text("Apples").click()
    expect(tab.questions).to_have_text([f"Apple question {number}" for number in range(3, 9)])
    expect(tab.sources.last).to_be_in_viewport()
    tab.button("Show earlier turns (3)").click()
    expect(tab.questions).to_have_count(9)

    tab.choose("Rename")
    tab.dialog.get_by_label("Title").fill(" ")
    tab.button("Save").click()
    expect(tab.dialog).to_contain_text("A title needs")
    tab.dialog.get_by_label("Title").fill("Orchard")
    tab.button("Save").click()
    expect(tab.sidebar).to_contain_text("Orchard")

    address = tab.page.url
    tab.choose("Delete")
    tab.dialog.get_by_role("button", name="Delete").click()
    expect(tab.sidebar).to_contain_text("None yet")
    expect(tab.questions).to_have_count(0)
    tab.page.goto(address)
    expect(tab.page.get_by_text("was deleted")).to_be_visible()


def test_a_bad_folder_is_named_and_a_typed_one_survives_a_reload_and_a_restart(notes, tmp_path, serve, visit):
    command = (*STREAMLIT, "--notes", str(tmp_path / "lost"))
    tab = visit(serve(command).url)
    alert = tab.page.get_by_role("alert")
    expect(alert).to_have_text([re.compile("lost does not exist")])

    def open_folder(path):
        tab.page.get_by_label("Folder path").fill(str(path))
        tab.button("Open folder").click()

    tab.page.goto(f"{tab.url}/?folder={quote(str(notes))}")
    expect(alert).to_contain_text("has not been opened here")
    assert not list(tmp_path.glob("data/garden-*"))

    (tmp_path / "bare").mkdir()
    open_folder(tmp_path / "bare")
    expect(tab.sidebar).to_contain_text("There are no notes in")
    tab.button("Change folder").click()
    open_folder(tmp_path / "typo")
    expect(tab.dialog).to_contain_text("There is no folder at")
    open_folder(notes)
    expect(tab.sidebar).to_contain_text("2 notes")
    tab.ask("When do I prune the apple tree?")
    tab.page.reload()
    expect(tab.answers).to_contain_text("late February")

    restarted = visit(tab.page.url.replace(tab.url, serve(command).url))
    expect(restarted.answers).to_contain_text("late February")
