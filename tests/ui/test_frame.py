import re
import socket
import sys
import threading
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.testing.v1 import AppTest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from assistant import Workspace
from assistant.ui import folders
from tests.folders import eventually
from tests.servers.chat import call, say
from tests.ui.browsing import APP, PATIENCE_SECONDS

# All that a reader sees or hears. An icon is drawn from its English name.
WORDS = """() => {
  const hidden = document.head.appendChild(document.createElement("style"));
  hidden.textContent = "[data-testid=stIconMaterial], code, [aria-hidden=true] { display: none !important }";
  const named = [...document.querySelectorAll("button, input, textarea, a")].filter((e) => e.offsetParent);
  const names = named.flatMap((e) => ["aria-label", "placeholder", "title"].map((n) => e.getAttribute(n)));
  return [document.body.innerText, ...names.filter(Boolean)].join(" ");
}"""
NAMES = {"Footnote", "Tavily", "Notion", "Ollama", "OpenAI", "API", "token", "zip", "garden", "deepseek"}
NAMES |= {"SQL", "Dataview", "Logseq", "TODO", "DEADLINE"}
LOUD = "![a](https://example.org/a.png) :red[x] :tada: :material/home: :streamlit: $x$ a -> b <b>*c*</b>"
ANSWER = r"""![inline](https://example.org/1.png) ![named][image] <img src="https://example.org/2.png">

:red[x] :tada: :material/home: a -> b, $5 and $10, but $r^2$ [1].

| Tree | Month |
|---|---|
| Apple | `:streamlit:` |

```mermaid
flowchart LR
  A@{ img: "https://example.org/3.png" }
```

$$\includegraphics{https://example.org/4.png} <img src="https://example.org/5.png">$$

[image]: https://example.org/6.png
"""


def test_outside_text_stays_text_while_maths_code_and_tables_render(chat, notes, visit):
    (notes / "loud.md").write_text(f"---\ntitle: '{LOUD}'\n---\nZebra {LOUD}\n")
    gate = threading.Event()
    search = call("search_notes", {"query": "zebra"}, thought=LOUD, reasoning=LOUD)
    chat.script(search, say(ANSWER, hold=gate))
    tab = visit()
    tab.send(LOUD)
    expect(tab.answers).to_contain_text("Image not loaded: inline")
    gate.set()
    expect(tab.sources).to_contain_text(LOUD)

    expect(tab.answers).to_contain_text(":red[x] :tada: :material/home: a -> b, $5 and $10, but")
    expect(tab.answers.locator(".fn-inline-maths .katex")).to_have_count(1)
    expect(tab.answers.locator("td code")).to_have_text(":streamlit:")
    expect(tab.answers.locator("pre")).to_contain_text("flowchart LR")
    expect(tab.questions).to_have_text(LOUD)
    assert shown(tab.cards.first.locator("> summary em")) == f"💭 {LOUD}"
    assert shown(tab.sidebar.locator("[class*=st-key-resume_] p")).startswith(LOUD[:55])
    tab.open_card(0)
    tab.sources.click()
    expect(tab.dialog.locator('[data-line="4"]')).to_have_text(f"Zebra {LOUD}")
    assert LOUD in shown(tab.dialog.get_by_role("heading"))
    expect(tab.page.locator("img")).to_have_count(0)


def shown(element):
    return element.text_content().replace("\u2060", "")


