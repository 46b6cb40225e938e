import re
from datetime import datetime, timedelta

from playwright.sync_api import expect

from assistant import Workspace
from tests.folders import write
from tests.servers.chat import call, say

INVOICES = {
    "invoices/1.md": "---\nclient: 面包店\namount: 900\n---\nPaid.\n\nSee [[Lost]].",
    "invoices/2.md": "---\nclient: 面包店\namount: 1,200\n---\nOpen.",
    "invoices/3.md": "---\nclient: '=1+1 <img src=https://remote.test/i>'\namount: 50\n---\nOpen.",
}
OWED = (
    'SELECT c.value AS "<b>client", sum(a.number) AS image FROM properties a JOIN properties c USING (path)'
    " WHERE a.name = 'amount' AND c.name = 'client' GROUP BY 1"
)


def test_tasks_are_grouped_open_their_lines_and_follow_the_folder(notes, visit):
    today = datetime.now().astimezone().date()
    tasks = (
        f"- [ ] **Call** [[apple|the nursery]] #phone [priority:: urgent] 📅 {today - timedelta(9)}\n"
        f"- [x] Dig\n- [ ] Water `log #x` 📅 {today}\n"
    )
    write(
        notes, {"plan.md": f"# Plan\n\n{tasks}", "seeds.md": "".join(f"- [ ] Sow {n}\n" for n in range(230))}
    )
    tab = visit()
    headings, rows = tab.main.locator(".fn-group h2"), tab.main.locator(".fn-row-text")
    tab.button("What is overdue?").click()
    expect(tab.card_titles).to_have_text(["Round 1 · Went through your tasks: 1 found"])

    tab.go_to("Tasks")
    expect(headings).to_have_text(["Overdue 1", "Today 1", "No date 230"])
    expect(rows.first).to_have_text("Call the nursery #phone")
    tab.main.get_by_text("By tag").click()
    expect(headings).to_have_text(["#phone 1", "No tag 231"])
    rows.first.click()
    expect(tab.main.locator("li:has(.fn-target)")).to_contain_text("Call the nursery")
    tab.page.go_back()
    tab.main.get_by_role("link", name="The first 20 of 231").click()
    tab.main.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(31)
    tab.page.reload()
    expect(headings).to_have_text(["No tag 231"])
    expect(rows.last).to_have_text("Sow 229")

    (notes / "plan.md").unlink()
    (notes / "seeds.md").write_text("- [x] Sow")
    expect(tab.main).to_contain_text("Your notes have no open task")


def test_a_private_or_finished_task_is_no_reason_to_suggest_asking_what_is_overdue(notes):
    write(
        notes, {"a.md": "---\nprivate: true\n---\n- [ ] Pay 📅 2020-01-01", "b.md": "- [x] Dig 📅 2020-01-01"}
    )
    with Workspace.open(notes) as workspace:
        assert len(workspace.tasks().tasks) == 1
        assert "What is overdue?" not in workspace.suggestions()


def test_the_notes_page_finds_exact_text_runs_sql_and_lists_broken_links(notes, serve, visit):
    write(notes, INVOICES)
    tab = visit(serve().url + "/notes?q=prun")
    marks, title = tab.main.locator(".fn-match mark"), tab.main.locator(".fn-note-title")
    tab.main.get_by_text("Exact text").click()
    expect(tab.main.locator(".fn-outcome")).to_have_text("2 lines in 1 note")
    expect(marks).to_have_text(["Prun", "Prun"])
    marks.last.click()
    expect(tab.main.locator(".fn-paragraph:has(.fn-target)")).to_contain_text("late February")
    tab.page.go_back()
    tab.main.get_by_text("Match case").click()
    expect(tab.main).to_contain_text("No line has this text")
    tab.page.reload()
    expect(tab.main.get_by_role("checkbox", name="Match case")).to_be_checked()

    tab.main.get_by_text("SQL", exact=True).click()
    tab.main.get_by_label("SQL query").fill("SELECT amount FROM notes")
    tab.button("Run").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("no such column: amount")
    tab.main.get_by_label("SQL query").fill("SELECT number FROM properties WHERE number > 1000")
    tab.button("Run").click()
    tab.main.get_by_role("button", name="invoices/2.md · line 3").click()
    expect(title).to_have_text("2")

    tab.go_to("← Notes")
    tab.go_to("Folder health")
    expect(tab.main.locator(".fn-figure")).to_have_text(["1", "0", "0", "5"])
    tab.main.get_by_role("link", name="Lost").click()
    expect(tab.main.locator(".fn-paragraph:has(.fn-target)")).to_contain_text("See Lost.")


