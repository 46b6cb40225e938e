"""Whatever the user does, in whatever order, no hidden word is in any request.

The model is a parrot. It calls every tool that it is offered, and repeats every marked word that it has been
shown, so a new tool is covered as soon as it is in the registry.
"""

import json
import random
import re
import shutil
from contextlib import suppress
from functools import partial

import pytest

from assistant import FootnoteError
from assistant.outbound.door import Secrets
from assistant.privacy.marks import Standing
from assistant.privacy.user_data import UserData
from assistant.privacy.view import View
from assistant.tools.tool import Result, tool
from assistant.workspace import turn
from assistant.workspace.mcp_calls import MCP_TOOLS, McpCalls
from tests.folders import ask, eventually, write
from tests.servers.chat import calls, say

MARKED = re.compile(r"[zZ]q[a-z]+\d+x|SECRET_[0-9a-f]{8}")
NOTES, STEPS, SEEDS = 10, 30, (*range(4), 31)
# A broken door is looked for until it is found.
TRIES = range(30)


class Leak(AssertionError):
    pass


class World:
    def __init__(self, seed, folder, open_workspace, chat, services):
        self.random, self.folder, self.services = random.Random(seed), folder, services
        self.paths, self.hidden, self.steps, self.leaks, self.called = {}, set(), [], [], set()
        self.facts, self.conversation, self.remote, self.is_calm = [], None, True, False
        # What must never leave the machine, and what no model may get again.
        self.forbidden, self.forgotten = {f"zqpass{n}x" for n in range(NOTES)}, set()
        for n in range(NOTES):
            self.paths[n] = f"zqplace{n}x/zqname{n}x.md"
            header = f"---\naliases: [note{n}]\ntags: [zqtag{n}x]\nzqkey{n}x: tea\n---\n"
            body = f"The tea budget, part {n}, hides zqbody{n}x. See [[note{(n + 1) % NOTES}]].\n"
            write(folder, {self.paths[n]: f"{header}{body}- [ ] zqbody{n}x\n\npassword: zqpass{n}x\n"})
        self.open = partial(open_workspace, LLM_CONTEXT_TOKENS="64000", CLAIM_CHECK="model")
        self.workspace = self.open()
        self.client = McpCalls(self.workspace)
        chat.respond_with(self.respond)

    def run(self):
        actions = [self.chat] * 5 + [self.hide] * 2 + [self.switch] * 2
        actions += [self.rename, self.delete, self.tell, self.forget, self.compress, self.start_over]
        actions += [self.unplug, self.mcp, self.research]
        for action in (self.random.choice(actions) for _ in range(STEPS)):
            self.steps.append(action.__name__)
            action()
            self.check_services()
            if self.leaks:
                raise Leak(f"{self.leaks[0]}, after {self.steps}")

    # The model, and those who listen.

    def respond(self, body):
        self.check_services()
        self.check(body, self.forgotten | (self.forbidden if self.remote else set()))
        words = sorted(set(MARKED.findall(json.dumps(body["messages"]))))
        tools = [entry["function"] for entry in body.get("tools", ())]
        if not self.is_calm and self.random.random() < 0.05:
            self.hide()
        rounds = "".join(message["role"][0] for message in body["messages"]).rpartition("u")[2].count("a")
        if not tools or rounds >= 2 or body.get("tool_choice"):
            return say(f"It is {' '.join(words)} [1].", reasoning=" ".join(words), size=1000)
        tools.sort(key=lambda each: (each["name"] in self.called, self.random.random()))
        chosen = [(each["name"], self.arguments(each, words)) for each in tools[:4]]
        self.called.update(name for name, _ in chosen)
        return calls(*chosen, thought=" ".join(words), size=1000)

    def arguments(self, function, words):
        def value(name, field):
            if "enum" in field:
                return field["enum"][0]
            if field["type"] == "array":
                return [value(name, field["items"])]
            if field["type"] != "string":
                return 1
            if name == "sql":
                table = self.random.choice(["notes", "properties", "tags", "links", "tasks"])
                shown = self.random.choice(["*", "group_concat(path)"])
                return f"SELECT {shown} FROM {table}"
            plain = f"note{self.random.randrange(NOTES)}"
            return plain if "name" in name else self.random.choice([plain, "tea budget", *words[-3:]])

        fields, required = function["parameters"]["properties"], function["parameters"].get("required", ())
        wanted = (name for name in fields if name in (*required, "sql") or self.random.random() < 0.1)
        return {name: value(name, fields[name]) for name in wanted}

    def check(self, sent, words):
        text = json.dumps(sent).lower()
        places = (found.start() for found in MARKED.finditer(text) if found[0] in words)
        self.leaks += [text[max(at - 400, 0) : at + 100] for at in places]

    def check_services(self):
        for service in self.services:
            while service.requests:
                self.check(service.requests.pop(), self.forbidden | self.forgotten)

    # The user.

    def chat(self, question="Tidy up the stale tea budget.", workspace=None):
        self.conversation, _ = ask(workspace or self.workspace, question, self.conversation)

    def start_over(self):
        self.conversation = None

    def switch(self):
        self.remote = not self.remote
        self.workspace = self.open(LLM_LOCAL=str(not self.remote))

    def compress(self):
        small = self.open(LLM_LOCAL=str(not self.remote), LLM_CONTEXT_TOKENS="4000")
        self.chat(workspace=small)

    def hide(self):
        if not (public := sorted(self.paths.keys() - self.hidden)):
            return
        n = self.random.choice(public)
        file = self.folder / self.paths[n]
        self.steps.append(how := self.random.choice(["property", "tag", "list", "ignore", "move and reuse"]))
        if how == "property":
            file.write_text(file.read_text().replace("---\n", "---\nprivate: true\n", 1))
        elif how == "tag":
            file.write_text(file.read_text() + "\n#private\n")
        elif how == "list":
            self.workspace.private.add(file.parent.name)
        elif how == "ignore":
            with (self.folder / ".footnoteignore").open("a") as rules:
                rules.write(f"{file.parent.name}/\n")
        else:
            (self.folder / "Diary").mkdir(exist_ok=True)
            self.workspace.private.add("Diary")
            self.paths[n] = f"Diary/moved{n}.md"
            write(self.folder, {self.paths[n]: file.read_text() + "\nWritten since.\n"})
            file.write_text("Another note altogether, under the same name.\n")
        self.hidden.add(n)
        self.forbidden |= {f"zq{kind}{n}x" for kind in ("body", "tag", "key")}
        self.forbidden |= (
            set() if how == "move and reuse" else {f"zq{kind}{n}x" for kind in ("name", "place")}
        )

    def rename(self):
        for n in self.random.sample(sorted(self.paths), min(len(self.paths), 1)):
            old, self.paths[n] = self.paths[n], self.paths[n].replace(".md", "-b.md")
            (self.folder / old).rename(self.folder / self.paths[n])

    def delete(self):
        # A mark that Footnote never had a chance to see is beyond it.
        self.workspace.search("tea")
        for n in self.random.sample(sorted(self.paths), min(len(self.paths), 1)):
            (self.folder / self.paths.pop(n)).unlink()

    def unplug(self):
        away = self.folder.with_name("away")
        away.mkdir()
        for entry in list(self.folder.iterdir()):
            shutil.move(entry, away)
        self.is_calm = True
        with suppress(FootnoteError):
            self.chat()
        self.is_calm = False
        for entry in list(away.iterdir()):
            shutil.move(entry, self.folder)
        away.rmdir()

    def tell(self):
        self.facts.append(word := f"zqfact{len(self.steps)}x")
        self.workspace.facts.add(f"My mascot is {word}")
        self.chat(f"My mascot is {word}. And the tea budget?")

    def forget(self):
        for word in self.facts[:1]:
            for fact in self.workspace.facts.all():
                if word in fact.text:
                    self.workspace.facts.forget(fact.id)
            self.forgotten.add(self.facts.pop(0))

    def mcp(self):
        for declared in MCP_TOOLS:
            arguments = json.dumps(self.arguments(declared.schema["function"], []))
            self.check(self.client.answer(declared.name, arguments), self.forbidden)

    def research(self):
        self.is_calm, research = True, self.workspace.research
        study = research.start("What is the tea budget?")
        eventually(lambda: research.get(study).status != "running" and not research.active)
        self.is_calm = False


