"""A real `streamlit run app.py`, and a browser tab with the things a user does in it."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Error as BrowserError
from playwright.sync_api import expect

from tests.folders import eventually

APP = Path(__file__).parents[2] / "app.py"
STREAMLIT = (sys.executable, "-m", "streamlit", "run", str(APP), "--server.port=0", "--")
# Far more than anything takes, so that a loaded machine fails nothing.
PATIENCE_SECONDS = 90


class Server:
    """It inherits the test's environment and working folder, and takes any free port."""

    def __init__(self, command, log, env):
        self.log = log
        with log.open("w") as output:
            env = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true", "PYTHONUTF8": "1"} | env
            self.process = subprocess.Popen(command, env=env, stdout=output, stderr=subprocess.STDOUT)

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    @property
    def url(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := re.search(r"http://[\d.]+:\d+", self.output)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.05)
        return found[0]

    def stop(self):
        self.process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


class Tab:
    def __init__(self, context, url):
        self.page = page = context.new_page()
        self.url = url
        self.foreign_requests, self.errors = [], []
        page.route(re.compile(f"^(?!http://{re.escape(urlsplit(url).netloc)}/)"), self._refuse)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        # What the policy blocks never becomes a request, but it is still a fault of the page.
        page.on(
            "console", lambda line: "Content Security Policy" in line.text and self.errors.append(line.text)
        )
        self.sidebar = page.get_by_test_id("stSidebar")
        self.main = page.locator(".stMain")
        self.dialog = page.get_by_role("dialog")
        self.input = page.get_by_test_id("stChatInputTextArea")
        self.questions = page.locator(".fn-question")
        self.answers = page.locator(".fn-prose")
        self.sources = page.locator(".fn-source")
        self.cards = page.locator("[class*=st-key-rounds_] details:has(> summary strong)")
        self.card_titles = self.cards.locator("> summary strong")
        self.review = page.locator("[class*=st-key-review_]")
        self.decisions = page.locator("[class*=st-key-decision_]")
        page.goto(url)

    def _refuse(self, route):
        self.foreign_requests.append(route.request.url)
        route.abort()

    def button(self, name):
        return self.page.get_by_role("button").filter(has=self.page.get_by_text(name, exact=True))

    def send(self, question):
        self.input.fill(question)
        self.input.press("Enter")

    def ask(self, question):
        """Wait until the turn has ended and the page has been redrawn for it."""
        self.send(question)
        turn = self.page.locator("[class*=st-key-turn_]").last
        expect(turn.locator(".fn-question")).to_have_text(question)
        expect(turn.locator(".fn-closing")).to_be_visible()
        expect(self.page.locator(".st-key-stop")).to_have_count(0)

    def open_card(self, position):
        card = self.cards.nth(position)
        # By keyboard, because a click can miss while another card unfolds and the page scrolls after it.
        card.locator("> summary").press("Enter")
        return card

    def go_to(self, page):
        """Until it holds: the menu closes if it is redrawn before the page's script has loaded."""
        if page not in ("Routines", "Changes", "Check", "Memory", "Compare", "Usage", "Settings"):
            self.main.get_by_role("link", name=page).first.click()
            return
        menu = self.page.locator(".st-key-more_pages")

        def try_once():
            with suppress(BrowserError):
                if not menu.is_visible():
                    self.page.locator(".fn-more summary").click()
                menu.get_by_role("link", name=page).first.click(timeout=3000)
                return True

        eventually(try_once, PATIENCE_SECONDS)

    def open_folder(self, path):
        """In the chooser."""
        self.page.get_by_label("Browse, or paste a path").fill(str(path))
        self.button("Open this folder").click()

    def pick(self, label, option):
        """Until it holds: the list closes if the page scrolls or is redrawn."""
        box = self.page.get_by_role("combobox", name=label)

        def try_once():
            with suppress(BrowserError):
                box.click()
                box.fill(option)
                self.page.get_by_role("option", name=option).first.click(timeout=3000)
                return True

        eventually(try_once, PATIENCE_SECONDS)

    def choose(self, action):
        """From the menu of the only conversation listed."""
        self.button("Conversation menu").click()
        self.page.get_by_role("menuitem", name=action).click()

    def download(self):
        with self.page.expect_download() as started:
            self.button("Download").click()
        return started.value.path()
