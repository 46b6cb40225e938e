"""Notion from the user's side: syncing now, in the background or on a timer, and sending a journal record."""

import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.notion.ledger import Ledger
from assistant.notion.limits import Pace, Rejected
from assistant.notion.pages import Page, Progress, Report, id_in, one_line, page_id, read_page
from assistant.react import transcript
from assistant.storage.database import Database
from assistant.workspace.edits import Edits
from assistant.workspace.history import History
from assistant.workspace.turn import Parts

if TYPE_CHECKING:
    from assistant.notion.api import Api
    from assistant.notion.journal import Written

_CHOICES = 50
# Notion takes 500 KB and 1,000 blocks in one request.
_JOURNAL_KB = 450
_JOURNAL_LINES = 1000


@dataclass(frozen=True)
class SyncState:
    """`error` and `time` are of the last sync to end in this process, `report` of the last to complete."""

    running: bool = False
    progress: Progress | None = None
    report: Report | None = None
    error: str | None = None
    time: datetime | None = None


class Notion:
    def __init__(self, parts: Parts, database: Database, history: History, edits: Edits) -> None:
        self.state = SyncState()
        self.pace = Pace()
        self._parts = parts
        self._settings = parts.settings
        self._database = database
        self._history = history
        self._edits = edits
        self._starting = threading.Lock()
        self._worker: threading.Thread | None = None
        self._timer: threading.Thread | None = None

    @property
    def configured(self) -> bool:
        return bool(self._settings.notion_token)

    def close(self) -> None:
        self.pace.stop.set()
        if self._worker:
            self._worker.join(5)

    def sync(
        self, on_progress: Callable[[Progress], None] | None = None, restore: Collection[str] = ()
    ) -> Report:
        """Waits for any other sync. `restore` names pages whose missing files to write again, or "all"."""
        from assistant.notion.mirror import Mirror, mirror_folder

        def tell(progress: Progress) -> None:
            self.state = replace(self.state, running=True, progress=progress)
            if on_progress:
                on_progress(progress)

        root = self._settings.notes_dir
        report, problem = self.state.report, None
        try:
            wanted = {"all" if page == "all" else page_id(page) for page in restore}
            with self._connected() as api, self._locked("sync", lambda: tell(Progress("waiting"))):
                tell(Progress("listing"))
                folder = mirror_folder(root, self._settings.notion_folder)
                report = Mirror(api, root, folder, Ledger(self._database, folder), wanted).run(tell)
                return report
        except FootnoteError as error:
            problem = str(error)
            raise
        except (sqlite3.Error, OSError) as error:
            problem = t("notion.storage_failed", reason=error)
            raise FootnoteError(problem) from error
        finally:
            self.state = SyncState(report=report, error=problem, time=datetime.now(UTC))

    def start(self) -> bool:
        """Sync in the background, with the outcome in `state`. False if a sync is running already."""
        with self._starting:
            if self.state.running or self.pace.stop.is_set():
                return False
            self.state = replace(self.state, running=True, progress=Progress("listing"))
            worker = threading.Thread(target=self._sync_quietly, name="notion-sync", daemon=True)
            worker.start()
            self._worker = worker
            return True

    def follow(self) -> None:
        """With NOTION_SYNC_MINUTES, sync now and then at that interval, until `close`."""
        with self._starting:
            if (minutes := self._settings.notion_minutes) and self.configured and not self._timer:
                self._timer = threading.Thread(target=self._repeat, args=(minutes * 60,), daemon=True)
                self._timer.start()

    def pages(self, query: str = "") -> list[Page]:
        """Shared pages by title, the last edited first. An id or an address finds that page."""
        if id_in(query):
            return [self.page(query)]
        found = []
        with self._connected() as api:
            for item in islice((i for i in api.search(query.strip()) if i.get("object") == "page"), _CHOICES):
                with suppress(Rejected):  # Search may describe a page only in part.
                    found.append(read_page(item))
        return [page for page in found if not page.trashed]

    def page(self, page: str) -> Page:
        with self._connected() as api:
            found = read_page(api.page(page_id(page)))
        if found.trashed:
            raise FootnoteError(t("notion.trashed", title=found.title))
        return found

    def journal_preview(self, conversation: str) -> tuple[str, str]:
        """The title and the exact text that `write_journal` would send, in Notion's dialect."""
        from assistant.notion.journal import to_notion

        title, markdown = self._edits.journal_text(conversation)
        user_data, log = self._parts.user_data, self._history.log(conversation)
        if user_data.now().covers(transcript.drawn_on(log)):
            raise FootnoteError(t("notion.private"))
        (secrets := self._parts.door.secrets(transcript.secrets_of(user_data, log))).learn(markdown)
        title, markdown = secrets.masked(title), secrets.masked(markdown)
        # The first line is the heading, for which the page has its title.
        text = to_notion(markdown.partition("\n")[2])
        if len(text.encode()) > _JOURNAL_KB * 1000 or text.count("\n") >= _JOURNAL_LINES:
            raise FootnoteError(t("notion.journal_too_long", size=_JOURNAL_KB, lines=_JOURNAL_LINES))
        return one_line(title), text

    def write_journal(self, conversation: str, page: str, approved_text: str) -> "Written":
        """Makes a subpage of `page`, if the record is still the text that the user approved."""
        from assistant.notion.journal import write_once

        parent = page_id(page)
        with self._connected() as api, self._locked("journal", lambda: None):
            title, text = self.journal_preview(conversation)
            if text != approved_text:
                raise FootnoteError(t("notion.journal_changed"))
            return write_once(api, self._database, parent, title, text)

    def _sync_quietly(self) -> None:
        with suppress(FootnoteError):  # It is in `state`.
            self.sync()

    def _repeat(self, seconds: int) -> None:
        self.start()
        while not self.pace.stop.wait(seconds):
            self.start()

    def _connected(self) -> "closing[Api]":
        if not self._settings.notion_token:
            raise SettingsError(t("notion.no_token"))
        from assistant.notion.api import Api

        return closing(
            Api(self._settings.notion_token, self._settings.notion_url, self.pace, self._parts.door)
        )

    @contextmanager
    def _locked(self, name: str, on_wait: Callable[[], None]) -> Iterator[None]:
        """Against other threads and processes. The system frees it when its holder is killed."""
        lock = FileLock(self._settings.data_dir / f"notion-{name}.lock")
        while not lock.is_locked:
            self.pace.check()
            try:
                lock.acquire(timeout=0.2)
            except Timeout:
                on_wait()
        try:
            yield
        finally:
            lock.release()