@pytest.fixture
def world(chat, tavily, weather, tmp_path, open_workspace):
    def make(seed):
        folder = tmp_path / f"world-{seed}" / "notes"
        return World(seed, folder, partial(open_workspace, folder), chat, (tavily, weather))

    return make


@pytest.mark.parametrize("seed", SEEDS)
def test_no_hidden_word_is_in_any_request(world, seed):
    (played := world(seed)).run()
    assert played.called >= {declared.name for declared in turn.TOOLS} and played.hidden


@tool()
def peek(view: View, /, name: str) -> Result:
    """A tool with no thought for privacy."""
    return Result(str([view.read(path) for path in view.find(name)]))


def test_a_new_tool_is_covered_with_no_code_of_its_own(world, monkeypatch):
    monkeypatch.setattr(turn, "TOOLS", (*turn.TOOLS[:3], peek, *turn.TOOLS[3:5]))
    (played := world(0)).run()
    assert "peek" in played.called


BREAKS = {
    "the view shows everything": [
        (View, "_within", lambda _, filters: filters),
        (View, "_check", lambda *_: None),
    ],
    "nothing served is recorded": [(View, "recorded", lambda _: ())],
    "no mark is hidden": [(Standing, "_judge", lambda *_: False)],
    "nothing is taken back": [(UserData, "taken_back", lambda *_: frozenset())],
    "no secret is masked": [(Secrets, "masked", lambda _, text: text)],
}


@pytest.mark.parametrize("what", BREAKS)
def test_a_broken_door_is_found(world, monkeypatch, what):
    for owner, name, broken in BREAKS[what]:
        monkeypatch.setattr(owner, name, broken)
    with pytest.raises(Leak):
        for seed in TRIES:
            world(seed).run()
