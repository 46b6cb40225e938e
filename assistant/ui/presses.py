"""One press is one press, for every widget.

Streamlit's browser code adds a press that it is about to send to any poll that falls due in that moment, and
it sends both clicks of a double click. Either would start the work twice, so they are taken out on the way in.
"""

import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg

_DOUBLE_CLICK_SECONDS = 0.5
_PRESSES = ("trigger_value", "string_trigger_value", "json_trigger_value", "chat_input_value")


def once(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        last: tuple[list[str], float] = ([], 0.0)

        async def receive_once() -> Message:
            nonlocal last
            while data := (message := await receive()).get("bytes"):
                if not (sent := BackMsg.FromString(data)).HasField("rerun_script"):
                    break
                widgets = sent.rerun_script.widget_states.widgets
                if sent.rerun_script.is_auto_rerun:
                    if not any(widget.WhichOneof("value") in _PRESSES for widget in widgets):
                        break
                    continue
                before, last = last, ([w.id for w in widgets if w.trigger_value], time.monotonic())
                if not last[0] or last[0] != before[0] or last[1] - before[1] > _DOUBLE_CLICK_SECONDS:
                    break
            return message

        await app(scope, receive_once if scope["type"] == "websocket" else receive, send)

    return serve
