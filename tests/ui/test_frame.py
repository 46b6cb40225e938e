import socket
import sys
import threading
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from assistant.ui import folders
from tests.servers.chat import call, say
from tests.ui.browsing import APP, PATIENCE_SECONDS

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
    expect(tab.dialog.locator("mark").last).to_have_text(f"Zebra {LOUD}")
    assert LOUD in shown(tab.dialog.get_by_role("heading"))
    expect(tab.page.locator("img")).to_have_count(0)


def shown(element):
    return element.text_content().replace("\u2060", "")


def test_the_page_works_in_chinese_on_a_dark_phone(serve, visit):
    tab = visit(serve(FOOTNOTE_LANG="zh").url, viewport={"width": 360, "height": 740}, color_scheme="dark")
    tab.ask("龙井用多少度的水？")

    expect(tab.card_titles).to_have_text(["第 1 轮 · search_notes"])
    expect(tab.answers).to_contain_text("八十度")
    expect(tab.page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(25, 27, 27)")
    tab.button("存为笔记").click()
    expect(tab.button("批准")).to_be_visible()
    assert tab.main.evaluate("main => main.scrollWidth <= main.clientWidth")
    for page, button in (("changes", "批准"), ("memory", "记住"), ("compare", "开始对比")):
        tab.page.goto(f"{tab.url}/{page}")
        expect(tab.page.locator(".fn-lead")).to_be_visible()
        expect(tab.button(button)).to_be_visible()
        assert tab.main.evaluate("main => main.scrollWidth <= main.clientWidth")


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
    assert app.status[0].label == "**Round 1 · search\\_notes**"
    assert any("late February" in element.value for element in app.markdown)
