"""A model that plays every role of a research run, on the notes of `tests/folders.py`."""

import json
import re

from tests.servers.chat import call, calls, say

PLAN = [{"perspective": name, "task": f"Look into {name}."} for name in ("Heat", "Time", "Soil", "Fruit")]
SEARCHES = {"Heat": "sencha", "Time": "prune", "Soil": "heap"}
QUOTES = (
    "Brew sencha at 70 degrees",
    "Prune the apple tree in late February",
    "Turn the heap",
    "Text of result 1",
)


def role_of(body):
    system = body["messages"][0]["content"]
    marks = {
        "You plan": "planner",
        "one of four": "researcher",
        "adversarial": "reviewer",
        "final report": "writer",
    }
    role = next(name for mark, name in marks.items() if mark in system)
    return re.search(r"Your perspective: (\w+)", str(body))[1] if role == "researcher" else role


def play_role(body):
    role, last = role_of(body), body["messages"][-1]
    if role == "planner":
        return say(f"```json\n{json.dumps(PLAN)}\n```")
    if role == "writer":
        number = re.search(r"\[(\d+)\] from the user's note Tea.md", last["content"])
        return say(f"Brew at 70 degrees [{number[1]}]." if number else "Little is known.")
    if last["role"] == "user" and role == "reviewer":
        verdicts = {"Text of": "disputed", "Turn the": "unsupported"}
        found = re.findall(r"F(\d+): (\w+ \w+)", last["content"])
        return calls(
            *(
                (
                    "judge_finding",
                    {"finding": f"F{n}", "verdict": verdicts.get(c, "Supported"), "reason": "So."},
                )
                for n, c in found
            ),
            ("judge_finding", {"finding": "all", "verdict": "great"}),
        )
    if last["role"] == "user":
        if role not in SEARCHES and "web_search" in str(body["tools"]):
            return call("web_search", {"query": "fruit", "max_results": 1}, "To the web.")
        return call("search_notes", {"query": SEARCHES.get(role, "sencha"), "top_k": 1}, "To the notes.")
    if quote := next(
        (quote for quote in QUOTES if "<passage>" in last["content"] and quote in last["content"]), None
    ):
        source = re.search(r"^\[(\d+)\]", last["content"], re.MULTILINE)[1]
        return calls(
            ("post_finding", {"claim": f"{quote}.", "source": f"[{source}]", "quote": quote}),
            ("post_finding", {"claim": "Invented.", "source": source, "quote": "Words that are not there"}),
            ("post_finding", '{"claim": '),
        )
    return say("That is all.")
