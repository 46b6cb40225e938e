from playwright.sync_api import expect

from assistant import Workspace
from assistant.llm.cost import Cost
from tests.workspace.test_usage import record, replied


def test_what_was_spent_is_charted_by_the_browsers_day_also_after_it_is_deleted(notes, serve, visit):
    tab = visit(serve().url + "/usage", timezone_id="Asia/Shanghai")
    expect(tab.main).to_contain_text("No model has been used")
    with Workspace.open(notes) as workspace:
        chat = [replied("big", Cost(2, "USD")), replied("<b>small</b>", Cost(7, "CNY"))]
        record(workspace, chat, [replied("local", None)])
        workspace.conversations.delete(workspace.conversations.recent()[0].id)
        workspace.research.delete(workspace.research.recent()[0].id)
    tab.page.reload()
    expect(tab.main).to_contain_text("No model was used in this period")
    tab.main.get_by_text("All time").click()
    expect(tab.main.locator(".fn-figure").last).to_have_text("3,600")
    expect(tab.main).to_contain_text("Some tokens have no known price")
    expect(tab.main.locator(".fn-usage tr", has_text="<b>small</b>")).to_contain_text("7.00 CNY")
    expect(tab.main.locator(".fn-usage tr", has_text="Research runs")).to_contain_text("unknown")
    bars = tab.main.locator("[aria-roledescription=bar][aria-label*='2024-03-02']")
    expect(bars).to_have_count(3 + 1 + 1)  # Every model has tokens, and one has each currency.
