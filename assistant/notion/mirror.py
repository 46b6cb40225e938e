"""One sync. Each page is recorded as it is written, so the next sync resumes by skipping what is done."""

import json
import os
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from assistant.edits import naming, writer
from assistant.edits.splices import Refused
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.notion import note, reading
from assistant.notion.api import Api
from assistant.notion.ledger import Entry, Ledger, changed, digest, is_untouched, page_of, put, recover
from assistant.notion.limits import NotShared, Rejected, Unavailable
from assistant.notion.note import Links, to_markdown
from assistant.notion.pages import Json, Page, Problem, Progress, Report, id_in, read_page
from assistant.notion.reading import Lineage, is_private
from assistant.text.terms import folded
from assistant.vault.files import digest_of
from assistant.vault.names import clean_name
from assistant.vault.walk import walk

# Edit times are rounded to the minute, so a page read this soon can change again under the same time.
_SETTLING = timedelta(minutes=2)
# This many pages failing in a row means that the service is.
_OUTAGE = 3
# Raise it when more of a page is fetched, and the next sync reads every page again.
_EDITION = 2


def mirror_folder(root: Path, name: str) -> str:
    try:
        folder = naming.new_path(root, f"{name}/{'0' * 32}").rpartition("/")[0]
        writer.check_writable(root, f"{folder or '.'}/{'0' * 32}.md", None)
    except Refused as error:
        raise SettingsError(t("notion.bad_folder", value=name, reason=error)) from None
    return folder or "."


