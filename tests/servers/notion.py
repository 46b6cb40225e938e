"""Notion's API, with a clock of its own that moves only when the client waits."""

import re
import uuid
from datetime import UTC, datetime
from email.utils import formatdate
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tests.servers.loopback import LoopbackServer

TOKEN = "ntn_test0123456789abcdef"
CODES = {400: "validation_error", 401: "unauthorized", 403: "restricted_resource", 404: "object_not_found"}
CODES |= {429: "rate_limited", 500: "internal_server_error", 503: "service_unavailable"}


def runs(text):
    return [{"type": "text", "text": {"content": text}, "plain_text": text}]


def field(kind, value):
    return {"type": kind, kind: value}


class NotionServer(LoopbackServer):
    """`fault(method, path)` may return a status, or a status and a Retry-After, to answer with instead."""

    def __init__(self):
        super().__init__()
        self.env = {"NOTION_TOKEN": TOKEN, "NOTION_BASE_URL": self.origin}
        self.time = 1_900_000_020.0
        self.pages, self.content, self.sources, self.left_out = {}, {}, {}, {}
        self.blocks = {}
        self.unlisted, self.partial = set(), set()
        self.requests, self.times, self.created = [], [], []
        self.fault = lambda method, path: None
        self.status_after_creating = None
        self.row_limit = 10_000
        self._count = 0

    def sleep(self, seconds):
        self.time += max(seconds, 0.001)

    def add(self, title, content="Text.", source=None, parent=None, **properties):
        key = self._new_id()
        place = field("page_id", parent) if parent else field("workspace", True)
        self.pages[key] = {
            "object": "page",
            "id": str(uuid.UUID(key)),
            "url": f"https://www.notion.so/Page-{key}",
            "created_time": self._minute(self.time - 10**6 + 60 * self._count),
            "last_edited_time": self._minute(self.time - 3600),
            "in_trash": False,
            "parent": field("data_source_id", str(uuid.UUID(source))) if source else place,
            "properties": {"名称": field("title", runs(title)), **properties},
        }
        self.content[key] = content
        return key

    def add_toggle(self, parent):
        """A block that holds other blocks, subpages among them."""
        key = self._new_id()
        self.blocks[key] = {
            "object": "block",
            "id": key,
            "parent": field("page_id", parent),
        }
        return field("block_id", str(uuid.UUID(key)))

    def add_database(self, title, parent=None):
        key = self._new_id()
        self.sources[key] = {"object": "data_source", "id": str(uuid.UUID(key)), "title": runs(title)}
        self.sources[key]["database_parent"] = (
            field("page_id", parent) if parent else field("workspace", True)
        )
        return key

    def edit(self, key, content=None, title=None):
        self.content[key] = content or self.content[key]
        if title:
            self.pages[key]["properties"]["名称"] = field("title", runs(title))
        self.pages[key]["last_edited_time"] = self._minute(self.time)

    def reads(self):
        return [path.split("/")[1] for _, path in self.requests if path.endswith("/markdown")]

    def handle(self, http, body):
        http.date_time_string = lambda: formatdate(self.time, usegmt=True)
        address = urlsplit(http.path)
        assert address.path.startswith("/v1/") and http.headers["Notion-Version"] == "2026-03-11"
        path = address.path.removeprefix("/v1/")
        self.requests.append((http.command, path))
        self.times.append(self.time)
        if http.headers["Authorization"] != f"Bearer {TOKEN}":
            return self._fail(http, 401)
        if fault := self.fault(http.command, path):
            return self._fail(http, *(fault if isinstance(fault, tuple) else (fault,)))
        reply = self._route(http.command, path.split("/"), body or {}, dict(parse_qsl(address.query)))
        return self._fail(http, reply) if isinstance(reply, int) else http.send(200, self._cut(reply))

    def _cut(self, reply):
        """A page has only the first 25 entries of a relation, or of a list of people."""
        if reply.get("object") == "list":
            return reply | {"results": list(map(self._cut, reply["results"]))}
        if "properties" not in reply:
            return reply
        fields = {name: value | {"id": quote(name)} for name, value in reply["properties"].items()}
        for value in fields.values():
            if value["type"] == "relation":
                value["has_more"] = len(value["relation"]) > 25
            if value["type"] in ("relation", "people"):
                value[value["type"]] = value[value["type"]][:25]
        return reply | {"properties": fields}

    def _route(self, method, path, body, query):
        live = {key: page for key, page in self.pages.items() if not page["in_trash"]}
        match method, *path:
            case "POST", "search":
                found = [
                    {"object": "page", "id": page["id"]} if key in self.partial else page
                    for key, page in live.items()
                    if key not in self.unlisted and body.get("query", "").lower() in self._title(key).lower()
                ]
                return self._list([*found, *self.sources.values()], body)
            case "POST", "data_sources", key, "query":
                assert body["sorts"] == [{"timestamp": "created_time", "direction": "ascending"}]
                since = body.get("filter", {}).get("created_time", {}).get("on_or_after", "")
                rows = [p for p in live.values() if p["parent"].get("data_source_id") == str(uuid.UUID(key))]
                rows = [row for row in rows if row["created_time"] >= since]
                reply = self._list(rows[: self.row_limit], body)
                cut = len(rows) > self.row_limit and not reply["has_more"]
                return reply | {"request_status": {"type": "incomplete" if cut else "complete"}}
            case "GET", "pages", key:
                return self.pages.get(key, 404)
            case "GET", "pages", key, "properties", name:
                kind = (value := self.pages[key]["properties"][unquote(name)])["type"]
                return self._list([{"object": "property_item", **field(kind, v)} for v in value[kind]], query)
            case "GET", "pages", key, "markdown":
                left_out = self.left_out.get(key, [])
                reply = {"object": "page_markdown", "id": key, "markdown": self.content.get(key)}
                if query.get("include_transcript") != "true":
                    reply["markdown"] = re.sub(
                        "(?s)(?<=<transcript>).*(?=</transcript>)", "…", reply["markdown"] or ""
                    )
                reply |= {"truncated": bool(left_out), "unknown_block_ids": left_out}
                return reply if key in self.content else 404
            case "GET", "blocks", key:
                return self.blocks.get(key, 404)
            case "GET", "blocks", key, "children":
                blocks = [
                    {
                        "object": "block",
                        "id": page["id"],
                        **field("child_page", {"title": self._title(child)}),
                    }
                    for child, page in live.items()
                    if page["parent"].get("page_id") == key
                ]
                return self._list(blocks, query) if key in live else 404
            case "POST", "pages":
                return self._create(body) if body["parent"]["page_id"] in live else 404
        raise AssertionError(f"no such endpoint: {method} {path}")

    def _create(self, body):
        assert set(body) == {"parent", "properties", "markdown"}
        title = body["properties"]["title"]["title"][0]["text"]["content"]
        assert len(title) <= 2000 and len(body["markdown"].encode()) <= 500_000
        self.created.append(self.add(title, body["markdown"], parent=body["parent"]["page_id"]))
        now = self._minute(self.time)
        self.pages[self.created[-1]] |= {"created_time": now, "last_edited_time": now}
        return self.status_after_creating or self.pages[self.created[-1]]

    def _list(self, items, options):
        size, cursor = int(options.get("page_size", 100)), options.get("start_cursor", "at-0")
        assert 1 <= size <= 100 and re.fullmatch(r"at-\d+", cursor)
        end = int(cursor[3:]) + size
        more = end < len(items)
        cursor = f"at-{end}" if more else None
        return {"object": "list", "results": items[end - size : end], "has_more": more, "next_cursor": cursor}

    def _fail(self, http, status, retry_after=None):
        message = f"Failed for {http.headers['Authorization']}."
        error = {"object": "error", "status": status, "code": CODES.get(status, "other"), "message": message}
        http.send(status, error, {} if retry_after is None else {"Retry-After": retry_after})

    def _title(self, key):
        return self.pages[key]["properties"]["名称"]["title"][0]["plain_text"]

    def _new_id(self):
        self._count += 1
        return f"abcd{self._count:028x}"

    def _minute(self, seconds):
        return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M}:00.000Z"
