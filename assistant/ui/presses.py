"""One press is one press, for every widget.

Streamlit's browser code adds a press that it is about to send to any poll that falls due in that moment,
and it sends both clicks of a double click. Either would start the work twice, so they are taken out here.
"""

import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.WidgetStates_pb2 import WidgetStates

_DOUBLE_CLICK_SECONDS = 0.5
_PRESSES = ("trigger_value", "string_trigger_value", "json_trigger_value", "chat_input_value")


def once(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        last, last_time = WidgetStates(), 0.0

        async def receive_once() -> Message:
            nonlocal last, last_time
            while data := (message := await receive()).get("bytes"):
                if not (sent := BackMsg.FromString(data)).HasField("rerun_script"):
                    break
                states = sent.rerun_script.widget_states
                if sent.rerun_script.is_auto_rerun:
                    if not any(widget.WhichOneof("value") in _PRESSES for widget in states.widgets):
                        break
                    continue
                twice = time.monotonic() - last_time < _DOUBLE_CLICK_SECONDS and _is_same_click(last, states)
                last, last_time = states, time.monotonic()
                if not twice:
                    break
            return message

        await app(scope, receive_once if scope["type"] == "websocket" else receive, send)

    return serve


def _is_same_click(first: WidgetStates, second: WidgetStates) -> bool:
    """The same button, with nothing typed in between."""
    before = {widget.id: widget for widget in first.widgets}
    return any(widget.trigger_value and widget.id in before for widget in second.widgets) and all(
        before.get(widget.id, widget) == widget for widget in second.widgets
    )
