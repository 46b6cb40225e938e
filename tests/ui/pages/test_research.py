import json
import threading
from dataclasses import replace

from playwright.sync_api import expect

from assistant.research.runs import ResearchRuns
from tests.folders import eventually
from tests.servers.research_team import play_role, role_of
from tests.ui.browsing import STREAMLIT


def test_a_run_is_watched_cancelled_resumed_restarted_read_saved_and_deleted(
    chat, tavily, folder, serve, visit
):
    gate = threading.Event()

    def respond(body):
        step = play_role(body)
        if role_of(body) == "writer":
            return replace(step, text=f"{step.text} ![x](https://example.org/x.png) :red[x]", silent=gate)
        return step

    chat.respond_with(respond)
    command = (*STREAMLIT, "--notes", str(folder))
    server = serve(command)
    tab = visit(server.url + "/research")
    tab.button("Start research").click()
    expect(tab.main.get_by_role("alert")).to_be_visible()
    tab.main.get_by_label("Question").fill("How do I keep the garden?")
    tab.button("Start research").click()
    expect(tab.main.locator(".fn-now")).to_have_text("Write")
    expect(tab.main.locator(".st-key-rounds_researcher-1")).to_contain_text("Round 2")
    expect(tab.main).to_contain_text("of this run's budget used")
    tab.button("Cancel the run").click()
    tab.button("Resume").click()
    expect(tab.button("Cancel the run")).to_be_visible()

    address = tab.page.url.removeprefix(server.url)
    tab.page.close()
    server.stop()
    gate.set()
    tab = visit(serve(command).url + address)
    expect(tab.answers).to_contain_text("Brew at 70 degrees")
    expect(tab.answers).to_contain_text(":red[x]")
    tab.answers.locator("button.fn-mark").first.click()
    expect(tab.dialog.locator("mark").last).to_contain_text("Brew sencha")
    tab.page.keyboard.press("Escape")

    tab.page.get_by_role("tab", name="Evidence").click()
    expect(tab.main.locator(".fn-finding", has_text="Turn the heap")).to_contain_text("Unsupported")
    tab.button("Download the evidence").click()
    findings = json.loads(tab.download().read_text(encoding="utf-8"))["findings"]
    assert {finding["verdict"] for finding in findings} == {"supported", "disputed", "unsupported"}
    tab.page.keyboard.press("Escape")

    note = folder / "How do I keep the garden.md"
    tab.button("Save as note").click()
    tab.button("Preview the note").click()
    expect(tab.review).to_contain_text("Brew at 70 degrees")
    assert not note.exists()
    tab.button("Approve").click()
    expect(tab.decisions).to_contain_text("1 new note")
    assert "Brew at 70 degrees" in note.read_text(encoding="utf-8")

    tab.button("All research").click()
    tab.main.get_by_text("Completed").click()
    tab.button("Delete").click()
    tab.dialog.get_by_role("button", name="Delete").click()
    expect(tab.button("Start research")).to_be_visible()
    expect(tab.main).not_to_contain_text("Past research")


def test_with_no_model_nothing_runs_and_a_report_owns_up_to_a_failed_web_search(
    chat, tavily, folder, open_workspace, serve, visit
):
    chat.respond_with(play_role)
    tavily.fail_with(401)
    workspace = open_workspace()
    done = workspace.research.start("How do I keep the garden?")
    eventually(lambda: not workspace.research.active)
    ResearchRuns(workspace.conversations.events.database).create("What was cut short?")

    tab = visit(serve((*STREAMLIT, "--notes", str(folder)), **dict.fromkeys(chat.env, "")).url + "/research")
    expect(tab.main.get_by_role("alert")).to_have_text("Research can't start without a chat model.")
    expect(tab.button("Start research")).to_have_count(0)
    tab.main.get_by_text("Interrupted").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("can't go on without a chat model")
    expect(tab.button("Resume")).to_be_disabled()
    expect(tab.main).not_to_contain_text("Running")
    tab.page.goto(f"{tab.url}?run={done}")
    expect(tab.answers).to_contain_text("Web search failed")
    expect(tab.answers).to_contain_text("No finding was disputed.")
    expect(tab.answers.locator(".fn-sentence", has_text="No finding was disputed")).to_have_count(0)
