"""Sifting a browser's requests to run the page: a press counts once, and no poll undoes it."""

import asyncio
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetStates

_DOUBLE_CLICK_SECONDS = 0.5
# Streamlit ignores a request for a fragment that is gone, so a run is not awaited for ever.
_START_SECONDS = 5
_HOLD_SECONDS = 1
_RUNNING = "the fragment that is running"


def sifted(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        tab = _Tab()

        async def send_and_watch(message: Message) -> None:
            tab.watch(ForwardMsg.FromString(message.get("bytes") or b""))
            await send(message)

        async def receive_sifted() -> Message:
            while data := (message := await receive()).get("bytes"):
                if not (sent := BackMsg.FromString(data)).HasField("rerun_script"):
                    break
                if await tab.admits(sent.rerun_script):
                    return {**message, "bytes": sent.SerializeToString()}
            return message

        if scope["type"] == "websocket":
            await app(scope, receive_sifted, send_and_watch)
        else:
            await app(scope, receive, send)

    return serve


class _Tab:
    """What one tab's script is doing, as its messages show. The fragment "" is the whole page."""

    def __init__(self) -> None:
        self._page = ""
        self._query = ""
        self._is_busy = False
        # The user's last action, and the fragment that it is yet to start.
        self._pressed, self._pressed_at = WidgetStates(), 0.0
        self._awaited, self._awaited_until = "", 0.0
        # Until when each earlier request holds up a run of the whole page.
        self._ahead: dict[str, float] = {}

    def watch(self, sent: ForwardMsg) -> None:
        match sent.WhichOneof("type"):
            case "new_session" if ids := sent.metadata.run.fragment_ids:
                self._ahead = {fragment: end for fragment, end in self._ahead.items() if fragment not in ids}
                self._ahead[_RUNNING] = time.monotonic() + _HOLD_SECONDS
                if self._awaited in ids:
                    self._is_busy, self._awaited, self._awaited_until = True, "", 0
            case "new_session":
                self._page, self._ahead = "", {}
                self._is_busy, self._awaited, self._awaited_until = True, "", 0
            case "navigation":
                self._page = sent.navigation.page_script_hash
            case "page_info_changed":
                self._query = sent.page_info_changed.query_string
            case "script_finished" if sent.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                self._is_busy = False
                self._ahead.pop(_RUNNING, None)

    async def admits(self, asked: ClientState) -> bool:
        """It may change the request.

        A slow browser asks for a fragment of a page that the server has left. Streamlit would then go back to
        that page, or draw the fragment alone into an empty one, which the browser can't recover from.
        """
        if asked.fragment_id and self._page not in ("", asked.page_script_hash):
            return False
        admitted = self._admits_poll(asked) if asked.is_auto_rerun else await self._admits_press(asked)
        if admitted:
            self._ahead[asked.fragment_id] = time.monotonic() + _HOLD_SECONDS
        return admitted

    def _admits_poll(self, asked: ClientState) -> bool:
        """A poll carries no input, and none is run between a press and the end of its run.

        The browser adds a press or a typed value that it is about to send to any poll that falls due in that
        moment, and a slow one sends an address that the server has changed since.
        """
        asked.widget_states.Clear()
        asked.query_string = self._query
        return not self._is_busy and time.monotonic() > self._awaited_until

    async def _admits_press(self, asked: ClientState) -> bool:
        """The browser sends both clicks of a double click, which would start the work twice."""
        is_soon = time.monotonic() - self._pressed_at < _DOUBLE_CLICK_SECONDS
        is_new = not (is_soon and _is_same_click(self._pressed, asked.widget_states))
        if is_new:
            if not asked.fragment_id:
                await self._wait_for_those_ahead()
            self._query = asked.query_string
            self._awaited, self._awaited_until = asked.fragment_id, time.monotonic() + _START_SECONDS
        self._pressed, self._pressed_at = asked.widget_states, time.monotonic()
        return is_new

    async def _wait_for_those_ahead(self) -> None:
        """Until they have started, and a fragment has ended, since it may go on to redraw the page.

        Streamlit runs the whole page in a new thread at once. An older thread can't be stopped before it has
        put its own address into the tab's state, so one that started late would undo the press. Streamlit's
        remedy, `runner.fastReruns = false`, would make a press wait for a model's whole reply.
        """
        while any(time.monotonic() < end for end in self._ahead.values()):
            await asyncio.sleep(0.005)


def _is_same_click(first: WidgetStates, second: WidgetStates) -> bool:
    """The same button, with nothing typed in between."""
    before = {widget.id: widget for widget in first.widgets}
    return any(widget.trigger_value and widget.id in before for widget in second.widgets) and all(
        before.get(widget.id, widget) == widget for widget in second.widgets
    )
