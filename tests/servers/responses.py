"""OpenAI, for a model that takes tools only on the Responses API."""

import json

from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from tests.servers import errors
from tests.servers.loopback import LoopbackServer

USAGE = {"input_tokens": 900, "output_tokens": 30, "output_tokens_details": {"reasoning_tokens": 20}}
USAGE["input_tokens_details"] = {"cached_tokens": 100, "cache_write_tokens": 800}
DONE = {"type": "response.completed", "response": {"usage": USAGE}}


class ResponsesServer(LoopbackServer):
    """Each of `replies` is a list of events."""

    def __init__(self, *replies):
        super().__init__()
        self.replies, self.requests = list(replies), []
        self.env = {"LLM_PROVIDER": "openai", "LLM_MODEL": "gpt-6.1-sol", "LLM_API_KEY": "sk-test"}
        self.env |= {"LLM_BASE_URL": f"{self.origin}/v1", "LLM_TEMPERATURE": "0.5"}

    def handle(self, http, body):
        self.requests.append(body)
        if broken := next(_refusals(http.path, body), None):
            self.problems.append(broken)
            return http.send(400, {"error": errors.error(400, broken)[1]})
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in self.replies.pop(0))
        return http.send(200, stream.encode(), {"Content-Type": "text/event-stream"})


def _refusals(path, body):
    if path != "/v1/responses":
        yield "Function tools with reasoning_effort are not supported in /v1/chat/completions."
    for name in body.keys() - (ResponseCreateParamsStreaming.__annotations__.keys() - {"temperature"}):
        yield f"Unsupported parameter: '{name}'."
    if any("name" not in tool for tool in body.get("tools", ())):
        yield "Missing required parameter: 'tools[0].name'."
    made, answered = (
        [item["call_id"] for item in body["input"] if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    if made != answered:
        yield "No tool output found for function call."
    for item in body["input"]:
        if "id" in item and body.get("store") is False:
            yield "Item not found. Items are not persisted when `store` is set to false."
        if "role" in item and item.keys() != {"role", "content"}:
            yield "Unknown parameter in 'input'."
