import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from assistant.api.turns import MAX_TURNS
from tests.api.serving import program, refused, until
from tests.folders import eventually
from tests.servers.chat import call, cut, fail, say

ANSWER = "Brew sencha at 70 degrees for one minute [1]."
SEARCH = call("search_notes", {"query": "sencha"}, thought="I'll look.")


def stored(events):
    return [event for event in events if "." not in event.id]


def test_a_turn_streams_each_phase_and_reads_back(api, chat):
    chat.script(SEARCH, say(ANSWER))
    started = api.begin("How do I brew sencha?")
    events = api.events(started)
    assert all(event.kind == event.data["kind"] for event in events)
    assert {event.data["phase"] for event in events} >= {"understand", "plan", "act", "observe", "respond"}
    assert "".join(e.data["text"] for e in events if e.kind == "TextStreamed").endswith(ANSWER)
    (turn,) = api.get(f"/conversations/{started['conversation']}").json()["turns"]
    assert (turn["status"], turn["answer"]) == ("answered", ANSWER)
    assert turn["citations"] == events[-1].data["citations"]
    assert [(c["path"], c["verified"]) for c in turn["citations"]] == [("Tea.md", True)]


def test_with_no_model_the_notes_still_answer(serve):
    assert "70 degrees" in serve().ask("How do I brew sencha?")["answer"]


def test_a_failing_model_ends_the_turn_with_its_reason(api, chat):
    chat.script(fail("balance"))
    turn = api.ask("How do I brew sencha?")
    assert turn["status"] == "failed" and turn["error"] and chat.key not in str(turn)


def test_conversations_go_on_and_are_listed_renamed_and_deleted(api, chat):
    chat.script(say("One."), say("Two.\u2028\n\ndata: 二"))
    conversation = api.ask("Is tea good?", persona="debate-coach")["conversation"]
    second, path = api.begin("And coffee?", conversation), f"/conversations/{conversation}"
    assert second["turn"] == 2 and api.events(second)[-1].data["answer"].endswith("\n\ndata: 二")
    refused(api.post(f"{path}/turns", json={"question": "And?", "persona": "assistant"}), 400)
    assert api.patch(path, json={"title": "饮料"}).json()["title"] == "饮料"
    (listed,) = api.get("/conversations").json()["conversations"]
    assert (listed["id"], listed["title"], listed["persona"]) == (conversation, "饮料", "debate-coach")
    for missing in ("turns/0", "turns/3", "turns/3/events", "turns/-1/events"):
        assert "has 2" in refused(api.get(f"{path}/{missing}"), 404)
    assert api.delete(path).status_code == 204
    for response in (api.get(path), api.get(second["events"]), api.delete(path), api.post(f"{path}/stop")):
        refused(response, 404)


def test_a_stream_is_rejoined_at_any_point_without_loss_or_repeats(api, chat):
    chat.script(SEARCH, say(ANSWER, hold=(gate := threading.Event())))
    started = api.begin("How do I brew sencha?")
    with api.watch(started) as events:
        before = until(events, "ToolFinished") + until(events, "TextStreamed")
    with api.watch(started, before[-1].id) as events:
        gate.set()
        whole = before + list(events)
    assert whole == api.events(started) and whole[-1].data["answer"] == ANSWER
    for at, event in enumerate(whole[:-1]):
        assert api.events(started, event.id) == whole[at + 1 :]
    assert api.get(started["events"], headers={"Last-Event-ID": whole[-1].id}).status_code == 204
    refused(api.get(started["events"], headers={"Last-Event-ID": "last"}), 400)


def test_another_server_follows_and_replays_the_turn_from_the_log(api, chat, serve):
    chat.script(SEARCH, say(ANSWER, hold=(gate := threading.Event())))
    other, started = serve(), api.begin("How do I brew sencha?")
    with other.watch(started) as events:
        followed = until(events, "ToolFinished")
        refused(other.post(f"/conversations/{started['conversation']}/stop"), 409)
        gate.set()
        followed += events
    whole = api.events(started)
    assert followed == stored(whole)
    for at, event in enumerate(whole[:-1]):
        assert other.events(started, event.id) == stored(whole[at + 1 :])


