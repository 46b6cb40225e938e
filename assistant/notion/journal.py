"""Writing a record to Notion as a subpage, at most once."""

import time
from contextlib import suppress
from dataclasses import dataclass

from assistant.database import Database
from assistant.errors import FootnoteError
from assistant.notion.api import Api
from assistant.notion.failures import NotShared, Unavailable
from assistant.notion.pages import address_of, id_in
from assistant.texts import t
from assistant.vault.read import digest_of

# Notion gives up on a request after a minute.
_IN_FLIGHT_SECONDS = 120


@dataclass(frozen=True)
class Written:
    url: str
    # False if an earlier attempt had made the page.
    created: bool


def write_once(api: Api, state: Database, parent: str, title: str, text: str) -> Written:
    """The caller holds the journal lock."""
    key = (parent, digest_of(text.encode()))
    if page := _earlier_page(api, state, key):
        return Written(address_of(page), created=False)
    namesakes = " ".join(page for page, name in _subpages(api, parent).items() if name == title)
    with state.write() as db:
        row = (*key, title, namesakes, time.time())
        db.execute("INSERT OR REPLACE INTO notion_journals VALUES (?, ?, ?, ?, ?, NULL)", row)
    try:
        page = id_in(str(api.create(parent, title, text).get("id")))
    except Unavailable as error:
        if not error.in_flight:
            _answered(state, key, None)
        with suppress(FootnoteError):
            page = _earlier_page(api, state, key)
        if not page:
            raise FootnoteError(f"{error} {t('notion.journal_unsure')}") from None
    except FootnoteError:
        _answered(state, key, None)
        raise
    _answered(state, key, page)
    if not page:
        raise FootnoteError(t("notion.journal_unsure"))
    return Written(address_of(page), created=True)


def _earlier_page(api: Api, state: Database, key: tuple[str, str]) -> str | None:
    """Looks among the parent's blocks, which do not lag as search does."""
    with state.read() as db:
        row = db.execute("SELECT * FROM notion_journals WHERE parent = ? AND digest = ?", key).fetchone()
    if row is None:
        return None
    if row["page"]:
        # It may have been moved or renamed. One that was deleted can be written again.
        with suppress(NotShared):
            return None if api.page(row["page"]).get("in_trash") else str(row["page"])
        return None
    for page, title in _subpages(api, key[0]).items():
        if title == row["title"] and page not in row["namesakes"].split():
            _answered(state, key, page)
            return page
    if (left := row["in_flight_since"] + _IN_FLIGHT_SECONDS - time.time()) > 0:
        raise FootnoteError(t("notion.journal_in_flight", seconds=int(left) + 1))
    return None


def _subpages(api: Api, parent: str) -> dict[str, str]:
    blocks = (block for block in api.children(parent) if block.get("type") == "child_page")
    return {block["id"].replace("-", ""): block["child_page"]["title"] for block in blocks}


def _answered(state: Database, key: tuple[str, str], page: str | None) -> None:
    with state.write() as db:
        db.execute(
            "UPDATE notion_journals SET in_flight_since = 0, page = ? WHERE parent = ? AND digest = ?",
            (page, *key),
        )
