from playwright.sync_api import expect

from assistant.config.settings import load_settings
from assistant.storage.private_list import PrivateList
from tests.folders import write
from tests.servers.chat import call, say
from tests.strangers import needs_accounts, status_for


def save(tab, label, text):
    tab.main.get_by_label(label, exact=True).fill(text)
    tab.page.keyboard.press("Tab")
    tab.button("Save").click()
    expect(tab.main).to_contain_text("Saved to")


def test_a_tab_that_was_open_saves_only_its_own_change(notes, serve, visit):
    write(notes, {"Diary, 2031/Monday.md": "Mine.", "<b>.md": "#private"})
    url = serve().url
    first, stale = visit(url), visit(url)
    for tab in (stale, first):
        tab.go_to("Settings")
        expect(tab.button("Save")).to_be_visible()
    first.pick("Private folders", "Diary")
    save(first, "Tavily key", "tvly-0123456789")
    save(stale, "Notion token", "ntn_0123456789")

    settings = load_settings(notes)
    assert (
        PrivateList(settings).entries() == ("Diary, 2031",) and settings.tavily_key and settings.notion_token
    )
    first.go_to("Notes")
    first.main.get_by_role("link", name="Privacy").click()
    expect(first.main.locator(".fn-flaw")).to_have_text(
        [
            "<b>.mdIt is marked as private in its own text.",
            "Diary, 2031/Monday.md“Diary, 2031” is on the private list.",
        ]
    )


def test_a_summary_request_is_shown_and_counted(chat, visit):
    chat.script(call("summarize_note", {"filename": "apple"}), say("About pruning."), say("Proposed."))
    tab = visit()
    tab.ask("Summarise the apple note")
    tab.main.locator("summary", has_text="to summarize").press("Enter")
    expect(tab.main.locator(".fn-sent")).to_contain_text("Planted by the south fence.")

    tab.go_to("Notes")
    tab.main.get_by_role("link", name="Privacy").click()
    expect(tab.main.locator(".fn-traffic tr")).to_contain_text(["Requests", "answers2", "summaries1"])


@needs_accounts
def test_another_account_on_this_machine_gets_no_page(serve):
    url = serve().url.rstrip("/")
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec_WebSocket_Version": 13}
    upgrade |= {"Sec_WebSocket_Key": "dGhlIHNhbXBsZSBub25jZQ=="}
    assert [status_for(account, f"{url}/") for account in (0, 1234)] == [200, 403]
    assert [status_for(account, f"{url}/_stcore/stream", **upgrade) for account in (0, 1234)] == [101, 403]
    assert status_for(1234, f"{url}/_stcore/stream", X_Forwarded_For="10.0.0.1", **upgrade) == 403
