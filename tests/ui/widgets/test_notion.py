from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from assistant import Workspace
from tests.folders import ask
from tests.servers.notion import NotionServer

ZONE = "Asia/Kathmandu"


def test_a_record_stays_one_copy_a_conflict_is_settled_and_the_outcome_lasts(notes, serve, visit):
    with NotionServer() as notion, Workspace.open(notes, **notion.env) as workspace:
        page, file = notion.add("Plan", "First."), notes / "Notion/Plan.md"
        ask(workspace, "When do I prune the apple tree?")
        tab = visit(serve(**notion.env).url + "/settings", timezone_id=ZONE)
        panel = tab.page.locator(".st-key-notion")
        expect(panel).to_contain_text("Not synced yet")
        tab.button("Send a conversation").click()
        expect(tab.dialog.locator(".fn-prose")).to_contain_text("[1] apple (")
        expect(tab.dialog.locator(".fn-prose")).not_to_contain_text("\\")
        tab.button("Write to Notion").click()
        expect(tab.dialog).to_contain_text("Written to Notion.")
        tab.page.keyboard.press("Escape")
        tab.button("Sync now").click()
        expect(panel).to_contain_text("1 new")
        assert list(file.parent.iterdir()) == [file]

        file.write_text(file.read_text().replace("First.", "<b>Mine</b>."))
        notion.edit(page, "Theirs.")
        workspace.notion.sync()  # In another process, which is all that a restart is to the page.
        tab.page.reload()
        when = f"{workspace.notion.state.synced.astimezone(ZoneInfo(ZONE)):%H:%M}"
        expect(panel.locator(".fn-value")).to_contain_text(when)
        tab.button("Compare and choose").click()
        expect(tab.dialog.locator("del").last).to_have_text("-<b>Mine</b>.")
        file.write_text(file.read_text() + "More.\n")
        tab.button("Take Notion's").click()
        expect(tab.dialog.get_by_role("alert")).to_contain_text("has changed since")
        expect(tab.dialog.locator("del").last).to_have_text("-More.")
        tab.button("Take Notion's").click()
        expect(panel).to_contain_text("Yours is saved as Notion/Plan (my version).md")
        expect(panel).not_to_contain_text("in conflict")
        assert file.read_text().endswith("Theirs.\n")

        notion.fault = lambda *_: 403
        tab.button("Sync now").click()
        expect(panel.get_by_role("alert")).to_contain_text("The last sync failed")
        tab.page.reload()
        expect(panel.get_by_role("alert")).to_contain_text("Notion does not allow this")
        expect(panel).to_contain_text(when)
        expect(panel).not_to_contain_text("unchanged")
