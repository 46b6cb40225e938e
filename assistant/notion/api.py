"""The requests that Footnote makes of Notion: paced, retried, and failing with a message for the user."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from notion_client import Client
from notion_client.client import ClientOptions
from notion_client.errors import HTTPResponseError, RequestTimeoutError

from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.notion.limits import NotShared, Pace, Rejected, Unavailable
from assistant.notion.pages import Json
from assistant.outbound.door import Door
from assistant.text.lines import one_line, without_key

# 2026-12-01 has another Markdown dialect, and lists pages without their properties, such as Private.
_VERSION = "2026-03-11"
_PAGE_SIZE = 100
_ATTEMPTS = 4
_LIMITED_ATTEMPTS = 8
_LONGEST_WAIT = 900
_LIMITED = (429, 529)
_GATEWAY = (502, 504)


class Api:
    def __init__(self, token: str, url: str | None, pace: Pace, door: Door) -> None:
        self._door = door
        self.pace = pace
        # Notion's clock at its last answer. Edit times are compared with it, since ours may be off.
        self.now = datetime.now(UTC)
        self._token = token
        # The client's own retries skip 529 and searches, and its log would repeat every error.
        options = ClientOptions(
            auth=token,
            notion_version=_VERSION,
            retry=False,
            logger=logging.getLogger(__name__),
            log_level=logging.CRITICAL,
        )
        options.base_url = url.removesuffix("/v1") if url else options.base_url
        try:
            self._client = Client(options, httpx.Client(event_hooks={"response": [self._read_clock]}))
        except (OSError, ValueError) as error:
            raise SettingsError(t("llm.bad_proxy", detail=error)) from None

    def close(self) -> None:
        self._client.close()

    def search(self, query: str = "") -> Iterator[Json]:
        """Pages and data sources, the last edited first."""
        order = {"timestamp": "last_edited_time", "direction": "descending"}
        for batch in self._batches(self._client.search, sort=order, **({"query": query} if query else {})):
            yield from batch["results"]

    def rows(self, source: str) -> Iterator[Json]:
        """A query ends at 10,000 rows, so the next begins where it ended. Some rows then come twice."""
        options: Json = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
        while True:
            last, cut = None, False
            for batch in self._batches(self._client.data_sources.query, data_source_id=source, **options):
                yield from batch["results"]
                last = batch["results"][-1].get("created_time") if batch["results"] else last
                cut = (batch.get("request_status") or {}).get("type") == "incomplete"
            if not cut:
                return
            rest = {"timestamp": "created_time", "created_time": {"on_or_after": last}}
            if not last or rest == options.get("filter"):
                raise Rejected(t("notion.too_many_rows"))
            options["filter"] = rest

    def page(self, page: str) -> Json:
        return self._request(self._client.pages.retrieve, page_id=page)

    def block(self, block: str) -> Json:
        return self._request(self._client.blocks.retrieve, block_id=block)

    def property_items(self, page: str, name: str) -> Iterator[Json]:
        for batch in self._batches(self._client.pages.properties.retrieve, page_id=page, property_id=name):
            yield from batch["results"]

    def markdown(self, page: str) -> Json:
        return self._request(self._client.pages.retrieve_markdown, page_id=page, include_transcript=True)

    def children(self, page: str) -> Iterator[Json]:
        for batch in self._batches(self._client.blocks.children.list, block_id=page):
            yield from batch["results"]

    def create(self, parent: str, title: str, markdown: str) -> Json:
        """Sent again only after a rate limit: any other failure may have made the page."""
        return self._request(
            self._client.pages.create,
            attempts=1,
            parent={"page_id": parent},
            properties={"title": {"title": [{"text": {"content": title}}]}},
            markdown=markdown,
        )

    def _batches(self, method: Callable[..., Any], **arguments: Any) -> Iterator[Json]:
        cursors = set()
        while True:
            batch = self._request(method, page_size=_PAGE_SIZE, **arguments)
            if not isinstance(batch.get("results"), list) or batch.get("next_cursor") in cursors:
                raise self._unavailable(t("notion.malformed"))
            yield batch
            if not (batch.get("has_more") and batch.get("next_cursor")):
                return
            arguments["start_cursor"] = batch["next_cursor"]
            cursors.add(batch["next_cursor"])

    def _request(self, method: Callable[..., Any], attempts: int = _ATTEMPTS, **arguments: Any) -> Json:
        failures = limits = 0
        while True:
            self.pace.take_turn()
            self._door.record(str(self._client.client.base_url), "notion", arguments)
            try:
                if isinstance(reply := method(**arguments), dict):
                    return reply
                failure = self._unavailable(t("notion.malformed"))
            except HTTPResponseError as error:
                if error.status in _LIMITED:
                    self._slow_down(error, limits := limits + 1)
                    continue
                if error.status < 500 and error.status != 409:
                    raise self._refusal(error) from None
                failure = self._unavailable(f"HTTP {error.status}", error.status in _GATEWAY)
            except (httpx.HTTPError, RequestTimeoutError) as error:
                sent = not isinstance(error, httpx.ConnectError)
                failure = self._unavailable(str(error) or type(error).__name__, sent)
            except ValueError:
                failure = self._unavailable(t("notion.malformed"))
            self.pace.pause(2**failures)
            if (failures := failures + 1) == attempts:
                raise failure

    def _slow_down(self, error: HTTPResponseError, times: int) -> None:
        asked = error.headers.get("Retry-After", "")
        try:
            seconds = float(asked)
        except ValueError:
            until = _moment(asked)
            seconds = (until - self.now).total_seconds() if until else 2**times
        if times == _LIMITED_ATTEMPTS or not seconds <= _LONGEST_WAIT:
            raise FootnoteError(t("notion.rate_limited", seconds=f"{seconds:.0f}")) from None
        self.pace.pause(seconds)

    def _refusal(self, error: HTTPResponseError) -> FootnoteError:
        if error.status == 401:
            return SettingsError(t("notion.bad_token"))
        if error.code == "object_not_found":
            return NotShared(t("notion.not_shared"))
        if "block_limit" in (error.additional_data or {}):
            return Rejected(t("notion.block_limit"))
        reason = self._told(str(error))
        if error.status == 403:
            return Rejected(t("notion.forbidden", reason=reason))
        return Rejected(t("notion.rejected", status=error.status, reason=reason))

    def _unavailable(self, reason: str, in_flight: bool = False) -> Unavailable:
        host = self._client.client.base_url.host
        return Unavailable(t("notion.unavailable", host=host, reason=self._told(reason)), in_flight)

    def _told(self, reason: str) -> str:
        return one_line(without_key(reason, self._token), 300).rstrip(".")

    def _read_clock(self, response: httpx.Response) -> None:
        self.now = _moment(response.headers.get("Date", "")) or datetime.now(UTC)


def _moment(header: str) -> datetime | None:
    with suppress(ValueError):
        return parsedate_to_datetime(header).replace(tzinfo=UTC)
    return None
