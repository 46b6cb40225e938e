"""The order of a tab's messages decides these, so here the test plays both the browser and Streamlit."""

import asyncio

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from assistant.ui import reruns

TYPED = {"widgets": [{"id": "box", "string_value": "prune"}]}


def poll(fragment, **more):
    return {"fragment_id": fragment, "is_auto_rerun": True, **more}


def press(button):
    return {"widget_states": {"widgets": [{"id": button, "trigger_value": True}]}}


def started(*fragments):
    return {"new_session": {}, "metadata": {"run": {"fragment_ids": fragments}}}


FINISHED = {"script_finished": ForwardMsg.FINISHED_SUCCESSFULLY}
CUT_SHORT = {"script_finished": ForwardMsg.FINISHED_EARLY_FOR_RERUN}


def reaching_streamlit(*steps):
    """What gets through after each step: a request, a message of the script, or a pause in seconds."""
    passed = []

    async def play():
        asked = asyncio.Queue()

        async def streamlit(scope, receive, send):
            async def listen():
                while True:
                    message = await receive()
                    passed[-1].append(BackMsg.FromString(message["bytes"]).rerun_script)

            listening = asyncio.create_task(listen())
            for step in steps:
                passed.append([])
                if isinstance(step, float):
                    await asyncio.sleep(step)
                elif step.keys() <= set(ForwardMsg.DESCRIPTOR.fields_by_name):
                    await send({"bytes": ForwardMsg(**step).SerializeToString()})
                else:
                    await asked.put({"bytes": BackMsg(rerun_script=step).SerializeToString()})
                for _ in range(3):
                    await asyncio.sleep(0.01)
            listening.cancel()

        await reruns.sifted(streamlit)({"type": "websocket"}, asked.get, asyncio.Queue().put)

    asyncio.run(play())
    return passed


def counts(*steps):
    return list(map(len, reaching_streamlit(*steps)))


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that a slow machine changes no result."""
    for name in ("_HOLD_SECONDS", "_START_SECONDS"):
        monkeypatch.setattr(reruns, name, 90)


def test_a_press_waits_until_the_polls_before_it_have_run():
    polls = poll("sidebar"), poll("watch")
    runs = started("sidebar"), FINISHED, started("watch"), FINISHED
    assert counts(*polls, press("send"), *runs) == [1, 1, 0, 0, 0, 0, 1]


def test_a_press_waits_for_the_start_of_a_redraw_but_not_for_its_end():
    assert counts(poll("watch"), started("watch"), press("send"), CUT_SHORT, started()) == [1, 0, 0, 0, 1]
    assert counts(press("check"), press("leave"), started()) == [1, 0, 1]


def test_a_poll_that_never_runs_holds_a_press_only_briefly(monkeypatch):
    monkeypatch.setattr(reruns, "_HOLD_SECONDS", 0.1)
    assert sum(counts(poll("gone"), press("send"), 0.1)) == 2


def test_a_double_click_that_had_to_wait_still_counts_once():
    clicks = press("send"), press("send")
    steps = poll("watch"), *clicks, 0.6, started("watch"), FINISHED, started(), FINISHED
    assert sum(counts(*steps)) == 2


def test_a_poll_brings_neither_input_nor_an_address_that_the_page_has_left():
    search = {"query_string": "q=tea", "widget_states": TYPED}
    moved = {"page_info_changed": {"query_string": "q=prune"}}
    late = poll("watch", **search)
    [own], [], [], [], [], [], [polled] = reaching_streamlit(
        search, late, started(), moved, late, FINISHED, late
    )
    assert (own.query_string, len(own.widget_states.widgets)) == ("q=tea", 1)
    assert (polled.query_string, len(polled.widget_states.widgets)) == ("q=prune", 0)
