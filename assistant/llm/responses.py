"""OpenAI's Responses API, the only one on which its newest models take tools.

A request is built, masked and recorded as for any chat model, and only changes its shape here.
"""

from collections.abc import Iterator

from assistant.llm.failures import failure
from assistant.llm.presets import Model
from assistant.llm.request import Json

_FINISHES = {"max_output_tokens": "length", "content_filter": "content_filter"}


def as_response_request(body: Json) -> Json:
    request: Json = {
        "input": [item for message in body["messages"] for item in _items(message)],
        # OpenAI would keep the conversation otherwise. So the reasoning has to travel with it.
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if "max_completion_tokens" in body:
        request["max_output_tokens"] = body["max_completion_tokens"]
    if "tools" in body:
        request["tools"] = [{"type": "function", **own["function"], "strict": False} for own in body["tools"]]
        request["tool_choice"] = body.get("tool_choice", "auto")
    return request


def as_chunk(model: Model, event: Json) -> Json:
    """An empty one for an event that adds nothing."""
    delta: Json = {}
    match event:
        case {"type": "response.output_text.delta" | "response.refusal.delta", "delta": text}:
            delta = {"content": text}
        case {"type": "response.output_item.done", "item": {"type": "function_call", **item}}:
            call = {"index": event.get("output_index"), "id": item.get("call_id"), "function": item}
            delta = {"tool_calls": [call]}
        case {"type": "response.output_item.done", "item": {"encrypted_content": str(sealed)}}:
            delta = {"reasoning_details": [{"type": "reasoning", "summary": [], "encrypted_content": sealed}]}
        case {"type": "response.completed" | "response.incomplete", "response": dict(response)}:
            return _ending(response)
        case {"type": "response.failed", "response": error} | ({"type": "error"} as error):
            raise failure(model, None, error)
    return {"choices": [{"delta": delta}]} if delta else {}


def _items(message: Json) -> Iterator[Json]:
    if message["role"] == "tool":
        yield {
            "type": "function_call_output",
            "call_id": message["tool_call_id"],
            "output": message["content"],
        }
        return
    yield from message.get("reasoning_details", ())
    if message["content"]:
        yield {"role": message["role"], "content": message["content"]}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _ending(response: Json) -> Json:
    used, reason = response.get("usage") or {}, (response.get("incomplete_details") or {}).get("reason", "")
    usage = {
        "prompt_tokens": used.get("input_tokens"),
        "completion_tokens": used.get("output_tokens"),
        "prompt_tokens_details": used.get("input_tokens_details"),
        "completion_tokens_details": used.get("output_tokens_details"),
    }
    return {"choices": [{"finish_reason": _FINISHES.get(reason, "stop")}], "usage": usage}