def test_a_stream_is_rejoined_after_the_server_was_killed(chat, folder, serve):
    chat.script(SEARCH, say(ANSWER, hold=threading.Event()), say("Again."))
    with program(folder) as (_, api), api.watch(started := api.begin("How do I brew sencha?")) as events:
        last = (until(events, "ToolFinished") + until(events, "TextStreamed"))[-1]
    api = serve()
    (end,) = api.events(started, last.id)
    assert (end.kind, end.data["status"]) == ("TurnEnded", "stopped")
    assert api.ask("Once more, please", started["conversation"])["answer"] == "Again."
    assert [event.id for event in api.events(started, last.id)] == [end.id]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_shutting_down_ends_open_streams_and_keeps_the_partial_answer(chat, folder):
    chat.script(say(ANSWER, hold=threading.Event()))
    with program(folder) as (process, api), api.watch(api.begin("How do I brew sencha?")) as events:
        until(events, "TextStreamed")
        process.terminate()
        end = list(events)[-1].data
        assert end["status"] == "stopped" and end["answer"].startswith("Brew")
        assert (process.wait(60), process.stderr.read()) == (0, "")


def test_a_running_turn_holds_its_conversation_until_it_is_stopped(api, chat):
    chat.script(say(ANSWER, hold=threading.Event()))
    path = f"/conversations/{api.begin('How do I brew sencha?')['conversation']}"
    assert chat.holding.wait(60) and api.get(f"{path}/turns/1").json()["status"] == "running"
    refused(api.post(f"{path}/turns", json={"question": "And?"}), 409)
    refused(api.delete(path), 409)
    assert api.post(f"{path}/stop").json()["status"] == "stopped"
    refused(api.post(f"{path}/stop"), 409)


def test_twenty_conversations_at_once_lose_no_event(api, chat):
    gate = threading.Event()

    def respond(body):
        if body["messages"][-1]["role"] != "tool":
            return SEARCH
        return say(f"{body['messages'][1]['content'].split()[0]}: {ANSWER}", hold=gate)

    chat.respond_with(respond)
    names = [f"Guest{letter}" for letter in "abcdefghijklmnopqrst"]
    with ThreadPoolExecutor(20) as pool, ExitStack() as stack:
        turns = list(pool.map(api.begin, [f"{name} asks how to brew sencha" for name in names]))
        # More waiting streams than the server has threads for requests.
        streams = [stack.enter_context(api.watch(started)) for started in turns * 3]
        eventually(lambda: len(chat.requests) == 40, 120)
        assert api.get("/search?q=sencha").json()["relevant"]
        gate.set()
        seen = list(map(list, streams))
    assert seen[:20] == seen[20:40] == seen[40:]
    for name, started, events in zip(names, turns, seen, strict=False):
        log = api.workspace.conversations.events.read(started["conversation"])
        assert [(e.id, e.kind) for e in stored(events)] == [(str(n), row[0]) for n, row in enumerate(log, 1)]
        assert (events[-1].data["status"], events[-1].data["answer"]) == ("answered", f"{name}: {ANSWER}")
        assert "".join(e.data["text"] for e in events if e.kind == "TextStreamed").endswith(
            f"{name}: {ANSWER}"
        )


def test_turns_beyond_the_limit_are_refused_until_one_ends(api, chat):
    gate = threading.Event()
    chat.respond_with(lambda _: say(ANSWER, hold=gate))
    refused(api.post("/conversations", json={"question": ""}), 400)
    turns = [api.begin("How do I brew sencha?") for _ in range(MAX_TURNS)]
    response = api.post("/conversations", json={"question": "One more?"})
    assert str(MAX_TURNS) in refused(response, 429) and response.headers["Retry-After"]
    assert len(api.get("/conversations").json()["conversations"]) == MAX_TURNS
    gate.set()
    assert {api.events(started)[-1].data["status"] for started in turns} == {"answered"}
    assert api.ask("One more?")["status"] == "answered"


def test_an_answer_that_breaks_off_ends_the_stream_marked_as_cut_off(chat, api):
    chat.script(cut("In late Feb", "reset"), fail("balance"))
    started = api.begin("When do I prune?")
    for turn in (api.events(started)[-1].data, api.get(started["events"].removesuffix("/events")).json()):
        assert (turn["status"], turn["answer"]) == ("failed", "In late Feb")
        assert turn["error"].startswith("This answer is cut off.")
