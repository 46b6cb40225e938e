import io
import re
from urllib.parse import parse_qs, urlsplit

import PIL.Image
from filelock import FileLock
from playwright.sync_api import expect

from assistant.config.settings import load_settings
from tests.documents import pdf
from tests.folders import age, write
from tests.servers.chat import call, say

ORCHARD = """---
tags: [fruit]
rating: 8
keeper: "[[bees]]"
---
# Orchard

See [[apple#Pruning|how to prune]], [the hive](hives/bees.md), [[Nowhere]] and #fruit/old.
Saplings cost $5 and $10, and grow by $e^x$ a ==good **year**==.

![[plan.png|40]] ![sketch](../assets/my%20sketch.svg) ![[lost.png]]

> [!warning] Frost
> Cover the buds.

- [x] Dig
- [ ] Water

| Tree | UserData |
|---|---|
| Pear | [[bees\\|Hive]] |

```python
print("[[apple]]")
```
"""
OUTLINE = """## Week
\t- DONE Mow
\t  id:: 60ab3eb7-c1e8-47ad-8a18-770896a10c5c
\t\t- #+BEGIN_TIP
\t\t  Ask [the keeper]([[bees]]).
\t\t  #+END_TIP
"""
HOSTILE = """---
title: <img src=//remote.test/title onerror=window.ran=1> :red[x]
tags: ["<script>window.ran=1</script>"]
cover: "![x](https://remote.test/cover)"
---
<script>window.ran=1</script><img src="https://remote.test/a" onerror="window.ran=1">

![a](https://remote.test/b) ![b][c] ![d](//remote.test/d.png) ![[https://remote.test/e.png]]
![[../outside.png]] ![[active.svg|" onload="window.ran=1]] [run](javascript:window.ran=1)
[[apple|<img src=https://remote.test/f>]] $\\includegraphics{https://remote.test/g}$

> [!note] <iframe src="https://remote.test/h">

```mermaid
graph TD; A@{ img: "https://remote.test/i" }
```

<a href="javascript:window.ran=1">a</a> [b](data:text/html,x) <b onclick="window.ran=1">c</b>

[c]: https://remote.test/c
"""
TOUR = f"""# Tour

![[apple#Pruning]]

![[plan.png#icon]] [![Plan](plan.png#wide)](apple.md) <img src="plan.png" width="30"> %%hidden%%

Write to [Ann](mailto:ann@example.org) about the [paper](zotero://select/items/1)[^1].
See [[#^end|the last word]].

> [!faq]- Why?
> Folded text

## Files

[[page.html]] and [[manual.pdf#page=12]]

{"Rain fell. " * 800}

Last word. ^end

[^1]: The small print.
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="30">{}</svg>'


def png():
    PIL.Image.new("RGB", (60, 20), "teal").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def fill(tab, label, text):
    field = tab.main.get_by_role("textbox", name=label, exact=True)
    field.fill(text)
    field.press("Enter")


def test_notes_are_listed_searched_filtered_and_explained(notes, serve, visit):
    write(notes, {f"log/{n:02}.md": f"---\ndate: 2020-01-{n:02}\n---\nRain.\n" for n in range(1, 21)})
    write(notes, {"orchard.md": ORCHARD, "diary.md": "---\nprivate: true\ndate: 2019-02-30\n---\nSecrets."})
    (notes / "broken.pdf").write_bytes(b"not a PDF")
    tab = visit(f"{serve().url}/notes")
    titles, marks = tab.main.locator(".fn-found-title"), tab.main.locator("mark")
    expect(tab.main).to_contain_text("1–20 of 24 notes")
    expect(tab.main.locator(".fn-found", has_text="diary")).to_contain_text("Private")
    tab.go_to("Next")
    expect(titles).to_have_text(["04", "03", "02", "01"])
    fill(tab, "To", "2020-01-02")
    expect(titles).to_have_text(["02", "01"])
    fill(tab, "From", "soon")
    expect(tab.page.get_by_role("alert")).to_contain_text("soon")
    tab.button("Clear filters").click()
    expect(titles).to_have_count(20)
    fill(tab, "Property", "rating>=7")
    expect(titles).to_have_text(["Orchard"])
    tab.button("Clear filters").click()
    expect(titles).to_have_count(20)

    fill(tab, "Search your notes", "swelling")
    expect(marks).to_have_text(["swell"])
    expect(tab.main).to_contain_text("keyword-only")
    fill(tab, "Search your notes", "龙井冲泡")
    expect(marks).to_have_text(["龙井", "冲泡"])
    titles.click()
    expect(tab.main.get_by_role("heading", name="绿茶")).to_be_visible()
    tab.page.go_back()
    expect(marks).to_have_text(["龙井", "冲泡"])
    fill(tab, "Search your notes", "submarine sonar calibration fence")
    expect(tab.main).to_contain_text("seem to have nothing on this")

    tab.go_to("Index health")
    expect(tab.main.locator(".fn-flaw")).to_contain_text(["The file is damaged", "not a real day"])
    tab.main.get_by_role("textbox", name="Search", exact=True).fill("prune in February")
    fill(tab, "Note", "Apple tree")
    expect(tab.main.locator(".fn-explanation")).to_contain_text("apple.md")
    fill(tab, "Note", "broken")
    expect(tab.main.locator(".fn-explanation")).to_contain_text("The file is damaged")
    (notes / "broken.pdf").unlink()
    expect(tab.main.locator(".fn-flaw")).to_contain_text(["not a real day"])
    expect(tab.main).not_to_contain_text("The file is damaged")


def test_a_note_is_read_with_its_images_and_links_and_asked_about(chat, notes, visit):
    files = {"my trees/orchard & co.md": ORCHARD, "hives/bees.md": "Near [[Orchard]].", "week.md": OUTLINE}
    long = "".join(f"## Day {n}\n\n{'Rain fell. ' * 100}\n\n" for n in range(40))
    write(notes, files | {"assets/my sketch.svg": SVG.format(""), "long.md": long})
    (notes / "assets/plan.png").write_bytes(png())
    (notes / "manual.pdf").write_bytes(pdf(["Oil the blade."], ["Store it dry."]))
    tab = visit()
    title, prose = tab.main.locator(".fn-note-title"), tab.main.locator(".fn-reading .fn-prose")
    answer = "Prune it in late February [1].\n\n- [x] Read https://example.org/pruning."
    chat.script(call("search_notes", {"query": "prune February"}), say(answer))
    tab.ask("When do I prune?")
    expect(tab.answers.get_by_role("checkbox", checked=True)).to_be_visible()
    expect(tab.answers.get_by_role("link")).to_have_attribute("href", "https://example.org/pruning")
    tab.sources.first.click()
    tab.dialog.get_by_role("link", name="Read the whole note").click()
    expect(title).to_have_text("Apple tree")

    tab.main.locator(".fn-backlinks").get_by_text("Orchard").click()
    expect(prose).to_contain_text("cost $5 and $10")
    expect(prose.locator(".katex")).to_have_count(1)
    expect(prose.locator("mark")).to_have_text("good year")
    expect(prose.locator(".fn-unresolved")).to_have_text("Nowhere")
    expect(prose.locator(".fn-callout")).to_have_text("Frost")
    expect(prose.get_by_role("checkbox", checked=True)).to_have_count(1)
    expect(prose.locator("td a")).to_have_text("Hive")
    expect(prose.locator("pre").last).to_contain_text('print("[[apple]]")')
    expect(prose.locator("img").first).to_have_js_property("naturalWidth", 60)
    expect(prose.locator("img").last).to_have_js_property("naturalWidth", 30)
    expect(prose.locator(".fn-no-image")).to_contain_text("lost.png")
    expect(tab.main.locator(".fn-backlinks a")).to_have_text(["bees"])  # Linked both ways.
    obsidian = urlsplit(tab.main.get_by_role("link", name="Open in Obsidian").get_attribute("href"))
    assert parse_qs(obsidian.query) == {"path": [str(notes / "my trees/orchard & co.md")]}
    assert "+" not in obsidian.query

    prose.get_by_text("how to prune").click()
    expect(prose.locator(":has(> .fn-target)")).to_have_text("Pruning")
    tab.page.go_back()
    prose.get_by_text("the hive").click()
    expect(title).to_have_text("bees")
    tab.page.reload()
    week = tab.main.locator(".fn-graph").get_by_text("week")
    expect(week).to_have_attribute("target", "_self")
    week.click()
    expect(prose.locator("li li blockquote a")).to_have_text("the keeper")
    expect(prose).not_to_contain_text("60ab3eb7")
    tab.button("Ask about this note").click()
    expect(tab.input).to_have_value("@[[week.md]] ")

    tab.page.goto(f"{tab.url}/notes?note=long.md&heading=day-39")
    expect(prose.get_by_text("Day 39")).to_be_in_viewport()
    tab.main.get_by_role("link", name="Previous").last.click()
    expect(prose.get_by_text("Day 0")).to_be_in_viewport()
    tab.page.goto(f"{tab.url}/notes?note=manual.pdf")
    expect(prose.locator(".fn-pdf-page")).to_have_text(["Page 1Oil the blade.", "Page 2Store it dry."])


def test_a_hostile_note_loads_nothing_remote_and_runs_nothing(notes, serve, visit):
    active = '<script>top.ran=1</script><image href="https://remote.test/j"/>'
    write(notes, {"hostile.md": HOSTILE, "active.svg": SVG.format(active), "../outside.md": "Not yours."})
    (notes.parent / "outside.png").write_bytes(png())
    url = serve(FOOTNOTE_LANG="zh").url
    tab = visit(f"{url}/notes")
    tab.main.get_by_text("onerror=window.ran=1> :red[x]").click()
    expect(tab.main.locator(".fn-prose")).to_contain_text("<script>window.ran=1</script>")
    expect(tab.main.locator(".katex")).to_be_visible()
    expect(tab.main.locator("img")).to_have_js_property("naturalWidth", 30)
    expect(
        tab.main.locator("script, iframe, [onload], [onerror], [onclick], [href^=javascript], [href^=data]")
    ).to_have_count(0)
    tab.main.locator(".fn-tag").click()
    expect(tab.main.locator(".fn-found")).to_have_count(1)
    assert tab.page.evaluate("window.ran") is None
    tab.page.goto(f"{url}/notes?note=../outside.md")
    expect(tab.page.get_by_role("alert")).to_contain_text("无法打开")


def test_the_page_waits_in_plain_sight_while_another_run_reads_the_folder(notes, serve, visit):
    (data := load_settings(notes, {}).data_dir).mkdir(parents=True, exist_ok=True)
    age(notes)
    with FileLock(data / "index.read"):
        tab = visit(f"{serve().url}/notes")
        expect(tab.main).to_contain_text("Another Footnote is reading the notes")
        expect(tab.main.locator(".fn-found")).to_have_count(0)
        write(notes, {"Idea.md": "A medlar."})
        tab.main.get_by_role("textbox").fill("medlar")
        tab.page.keyboard.press("Enter")
        expect(tab.main.locator(".fn-found")).to_contain_text("A medlar.")
        expect(tab.main).to_contain_text("did not wait for 2 files")
    expect(tab.main).not_to_contain_text("did not wait")
    expect(tab.main.locator(".fn-found")).to_contain_text("A medlar.")


def test_back_and_reload_keep_the_search_and_the_place_and_the_screen_follows_the_folder(notes, serve, visit):
    write(notes, {f"log/{n:02}.md": f"---\ndate: 19{n:02}-01-01\n---\nRain {n}.\n" for n in range(10, 75)})
    write(notes, {"orchard.md": ORCHARD})
    tab = visit(f"{serve().url}/notes")
    titles, title = tab.main.locator(".fn-found-title:visible"), tab.main.locator(".fn-note-title")
    box = tab.main.get_by_role("textbox", name="Search your notes")
    for page in (2, 3):
        tab.main.get_by_role("link", name="Next").click()
        expect(tab.main).to_contain_text(f"Page {page} of 4")
    last = titles.filter(has_text="18")
    for go_back in (tab.page.go_back, tab.main.get_by_role("link", name="← Notes").click):
        last.click()
        expect(title).to_have_text("18")
        go_back()
        expect(last).to_be_in_viewport()
    tab.page.reload()
    expect(last).to_be_in_viewport()

    fill(tab, "Search your notes", "saplings")
    expect(titles).to_have_text(["Orchard"])
    expect(tab.main.locator(".fn-near")).to_contain_text("Apple tree")
    titles.click()
    tab.main.locator(".fn-prose .fn-tag").click()
    expect(tab.main.locator(".st-key-notes_tag")).to_contain_text("fruit/old")
    expect(box).to_have_value("")
    tab.page.go_back()
    expect(title).to_have_text("Orchard")
    tab.page.go_back()
    expect(box).to_have_value("saplings")
    expect(tab.main.locator(".st-key-notes_tag")).not_to_contain_text("fruit")
    fill(tab, "Property", "rating")
    expect(tab.button("Clear filters")).to_be_visible()
    tab.page.reload()
    expect(tab.main.get_by_role("textbox", name="Property")).to_have_value("rating")

    write(notes, {"orchard.md": ORCHARD.replace("cost $5", "cost $7")})
    expect(tab.main.locator(".fn-found").first).to_contain_text("cost $7")
    titles.click()
    expect(title).to_have_text("Orchard")
    write(notes, {"orchard.md": "# Grove\n\nNo saplings."})
    expect(title).to_have_text("Grove")
    (notes / "orchard.md").rename(notes / "log/grove.md")
    expect(tab.main.locator(".fn-tree [aria-current]")).to_have_text("grove")
    expect(tab.page).to_have_url(re.compile("note=log%2Fgrove.md"))
    (notes / "log/grove.md").unlink()
    expect(tab.page.get_by_role("alert")).to_contain_text("no such file")
    tab.main.locator(".fn-tree").get_by_role("link", name="apple").click()
    expect(title).to_have_text("Apple tree")


def test_embeds_attachments_and_links_to_places_open_and_a_private_note_says_what_would_work(
    chat, notes, serve, visit
):
    write(notes, {"tour.md": TOUR, "plan.png": png(), "files/page.html": "<script>window.ran=1</script>"})
    write(
        notes,
        {
            "manual.pdf": pdf(*([f"Step {n}."] for n in range(1, 13))),
            "diary.md": "---\nprivate: true\n---\nMine.",
        },
    )
    tab = visit(f"{serve().url}/notes?note=tour.md")
    prose = tab.main.locator(".fn-reading .fn-prose")
    expect(prose.locator(".fn-embed")).to_contain_text("before the buds swell")
    expect(prose).not_to_contain_text("hidden")
    for picture in range(3):
        expect(prose.locator("img").nth(picture)).to_have_js_property("naturalWidth", 60)
    expect(prose.locator("a:has(img)")).to_have_attribute("href", "?note=apple.md")
    expect(prose.get_by_role("link", name="Ann")).to_have_attribute("href", "mailto:ann@example.org")
    expect(prose.get_by_role("link", name="paper")).to_have_attribute("href", "zotero://select/items/1")
    expect(prose.get_by_text("Folded text")).to_be_hidden()
    prose.get_by_text("Why?").click()
    expect(prose.get_by_text("Folded text")).to_be_visible()
    prose.locator("sup button").click()
    expect(prose.get_by_text("The small print")).to_be_in_viewport()
    prose.get_by_role("link", name="the last word").click()
    expect(prose.locator(":has(> .fn-target)")).to_have_text("Last word.")
    expect(prose.get_by_text("Last word.", exact=True)).to_be_in_viewport()
    tab.main.locator(".fn-outline").get_by_text("Files").click()
    expect(prose.locator(":has(> .fn-target)")).to_have_text("Files")

    prose.get_by_role("link", name="page.html").click()
    with tab.page.expect_download() as started:
        tab.main.locator(".fn-download[href]").click()
    assert (
        started.value.suggested_filename == "page.html" and b"<script>" in started.value.path().read_bytes()
    )
    kind = "async link => (await (await fetch(link.href)).blob()).type"
    assert tab.main.locator(".fn-download").evaluate(kind) == "application/octet-stream"
    tab.main.get_by_role("link", name="Back to the note").click()
    prose.get_by_role("link", name="manual.pdf › Page 12").click()
    expect(prose.locator(".fn-target")).to_have_text("Page 12")

    tab.main.locator(".fn-tree").get_by_role("link", name="diary").click()
    expect(prose).to_have_text("Mine.")
    tab.button("Ask about this note").click()
    expect(tab.main).to_contain_text("choose a model that runs on this machine")
    tab.main.get_by_role("link", name="Open Settings").click()
    expect(tab.page).to_have_url(re.compile("/settings"))
