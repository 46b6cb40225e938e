from playwright.sync_api import expect

from assistant import Workspace
from assistant.llm.cost import Cost
from tests.workspace.test_usage import record, replied


def test_tokens_and_each_currency_are_charted_by_the_browsers_day(notes, visit):
    tab = visit(timezone_id="Asia/Shanghai")
    tab.go_to("Usage")
    expect(tab.main).to_contain_text("No model has been used")
    with Workspace.open(notes) as workspace:
        chat = [replied("big", Cost(2, "USD")), replied("<b>small</b>", Cost(7, "CNY"))]
        record(workspace, chat, [replied("local", None)])
    tab.page.reload()
    expect(tab.main).to_contain_text("No model was used in this period")
    tab.main.get_by_text("All time").click()
    expect(tab.main.locator(".fn-figure").first).to_have_text("3,600")
    expect(tab.main).to_contain_text("Some tokens have no known price")
    expect(tab.main.locator(".fn-usage tr", has_text="<b>small</b>")).to_contain_text("7.00 CNY")
    expect(tab.main.locator(".fn-usage tr", has_text="Research runs")).to_contain_text("unknown")
    bars = tab.main.locator("[aria-roledescription=bar][aria-label*='2024-03-02']")
    expect(bars).to_have_count(3 + 1 + 1)  # Every model has tokens, and one has each currency.