class Mirror:
    """`restore` holds the ids of pages to write again if their file is missing, or "all".

    `named` gives the files that the user refers to by name. They keep it when their page is renamed.
    """

    def __init__(
        self,
        api: Api,
        root: Path,
        folder: str,
        ledger: Ledger,
        restore: Collection[str],
        named: Callable[[], Collection[str]],
    ) -> None:
        self._api = api
        self._root = root
        self._folder = folder
        self._ledger = ledger
        self._restore = restore
        self._named = cache(named)
        self._listing = reading.Listing()
        self._titles: dict[str, str] = {}
        self._queue: deque[str] = deque()
        self._report = Report()
        self._folder_of = cache(self._database_folder)

    def run(self, on_progress: Callable[[Progress], None]) -> Report:
        recover(self._root, self._ledger)
        self._listing = reading.list_shared(self._api, on_progress)
        self._report.failed += self._listing.failed
        self._titles = {entry.id: entry.title for entry in self._ledger.entries.values()}
        for key, data in self._listing.pages.items():
            self._titles.setdefault(key, "")
            with suppress(Rejected):  # It is asked for again in its turn.
                self._titles[key] = read_page(data).title
        if not self._titles and not self._listing.sources:
            raise FootnoteError(t("notion.nothing_shared"))
        # Those that failed before go last, or a few bad pages would pass for an outage every time.
        self._queue += sorted(self._titles, key=lambda key: self._ledger.get(key).failures)
        outage = 0
        while self._queue:
            self._api.pace.check()
            on_progress(Progress("copying", len(self._titles) - len(self._queue), len(self._titles)))
            error = self._attempt(self._queue.popleft())
            outage = outage + 1 if isinstance(error, Unavailable) else 0
            if outage == _OUTAGE:
                raise FootnoteError(f"{error} {t('notion.resumes')}")
        on_progress(Progress("copying", len(self._titles), len(self._titles)))
        return self._report

    def _attempt(self, key: str) -> FootnoteError | None:
        try:
            try:
                self._visit(key)
            except NotShared:
                self._gone(key)
        except writer.Conflict:
            self._conflict(key, self._ledger.get(key).path, "notion.changed_here")
        except (Rejected, Refused, Unavailable) as error:
            entry = self._ledger.get(key)
            self._ledger.save(replace(entry, failures=entry.failures + 1))
            self._report.failed.append(Problem(key, self._titles[key], entry.path, str(error)))
            return error
        return None

    def _visit(self, key: str) -> None:
        data, page = self._page(key)
        if page.trashed:
            return self._gone(key)
        if self._is_own_record(data, page):
            return self._ledger.forget(key)
        # First, since it must hold also if the text can't be fetched, or the user's edit is in the way.
        place = self._place(data, page)
        self._mark(key, gone=None, **place)
        entry = self._ledger.get(key)
        self._titles[key] = page.title
        # Formulas and rollups change without moving the edit time.
        version = digest_of(ascii((_EDITION, page)).encode())
        missing = entry.path is not None and not os.path.lexists(self._root / entry.path)
        if missing and (key in self._restore or "all" in self._restore):
            entry = replace(entry, path=None, digest=None, version=None)
            self._ledger.save(entry)
        if version == entry.version:
            self._ledger.save(replace(entry, theirs=None))
            return self._unchanged(entry, missing)
        settled = self._api.now - page.edited >= _SETTLING
        new = self._ledger.mended(key, changed(self._note(page), place))
        if digest(new) == entry.digest:
            self._unchanged(entry, missing)
        elif not self._write(page, entry, new):
            return None
        entry = replace(self._ledger.get(key), title=page.title, failures=0, theirs=None)
        return self._ledger.save(replace(entry, version=version if settled else None))

    def _page(self, key: str) -> tuple[Json, Page]:
        """Absence from the listing proves nothing, so such a page is asked for by its id."""
        with suppress(KeyError, Rejected):
            return (data := self._listing.pages[key]), read_page(reading.with_whole_lists(self._api, data))
        return (data := self._api.page(key)), read_page(reading.with_whole_lists(self._api, data))

    def _is_own_record(self, data: Json, page: Page) -> bool:
        """A record that Footnote sent is a copy already. It is mirrored once it has been edited in Notion."""
        if self._ledger.get(page.id).path or page.id in self._restore:
            return False
        if not (sent := self._ledger.sent_as(page, id_in(str(data["parent"].get("page_id"))))):
            return False
        untouched = page.edited == page.created
        return (
            untouched or digest_of(reading.read_content(self._api, page.id).encode(errors="replace")) == sent
        )

    def _place(self, data: Json, page: Page) -> dict[str, str | None]:
        """The marks that pass privacy down: the pages and the database folders that it lies in."""
        above = list(self._lineage.above(data))
        path = self._ledger.get(page.id).path or f"{self._folder_of(page.source)}/"
        places = (key if parent else f"{self._folder_of(key)}/" for key, parent in above)
        within = [place for place in places if not path.startswith(place)]
        private = any(is_private(each) for each in (page, *(parent for _, parent in above)) if each)
        return {
            "private": "true" if private else None,
            "within": json.dumps(within, ensure_ascii=False) if within else None,
        }

    @cached_property
    def _lineage(self) -> Lineage:
        return Lineage(self._api, self._listing)

    def _mark(self, key: str, **wanted: str | None) -> None:
        entry, data = self._file(key)
        if entry.path and data and (new := changed(data, wanted)) != data:
            put(self._root, self._ledger, entry, entry.path, data, new)
        if (entry := self._ledger.get(key)).theirs:
            self._ledger.save(replace(entry, theirs=changed(entry.theirs, wanted)))

    def _file(self, key: str) -> tuple[Entry, bytes | None]:
        """A file that is as some sync wrote it is the mirror's, also once a move has mended its links."""
        entry = self._ledger.get(key)
        path = entry.path
        if not (path and os.path.lexists(self._root / path)):
            path = self._untouched.get(key)
        data = writer.current(self._root, path) if path else None
        if data and page_of(data) == key and is_untouched(data):
            found = replace(entry, path=path, digest=digest(data))
            self._ledger.save(entry if found == entry else replace(found, version=None))
        elif data and self._ledger.is_only_mended(key, data):
            self._ledger.save(replace(entry, digest=digest(data)))
        return self._ledger.get(key), data

    @cached_property
    def _untouched(self) -> dict[str | None, str]:
        """The files in the mirror's folder that the ledger does not know, by page."""
        found = {}
        for path in walk(self._root).files:
            if PurePosixPath(path).is_relative_to(self._folder) and not self._ledger.has_path(path):
                with suppress(Refused):
                    if is_untouched(data := writer.current(self._root, path) or b""):
                        found[page_of(data)] = path
        return found

    def _note(self, page: Page) -> bytes:
        content = reading.read_content(self._api, page.id)
        for child in reading.subpages(content):
            if child not in self._titles:
                self._ledger.save(Entry(child))
                self._titles[child] = ""
                self._queue.append(child)
        body = to_markdown(content, Links(page.url, self._titles))
        return note.note_bytes(page, self._listing.sources.get(page.source or ""), body)

    def _write(self, page: Page, entry: Entry, new: bytes) -> bool:
        """False if the user's file is in the way."""
        if entry.path is None:  # The database that gave it its folder, even if it later moves to another.
            entry = replace(entry, source=page.source)
        path = entry.path or self._free_path(page, self._folder_of(page.source))
        old = writer.current(self._root, path)
        held = None if old is None else digest(old)
        if held == digest(new):
            self._ledger.save(replace(entry, path=path, digest=held))
            self._report.unchanged += 1
            return True
        if held != entry.digest:
            self._ledger.save(replace(entry, path=path, theirs=new))
            self._conflict(page.id, path, "notion.deleted_here" if old is None else "notion.changed_here")
            return False
        title, *known = (folded(note.safe_name(n)) for n in (page.title, entry.title, clean_name(path)))
        if entry.path and title not in known and path not in self._named():
            # It stays in its folder, which may be a private one.
            path, old = self._free_path(page, path.rpartition("/")[0] or "."), None
        put(self._root, self._ledger, entry, path, old, new)
        (self._report.updated if entry.path else self._report.created).append(path)
        return True

    def _free_path(self, page: Page, folder: str) -> str:
        return note.free_path(self._root, folder, page, self._ledger.has_path)

    def _database_folder(self, source: str | None) -> str:
        """A database keeps its folder when it is renamed, since that may be a private one."""
        if source is None:
            return self._folder
        title = self._listing.sources.get(source, "")
        return self._ledger.folder_of(source) or note.database_folder(self._root, self._folder, title, source)

    def _unchanged(self, entry: Entry, missing: bool) -> None:
        if missing and entry.path:
            self._report.removed.append(entry.path)
        else:
            self._report.unchanged += 1

    def _gone(self, key: str) -> None:
        self._mark(key, gone="true")
        if not (path := self._ledger.get(key).path):
            self._ledger.forget(key)
            return
        self._ledger.save(replace(self._ledger.get(key), theirs=None))
        if os.path.lexists(self._root / path):
            self._report.gone.append(path)

    def _conflict(self, key: str, path: str | None, text: str) -> None:
        self._report.conflicts.append(Problem(key, self._titles[key], path, t(text, id=key)))
