"""Notion from the user's side: syncing, settling conflicts, and sending a journal record."""

import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, Literal

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from assistant.claims.export import inert
from assistant.edits.relink import Graph
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.notion.ledger import Ledger, conflicted
from assistant.notion.limits import Pace, Rejected
from assistant.notion.pages import Page, Progress, Report, id_in, page_id, printable, read_page
from assistant.react import transcript
from assistant.storage.database import Database
from assistant.workspace.edits import Edits
from assistant.workspace.history import History
from assistant.workspace.turn import Parts

if TYPE_CHECKING:
    from assistant.notion.api import Api
    from assistant.notion.conflicts import Conflict
    from assistant.notion.journal import Written

_CHOICES = 50
# Notion takes 500 KB and 1,000 blocks in one request.
_JOURNAL_KB = 450
_JOURNAL_LINES = 1000


@dataclass(frozen=True)
class SyncState:
    """`error` and `time` are of the last sync to end, and `report` and `synced` of the last to complete."""

    running: bool = False
    progress: Progress | None = None
    report: Report | None = None
    error: str | None = None
    time: datetime | None = None
    synced: datetime | None = None


_STATE = TypeAdapter(SyncState)


class Notion:
    def __init__(self, parts: Parts, database: Database, history: History, edits: Edits) -> None:
        # Of the sync that is running in this process.
        self._progress: Progress | None = None
        # An outcome that could not be saved, as on a full drive.
        self._unsaved: SyncState | None = None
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

    @property
    def running(self) -> bool:
        return self._progress is not None

    @property
    def state(self) -> SyncState:
        """The outcome is that of any process, and lasts through a restart."""
        progress = self._progress  # First, since a sync saves its outcome before it stops running.
        saved, unsaved = self._saved(), self._unsaved
        if unsaved and unsaved.time and not (saved.time and saved.time > unsaved.time):
            saved = replace(saved, error=unsaved.error, time=unsaved.time)
        return replace(saved, running=progress is not None, progress=progress)

    def close(self) -> None:
        self.pace.stop.set()
        if self._worker:
            self._worker.join(5)

    def sync(
        self, on_progress: Callable[[Progress], None] | None = None, restore: Collection[str] = ()
    ) -> Report:
        """Waits for any other sync. `restore` names pages whose missing files to write again, or "all"."""
        from assistant.notion.mirror import Mirror

        def tell(progress: Progress) -> None:
            self._progress = progress
            if on_progress:
                on_progress(progress)

        wanted = {"all" if page == "all" else page_id(page) for page in restore}
        try:
            with self._connected() as api, self._locked("sync", lambda: tell(Progress("waiting"))):
                tell(Progress("listing"))
                report = Mirror(api, self._settings.notes_dir, *self._ledger(), wanted, self._named).run(tell)
                now = datetime.now(UTC)
                self._save(SyncState(report=report, time=now, synced=now))
                return report
        except (sqlite3.Error, OSError) as error:
            self._failed(problem := t("notion.storage_failed", reason=error))
            raise FootnoteError(problem) from error
        except Exception as error:
            known = isinstance(error, FootnoteError)
            self._failed(self._settings.without_keys(str(error) if known else repr(error)))
            raise
        finally:
            self._progress = None

    def start(self, restore: Collection[str] = ()) -> bool:
        """Sync in the background, with the outcome in `state`. False if a sync is running already."""
        with self._starting:
            if self._progress or self.pace.stop.is_set():
                return False
            self._progress = Progress("listing")
            worker = threading.Thread(
                target=self._sync_quietly, args=(restore,), name="notion-sync", daemon=True
            )
            worker.start()
            self._worker = worker
            return True

    def conflicts(self) -> dict[str, str]:
        """The path of each page that waits to be settled, by its id."""
        with suppress(SettingsError):  # The folder can't be used, as a sync says.
            return conflicted(self._database, self._folder())
        return {}

    def conflict(self, page: str) -> "Conflict":
        from assistant.notion.conflicts import conflict_of

        return conflict_of(self._settings.notes_dir, self._ledger()[1], page)

    def settle(self, shown: "Conflict", keep: Literal["mine", "theirs"]) -> str | None:
        """Refused if either side is no longer as `shown`. Returns where the user's version was put aside."""
        from assistant.notion.conflicts import keep_mine, take_theirs

        def refuse() -> None:
            raise FootnoteError(t("notion.syncing"))

        root, index, kept = self._settings.notes_dir, self._parts.index, None
        with self._locked("sync", refuse):
            if keep == "mine":
                keep_mine(root, self._ledger()[1], shown)
            else:
                index.refresh()
                private, mark = shown.path in index.private().reasons, self._parts.user_data.marked_private
                kept = take_theirs(root, self._ledger()[1], shown, private, mark)
            if report := (saved := self._saved()).report:
                report.conflicts = [problem for problem in report.conflicts if problem.id != shown.id]
                report.updated += [shown.path] * (keep == "theirs")
                report.unchanged += keep == "mine"
                self._save(saved)
        return kept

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
        known = transcript.secrets_of(user_data, log)
        # The record has made their `<` harmless, as it has every other.
        (secrets := self._parts.door.secrets(known | set(map(inert, known)))).learn(markdown)
        title, markdown = secrets.masked(title), secrets.masked(markdown)
        # The first line is the heading, for which the page has its title.
        text = to_notion(markdown.partition("\n")[2])
        if len(text.encode()) > _JOURNAL_KB * 1000 or text.count("\n") >= _JOURNAL_LINES:
            raise FootnoteError(t("notion.journal_too_long", size=_JOURNAL_KB, lines=_JOURNAL_LINES))
        return printable(title), text

    def as_shown(self, text: str) -> str:
        """A record in Notion's dialect, as the ordinary Markdown that shows what its page will."""
        from assistant.notion.note import Links, to_markdown

        return to_markdown(text, Links("", {}))

    def write_journal(self, conversation: str, page: str, approved_text: str) -> "Written":
        """Makes a subpage of `page`, if the record is still the text that the user approved."""
        from assistant.notion.journal import write_once

        parent = page_id(page)
        with self._connected() as api, self._locked("journal", lambda: None):
            title, text = self.journal_preview(conversation)
            if text != approved_text:
                raise FootnoteError(t("notion.journal_changed"))
            return write_once(api, self._database, parent, title, text)

    def _folder(self) -> str:
        from assistant.notion.mirror import mirror_folder

        return mirror_folder(self._settings.notes_dir, self._settings.notion_folder)

    def _ledger(self) -> tuple[str, Ledger]:
        return (folder := self._folder()), Ledger(self._database, folder)

    def _named(self) -> set[str]:
        (index := self._parts.index).refresh()
        return Graph(index.copy()).linked().union(index.private().listed.values())

    def _saved(self) -> SyncState:
        with self._database.read() as db, self._database.decoding():
            query = "SELECT outcome FROM notion_syncs WHERE folder = ?"
            row = db.execute(query, (self._settings.notion_folder,)).fetchone()
            return _STATE.validate_json(row[0]) if row else SyncState()

    def _save(self, outcome: SyncState) -> None:
        with self._database.write() as db:
            row = (self._settings.notion_folder, _STATE.dump_json(outcome).decode())
            db.execute("INSERT OR REPLACE INTO notion_syncs VALUES (?, ?)", row)

    def _failed(self, error: str) -> None:
        if self.configured:  # Otherwise there was no sync, and the error would greet whoever sets one up.
            now = datetime.now(UTC)
            try:
                self._save(replace(self._saved(), error=error, time=now))
            except FootnoteError:
                self._unsaved = SyncState(error=error, time=now)

    def _sync_quietly(self, restore: Collection[str]) -> None:
        with suppress(FootnoteError):  # It is in `state`.
            self.sync(restore=restore)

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
