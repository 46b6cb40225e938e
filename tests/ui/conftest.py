import shutil
import time

import pytest
from playwright.sync_api import Locator, expect, sync_playwright

from tests.ui.browsing import PATIENCE_SECONDS, STREAMLIT, Server, Tab

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
APPLE = """# Apple tree

Planted by the south fence.

## Pruning

Prune the apple tree in late February, before the buds swell.
"""


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, which other tests would meet."""
    if not (executable := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("The browser tests need Chromium on PATH (on Debian: apt-get install chromium).")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture(autouse=True)
def human_pace(monkeypatch):
    """A test can type and press again so soon that the page would take it for a double click."""
    last = {}

    def paced(action):
        def act(locator, *arguments, **options):
            key = repr(locator).partition("selector=")[2]
            time.sleep(max(last.get(key, 0) + 0.8 - time.monotonic(), 0))
            action(locator, *arguments, **options)
            last[key] = time.monotonic()

        return act

    for name in ("click", "press"):
        monkeypatch.setattr(Locator, name, paced(getattr(Locator, name)))


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "garden"
    folder.mkdir()
    (folder / "apple.md").write_text(APPLE, encoding="utf-8")
    (folder / "tea.md").write_text("# 绿茶\n\n龙井要用八十度的水冲泡，不要盖上杯盖。\n", encoding="utf-8")
    return folder


@pytest.fixture
def serve(tmp_path, notes):
    """Keyword arguments are settings. Ask for `chat` or `tavily` too, and the app uses them."""
    servers = []

    def start(command=(*STREAMLIT, "--notes", str(notes)), **settings):
        servers.append(Server(command, tmp_path / f"server-{len(servers)}.log", settings))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
    for server in servers:
        assert "Traceback" not in server.output, server.output


@pytest.fixture
def visit(browser, serve):
    """Every test also shows that the page threw no error and asked no other origin for anything."""
    tabs = []

    def open_tab(url=None, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        tabs.append(Tab(context, url or serve().url))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    assert [fault for tab in tabs for fault in tab.foreign_requests + tab.errors] == []