def test_the_page_works_in_chinese_on_a_dark_phone(serve, visit):
    tab = visit(serve(FOOTNOTE_LANG="zh").url, viewport={"width": 360, "height": 740}, color_scheme="dark")
    tab.ask("龙井用多少度的水？")

    expect(tab.card_titles).to_have_text(["第 1 轮 · 在笔记中搜索了“龙井用多少度的水？”：找到 1 段"])
    expect(tab.answers).to_contain_text("八十度")
    expect(tab.page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(25, 27, 27)")
    tab.button("存为笔记").click()
    tab.button("预览笔记").click()
    expect(tab.button("批准")).to_be_visible()
    assert tab.main.evaluate("main => main.scrollWidth <= main.clientWidth")
    for page, button in (("changes", "批准"), ("memory", "记住"), ("compare", "开始对比")):
        tab.page.goto(f"{tab.url}/{page}")
        expect(tab.page.locator(".fn-lead")).to_be_visible()
        expect(tab.button(button)).to_be_visible()
        assert tab.main.evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_poll_that_a_slow_browser_sends_for_the_page_it_has_left_breaks_nothing(serve, visit):
    tab, polls = visit(serve().url + "/settings"), []

    def keep(data):
        if BackMsg.FromString(data).rerun_script.is_auto_rerun:
            polls.append(list(data))

    tab.page.on("websocket", lambda opened: opened.on("framesent", keep))
    tab.page.add_init_script(
        "const send = WebSocket.prototype.send;"
        "WebSocket.prototype.send = function (data) { window.socket = this; send.call(this, data) }"
    )
    tab.page.reload()
    eventually(lambda: tab.page.wait_for_timeout(100) or len(polls) >= 3)
    late = polls[-3:]
    tab.button("New conversation").click()
    expect(tab.input).to_be_visible()
    for _ in range(5):  # While the chat is drawn, and after.
        tab.page.evaluate("polls => polls.forEach((poll) => socket.send(new Uint8Array(poll)))", late)
        tab.page.wait_for_timeout(300)
    tab.ask("When do I prune the apple tree?")
    assert "settings" not in tab.page.url

    # One that follows straight on the click for another page.
    late = polls[-2:]
    tab.page.evaluate(
        "polls => { socket.send = (data) => { delete socket.send;"
        " [data, ...polls.map((poll) => new Uint8Array(poll))].forEach((each) => socket.send(each)) } }",
        late,
    )
    tab.go_to("Notes")
    expect(tab.main.get_by_role("link", name="Privacy")).to_be_visible()


def test_on_a_phone_the_menus_close_and_changes_comes_forward_while_an_edit_waits(notes, visit):
    tab = visit(viewport={"width": 375, "height": 740}, has_touch=True)
    pages = tab.page.locator(".st-key-pages a:visible")
    expect(pages).to_have_text(["Chat", "Notes", "Tasks", "Research"])
    tab.go_to("Settings")
    expect(tab.main).to_contain_text("Chat model")
    expect(tab.page.locator(".st-key-more_pages")).to_be_hidden()

    with Workspace.open(notes) as elsewhere:
        started, *_ = elsewhere.ask("When do I prune the apple tree?")
        elsewhere.edits.journal(started.conversation)
    expect(pages).to_have_text(["Chat", "Notes", "Tasks", "Changes (1)"])
    expect(tab.page.locator(".fn-more")).to_be_in_viewport(ratio=1)
    tab.page.locator(".fn-more summary").click()
    expect(pages.filter(has_text="Research")).to_have_count(1)

    tab.page.get_by_test_id("stExpandSidebarButton").click()
    expect(tab.sidebar).to_have_attribute("data-collapsed", "false")
    targets = tab.page.locator(":is(.st-key-pages, [data-testid=stSidebar]) :is(a, button, summary):visible")
    assert min(targets.evaluate_all("all => all.map((each) => each.offsetHeight)")) >= 44
    tab.button("New conversation").click()
    expect(tab.sidebar).to_have_attribute("data-collapsed", "true")
    expect(tab.input).to_be_in_viewport()


def test_every_page_is_all_chinese(chat, notes, serve, visit):
    (notes / "apple.md").unlink()
    (notes / "tea.md").rename(notes / "绿茶.md")
    url = serve(FOOTNOTE_LANG="zh").url
    tab, english = visit(url), {}
    for page in ("", "notes", "tasks", "research", "changes", "memory", "compare", "usage", "settings"):
        tab.page.goto(f"{url}/{page}")
        expect(tab.sidebar).to_contain_text("Tavily")
        expect(tab.page.locator("html")).to_have_attribute("lang", "zh-CN")
        if (
            words := set(re.findall(r"(?<![\w./:-])[A-Za-z]{3,}(?![\w./:-])", tab.page.evaluate(WORDS), re.A))
            - NAMES
        ):
            english[page] = words
    assert not english, str(english)


def launching(notes, port):
    code = f"from assistant.ui.server import launch; raise SystemExit(launch({str(notes)!r}, {port}))"
    return sys.executable, "-c", code


def test_launch_serves_on_loopback_with_a_policy_and_for_local_host_names_only(notes, serve):
    server = serve(launching(notes, 0))
    host, port = server.url.removeprefix("http://").split(":")
    assert host == "127.0.0.1"
    with build_opener(ProxyHandler({})).open(server.url) as response:
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]

    def open_socket(name):
        connection = socket.create_connection((host, int(port)))
        with connection, connect(f"ws://{name}:{port}/_stcore/stream", sock=connection, open_timeout=None):
            pass

    open_socket("localhost")
    with pytest.raises(InvalidStatus):
        open_socket("rebound.example")

    second = serve(launching(notes, port))
    assert second.process.wait(PATIENCE_SECONDS) == 1
    assert f"Port {port} is not available" in second.output
    assert server.stop() == 0


def test_the_page_answers_with_no_browser(notes, monkeypatch, request):
    monkeypatch.setenv("NOTES_DIR", str(notes))
    request.addfinalizer(folders.close_all)
    app = AppTest.from_file(APP, default_timeout=PATIENCE_SECONDS).run()
    app.chat_input[0].set_value("When do I prune the apple tree?").run()
    workspace = folders.workspace_for(folders.settings_for(None))
    if run := workspace.running(workspace.conversations.recent()[0].id):
        assert run.wait(PATIENCE_SECONDS)
    app.run()

    assert not app.exception
    assert app.status[0].label.startswith("**Round 1 · Searched your notes")
    assert any("late February" in element.value for element in app.markdown)
