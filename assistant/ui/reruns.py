"""Sifting a browser's requests to run the page: none counts twice, and no poll comes too late."""

import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetStates

_DOUBLE_CLICK_SECONDS = 0.5
# Streamlit ignores a click in a fragment that is gone, so a run is not awaited for ever.
_START_SECONDS = 5


def pressed_once(app: ASGIApp) -> ASGIApp:
    """One press is one press, for every widget.

    Streamlit's browser code sends both clicks of a double click, which would start the work twice. It also
    adds a press or a typed value that it is about to send to any poll that falls due in that moment. The poll
    would act on it, and the user's own request would then repeat that or undo it. So a poll carries no input.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        last, last_time = WidgetStates(), 0.0

        async def receive_once() -> Message:
            nonlocal last, last_time
            while data := (message := await receive()).get("bytes"):
                if not (sent := BackMsg.FromString(data)).HasField("rerun_script"):
                    break
                states = sent.rerun_script.widget_states
                if sent.rerun_script.is_auto_rerun:
                    states.Clear()
                    return {**message, "bytes": sent.SerializeToString()}
                twice = time.monotonic() - last_time < _DOUBLE_CLICK_SECONDS and _is_same_click(last, states)
                last, last_time = states, time.monotonic()
                if not twice:
                    break
            return message

        await app(scope, receive_once if scope["type"] == "websocket" else receive, send)

    return serve


class _Runs:
    """What one tab's script is doing, as its messages show. A poll must not get in the way of the user.

    A slow browser polls for a page that the server has left, or just after a click. Streamlit would then go
    back to that page, or draw the fragment alone into an empty one, which the browser can't recover from.
    """

    def __init__(self) -> None:
        self._page = ""
        self._is_busy = False
        # The fragment that the user's last action is yet to start, or "" for the whole page.
        self._awaited = ""
        self._awaited_until = 0.0

    def watch(self, sent: ForwardMsg) -> None:
        match sent.WhichOneof("type"):
            case "new_session" if not (ids := sent.metadata.run.fragment_ids) or self._awaited in ids:
                self._page, self._is_busy = self._page if ids else "", True
                self._awaited, self._awaited_until = "", 0
            case "navigation":
                self._page = sent.navigation.page_script_hash
            case "script_finished" if sent.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                self._is_busy = False

    def admits(self, asked: ClientState) -> bool:
        if asked.fragment_id and self._page not in ("", asked.page_script_hash):
            return False
        if asked.is_auto_rerun:
            return not self._is_busy and time.monotonic() > self._awaited_until
        self._awaited, self._awaited_until = asked.fragment_id, time.monotonic() + _START_SECONDS
        return True


def no_late_polls(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        runs = _Runs()

        async def send_and_watch(message: Message) -> None:
            runs.watch(ForwardMsg.FromString(message.get("bytes") or b""))
            await send(message)

        async def receive_in_time() -> Message:
            while data := (message := await receive()).get("bytes"):
                if not (sent := BackMsg.FromString(data)).HasField("rerun_script") or runs.admits(
                    sent.rerun_script
                ):
                    break
            return message

        if scope["type"] == "websocket":
            await app(scope, receive_in_time, send_and_watch)
        else:
            await app(scope, receive, send)

    return serve


def _is_same_click(first: WidgetStates, second: WidgetStates) -> bool:
    """The same button, with nothing typed in between."""
    before = {widget.id: widget for widget in first.widgets}
    return any(widget.trigger_value and widget.id in before for widget in second.widgets) and all(
        before.get(widget.id, widget) == widget for widget in second.widgets
    )
