"""What providers refuse with a 400. Written apart from the product's presets, so that it can check them."""

import json
import re
from itertools import pairwise

REQUEST_FIELDS = {"model", "messages", "stream", "stream_options", "tools", "tool_choice", "temperature"}
REQUEST_FIELDS |= {"max_tokens", "max_completion_tokens", "reasoning_effort"}
MESSAGE_FIELDS = {"role", "content", "tool_calls", "tool_call_id", "name"}
REASONING_FIELDS = {
    "deepseek": {"reasoning_content"},
    "ark": {"reasoning_content", "encrypted_content"},
    "dashscope": {"reasoning_content"},
    "moonshot": {"reasoning_content"},
    "openrouter": {"reasoning", "reasoning_details"},
    "ollama": {"reasoning"},
}


def refusal(provider, body, issued):
    """The first broken rule, if any. `issued` maps each call id to the opaque data that came with it."""
    messages = body["messages"]
    broken = [*_order(messages), *_parameters(provider, body), *_passback(provider, messages, issued)]
    if provider in ("vllm", "llamacpp") and any(
        a["role"] == b["role"] == "user" for a, b in pairwise(messages)
    ):
        broken.append("Conversation roles must alternate user/assistant/user/assistant/...")
    return broken[0] if broken else None


def _order(messages):
    """One provider's rule is everyone's here, since a conversation can move between them."""
    roles = [message["role"] for message in messages]
    if "system" in roles[1:]:
        yield "System message must be at the beginning"
    if "user" not in roles:
        yield "The input messages do not contain elements with the role of user."
    if roles[-1:] == ["assistant"]:
        yield "The last message must not be the assistant's."
    waiting = []
    for position, message in enumerate([*messages, {"role": "end", "content": "end"}]):
        if message["role"] == "tool":
            if message.get("tool_call_id") in waiting:
                waiting.remove(message["tool_call_id"])
            else:
                yield "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
            continue
        if waiting:
            yield "An assistant message with 'tool_calls' must be followed by tool messages"
        calls = message.get("tool_calls")
        waiting = [call["id"] for call in calls or ()]
        if calls == []:
            yield f"Invalid 'messages[{position}].tool_calls': empty array."
        if not calls and not message.get("content"):
            yield f"the message at position {position} with role '{message['role']}' must not be empty"
        if len(set(waiting)) < len(waiting) or "" in waiting:
            yield f"Duplicate or empty value for 'tool_call_id' in message[{position}]"
        if not all(_is_object(call["function"]["arguments"]) for call in calls or ()):
            yield 'The "function.arguments" parameter of the code model must be in JSON format.'


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _parameters(provider, body):
    temperature = body.get("temperature")
    for name in body.keys() - REQUEST_FIELDS:
        yield f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.'
    if not body.get("stream"):
        yield "This server only streams."
    if body.get("tools") == [] or ("tool_choice" in body and "tools" not in body):
        yield "'tools' must not be empty, and 'tool_choice' needs it."
    if body.get("tool_choice", "auto") not in ("auto", "none"):
        yield "Thinking mode does not support this tool_choice"
    for name in (tool["function"]["name"] for tool in body.get("tools", ())):
        if name == "search" or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            yield f"Tool names are not allowed to be [{name}]"
    if "max_tokens" in body and "max_completion_tokens" in body:
        yield "max_tokens and max_completion_tokens cannot both be set"
    if provider == "openai" and "max_tokens" in body:
        yield "Unsupported parameter: 'max_tokens' is not supported with this model."
    if temperature is not None:
        refused = {
            "openai": body.get("reasoning_effort") != "none",
            "moonshot": temperature != 1,
            "dashscope": temperature >= 2,
            "anthropic": True,
            "gemini": body["model"].startswith("gemini-4"),
        }
        if refused.get(provider):
            yield "invalid temperature for this model"


def _passback(provider, messages, issued):
    last_user = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=0)
    for position, message in enumerate(messages):
        for name in message.keys() - MESSAGE_FIELDS - REASONING_FIELDS.get(provider, set()):
            yield f'Unknown name "{name}" in messages[{position}]'
        if provider == "gemini" and message["role"] == "tool" and not message.get("name"):
            yield "function_response.name: Name cannot be empty"
        if message["role"] != "assistant":
            continue
        calls = message.get("tool_calls") or []
        if provider == "deepseek" and message.get("reasoning_content") is None:
            yield "The `reasoning_content` in the thinking mode must be passed back to the API."
        if provider == "moonshot" and calls and not message.get("reasoning_content"):
            yield f"reasoning_content is missing in assistant tool call message at index {position}"
        if provider != "gemini" and any("extra_content" in call for call in calls):
            yield f'Unknown name "extra_content" in messages[{position}]'
        if not calls:
            continue
        expected = issued.get(calls[0]["id"], {})
        if any(message.get(name) != value for name, value in expected.items() if name != "signature"):
            yield f"Invalid signature or reasoning in messages[{position}]"
        signature = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
        accepted = (
            [expected["signature"]] if "signature" in expected else ["skip_thought_signature_validator"]
        )
        # A signature from before this server started can't be checked.
        earlier = not expected and str(signature).startswith("signed-")
        if provider == "gemini" and position > last_user and signature not in accepted and not earlier:
            yield "Function call is missing a thought_signature in functionCall parts."
