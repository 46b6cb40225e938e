"""Files other than Markdown in the page: cited, opened at their place, and downloaded."""

from pathlib import Path

from playwright.sync_api import expect

from tests.documents import canvas, picture, slides, workbook
from tests.folders import write
from tests.servers.chat import call, say

COSTS = [["Costs of the party"], [], ["Item", "Price"], *([f"Thing {n}", n] for n in range(300))]
COSTS[250] = ["Marquee <img src=https://remote.test/i>", 450]


def test_a_cited_row_opens_in_its_sheet_and_the_file_can_be_had(chat, notes, visit):
    write(notes, {"Party.xlsx": (data := workbook(Guests=[["Name"], ["Anna"]], Costs=COSTS))})
    chat.script(call("search_notes", {"query": "marquee", "top_k": 1}), say("The marquee was 450 [1]."))
    tab = visit()
    tab.ask("What did the marquee cost?")
    tab.main.locator(".fn-source").first.click()
    expect(tab.page.locator("div.fn-where")).to_have_text("Party.xlsx · sheet Costs, row 251")
    expect(tab.page.locator(".fn-cited")).to_have_attribute("data-line", "251")
    tab.page.get_by_role("link", name="Read the whole note").click()
    expect(tab.main.locator("tr:has(.fn-target) td")).to_have_text(["251", COSTS[250][0], "450"])
    expect(tab.main.locator(".fn-sheet th")).to_have_text(["Item", "Price"])
    tab.go_to("Get the file itself")
    with tab.page.expect_download() as download:
        tab.main.locator(".fn-download[href]").click()
    assert Path(download.value.path()).read_bytes() == data


def test_slides_cards_and_pictures_open_at_the_hit_and_the_rest_is_listed(notes, serve, visit):
    files = {"Talk.pptx": slides(("Hi", "", ""), ("Pond", "Dig it\nPlant a medlar", "Smile"))}
    files |= {"Plan.canvas": canvas("A **quince** #fruit", {"type": "file", "file": "apple.md"})}
    files |= {
        "gauge.png": picture("Boiler pressure 1.4 bar"),
        "Cellar.md": "![[gauge.png]]",
        "Lease.doc": "x",
    }
    write(notes, files)
    tab = visit(url := f"{serve().url}/notes")
    for query, place in (
        ("medlar", "Slide 2"),
        ("quince", "Card 2"),
        ("presure", "Text read from the picture"),
    ):
        tab.page.goto(f"{url}?q={query}")
        expect(tab.main.locator(".fn-found mark").first).to_be_visible()
        tab.main.locator(".fn-found").first.click()
        expect(tab.main.locator(".fn-target")).to_have_text(place)
    expect(tab.main.locator(".fn-file img[src]")).to_be_visible()
    expect(tab.main.locator(".fn-backlinks")).to_contain_text("Cellar")

    tab.page.goto(f"{url}?q=zeppelin")
    expect(tab.main.locator(".fn-outcome")).to_contain_text("not read yet: 1 .doc")
    tab.go_to("Index health")
    expect(tab.main.locator(".fn-flaw")).to_have_text(
        "1 .docThis format can't be read. Save a copy as .docx."
    )