def test_a_cited_sum_opens_a_table_to_sort_and_save_and_each_row_behind_it(chat, notes, visit):
    write(notes, INVOICES)
    chat.script(call("query_notes", {"sql": OWED}), say("The bakery comes to 2,100 [1]."))
    tab = visit()
    tab.ask("How much did each client order?")
    expect(tab.card_titles.first).to_have_text("Round 1 · Worked out a result from 3 rows of your notes")
    tab.sources.get_by_text("Show the table").click()

    sums, behind = tab.dialog.locator("table").first, tab.dialog.locator("table").last
    expect(tab.dialog).to_contain_text(OWED)
    expect(sums.locator("td")).to_have_text(["=1+1 <img src=https://remote.test/i>", "50", "面包店", "2100"])
    tab.dialog.locator(".mark-rect path").first.hover()
    expect(tab.page.locator("#vg-tooltip-element")).to_have_text("=1+1 <img src=https://remote.test/i>: 50")
    expect(tab.dialog.get_by_test_id("stElementToolbar")).to_be_hidden()
    for order in ("ascending", "descending"):
        behind.get_by_role("button", name="value").click()
        expect(behind.locator(f"[aria-sort={order}]")).to_have_text("value")
    expect(behind.locator("td:last-child")).to_have_text(["1200", "900", "50"])
    with tab.page.expect_download() as started:
        tab.button("Save as CSV").first.click()
    assert started.value.path().read_bytes().decode().splitlines() == [
        "\ufeff<b>client,image",
        "'=1+1 <img src=https://remote.test/i>,50",
        "面包店,2100",
    ]

    behind.get_by_role("button", name="invoices/2.md").click()
    expect(tab.dialog.locator(".fn-cited")).to_have_text("amount: 1,200")
    tab.button("← Back to the table").click()
    expect(behind.locator("td:last-child")).to_have_text(["1200", "900", "50"])
    tab.button("See it now, for all notes").click()
    expect(tab.main.get_by_label("SQL query")).to_have_value(OWED)
    expect(tab.main).to_contain_text("Behind it: 3 rows")


def test_a_slow_browser_shows_the_search_of_the_address_in_its_fields(notes, serve, visit):
    """The page runs a second time before the browser has fetched the code of its fields."""
    tab, held = visit(url := serve().url), []
    tab.page.route("**/{TextInput,Multiselect,Selectbox,ButtonGroup}.*.js", lambda route: held.append(route))
    search = "q=medlar&tag=garden&within=fruit&since=2020&mode=exact"
    tab.page.goto(f"{url}/notes?{search}")
    expect(tab.main).to_contain_text("No line")
    write(notes, {"fruit/Medlar.md": "Pick the medlar. #garden"})
    expect(tab.main.locator(".fn-outcome")).to_have_text("1 line in 1 note")
    assert held
    tab.page.unroute_all()
    tab.main.get_by_text("Match case").click()
    expect(tab.main.get_by_placeholder("Find every line")).to_have_value("medlar")
    expect(tab.page).to_have_url(re.compile("case=1"))
    assert set(search.split("&")) < set(re.split("[?&]", tab.page.url))
