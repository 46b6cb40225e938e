import json
import re
from urllib.parse import quote
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from assistant import Workspace
from assistant.config.sources import save_settings
from tests.folders import write
from tests.servers.chat import say
from tests.ui.browsing import STREAMLIT


def test_compression_shows_in_the_sidebar(chat, serve, visit):
    chat.respond_with(
        lambda body: say("Water it well. " * 120 if "tools" in body else "They spoke of watering.")
    )
    tab = visit(serve(LLM_CONTEXT_TOKENS="3000").url)
    state = re.compile(r"remote, at 127\.0\.0\.1.*Tavily not configured.*not compressed", re.DOTALL)
    expect(tab.sidebar).to_contain_text(state)
    for number in range(4):
        tab.ask(f"How do I water bed {number}?")

    expect(tab.sidebar).to_contain_text(re.compile(r"Memory \d+% full \d turns? compressed"))
    tab.sidebar.get_by_text("compressed").click()
    expect(tab.page.get_by_test_id("stPopoverBody")).to_contain_text(
        re.compile(r"[\d,]+ of [\d,]+ tokens.*They spoke of watering.*Conversation cost", re.DOTALL)
    )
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
    expect(tab.answers.last).to_be_in_viewport()
    tab.button("Show earlier turns (3)").click()
    expect(tab.questions).to_have_count(9)

    search = tab.sidebar.get_by_label("Search conversations")
    search.fill("zzz")
    expect(tab.sidebar).to_contain_text("No conversation matches")
    search.fill("uestio")
    expect(tab.sidebar.locator(".fn-excerpt")).to_contain_text("Apple question 8")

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
    expect(tab.sidebar).to_contain_text("will be listed here")
    expect(tab.questions).to_have_count(0)
    tab.page.goto(address)
    expect(tab.page.get_by_text("was deleted")).to_be_visible()


def test_a_bad_folder_is_named_and_a_typed_one_survives_a_reload_and_a_restart(notes, tmp_path, serve, visit):
    command = (*STREAMLIT, "--notes", str(tmp_path / "lost"))
    tab = visit(serve(command).url)
    alert = tab.page.get_by_role("alert")
    expect(alert).to_have_text([re.compile("There is no folder at .*lost")])

    tab.page.goto(f"{tab.url}/?folder={quote(str(notes))}")
    expect(alert).to_contain_text("has not been opened here")
    assert not list(tmp_path.glob("data/garden-*"))

    (tmp_path / "bare").mkdir()
    tab.open_folder(tmp_path / "bare")
    expect(tab.sidebar).to_contain_text("There are no notes in")
    tab.page.locator(".st-key-change_folder button").click()
    tab.open_folder(tmp_path / "typo")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("There is no folder at")
    tab.open_folder(notes)
    expect(tab.sidebar).to_contain_text("2 notes")
    tab.ask("When do I prune the apple tree?")
    tab.page.reload()
    expect(tab.answers).to_contain_text("late February")

    restarted = visit(tab.page.url.replace(tab.url, serve(command).url))
    expect(restarted.answers).to_contain_text("late February")


def test_a_folder_is_chosen_from_obsidian_by_browsing_or_from_recent_ones_and_other_tabs_stay(
    notes, tmp_path, serve, visit
):
    home = write(tmp_path / "home", {"Documents/Work/a.md": "A", "Vault/b.md": "B"})
    vaults = {"a": {"path": str(home / "Vault"), "ts": 2}, "b": {"path": str(home / "Deleted"), "ts": 1}}
    write(tmp_path, {"config/obsidian/obsidian.json": json.dumps({"vaults": vaults})})
    save_settings({"NOTES_DIR": str(notes)})
    url = serve(STREAMLIT, HOME=str(home)).url
    tab, other = visit(url), visit(url)
    folder, its_folder = (each.page.locator(".st-key-change_folder button") for each in (tab, other))
    expect(its_folder).to_contain_text("garden")

    folder.click()
    tab.button("Open this folder").click()
    expect(tab.dialog).to_contain_text("your whole home folder")
    expect(tab.page.locator(".st-key-folders_obsidian button")).to_have_text([re.compile("Vault")])
    tab.page.locator(".st-key-folders_obsidian button").click()
    expect(folder).to_contain_text("Vault")

    folder.click()
    tab.button("Documents").click()
    tab.button("Work").click()
    expect(tab.page.get_by_label("Browse, or paste a path")).to_have_value(re.compile("Work$"))
    tab.button("Open this folder").click()
    expect(folder).to_contain_text("Work")

    expect(other.page).to_have_url(re.compile("folder=garden"))
    other.page.reload()
    expect(its_folder).to_contain_text("garden")
    its_folder.click()
    other.page.locator(".st-key-folders_recent button", has_text="Vault").click()
    expect(its_folder).to_contain_text("Vault")
