"""A client of the API, and the real program to point it at."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from tests.program import AGENT

TOKEN = "owner-token-0123456789"


@dataclass(frozen=True)
class Sent:
    id: str
    kind: str
    data: dict


class Api(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=120, trust_env=False, limits=httpx.Limits())

    def begin(self, question, conversation=None, **fields):
        path = f"/conversations/{conversation}/turns" if conversation else "/conversations"
        response = self.post(path, json={"question": question, **fields})
        assert response.status_code == 202, response.text
        return response.json()

    @contextmanager
    def watch(self, started, after=None):
        with self.stream(
            "GET", started["events"], headers={"Last-Event-ID": after} if after else {}
        ) as reply:
            assert reply.status_code == 200 and reply.headers["content-type"].startswith("text/event-stream")
            yield _events(reply.iter_lines())

    def events(self, started, after=None):
        with self.watch(started, after) as events:
            return list(events)

    def ask(self, question, conversation=None, **fields):
        started = self.begin(question, conversation, **fields)
        self.events(started)
        return self.get(started["events"].removesuffix("/events")).json()


def until(events, kind):
    seen = [next(events)]
    while seen[-1].kind != kind:
        seen.append(next(events))
    return seen


def refused(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/json"), (
        response.text
    )
    return response.json()["error"]


@contextmanager
def program(folder):
    """`footnote serve` in a process of its own."""
    command = [sys.executable, AGENT, "serve", "--port", "0", "--notes", folder]
    with subprocess.Popen(command, env=os.environ, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            with Api(re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]) as api:
                yield process, api
        finally:
            process.kill()


def _events(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, fields[name] = line.partition(": ")
        elif "data" in fields:
            yield Sent(fields["id"], fields["event"], json.loads(fields.pop("data")))
