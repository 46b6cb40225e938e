"""For `.ci/check-install`: the page on the given port answers from the samples, with the safe defaults."""

import shutil
import socket
import sys

from playwright.sync_api import expect, sync_playwright

from tests.folders import eventually
from tests.ui.browsing import PATIENCE_SECONDS, Tab
from tests.ui.conftest import QUIET


def listening(host, port):
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0


port = int(sys.argv[1])
eventually(lambda: listening("127.0.0.1", port))
expect.set_options(timeout=PATIENCE_SECONDS * 1000)
with sync_playwright() as playwright:
    context = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_context()
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    tab = Tab(context, f"http://127.0.0.1:{port}")
    tab.ask("When do I prune the apple tree?")
    expect(tab.answers).to_contain_text("late February")
    assert "content-security-policy" in context.request.get(tab.url).headers
    assert tab.foreign_requests + tab.errors == []
