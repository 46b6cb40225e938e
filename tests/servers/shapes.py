"""How each provider streams a reply."""

import json


def tokens(value):
    """Four bytes a token: near enough for English and Chinese, and not the product's own estimate."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return -(-len(text.encode(errors="replace")) // 4)


def opaque(provider, step, ids):
    """What must come back with the reply's calls."""
    signature = f"signed-{ids[0] if ids else 'answer'}"
    detail = {"type": "reasoning.text", "index": 0, "text": step.reasoning, "signature": signature}
    reasoning = {"reasoning_content": step.reasoning} if step.reasoning and step.text + "".join(ids) else {}
    return {
        "deepseek": reasoning,
        "moonshot": reasoning,
        "ark": {"encrypted_content": signature},
        "openrouter": {"reasoning_details": [detail]} if step.reasoning else {},
        "gemini": {"signature": signature},
    }.get(provider, {})


def deltas(provider, step, ids):
    passback = opaque(provider, step, ids)
    yield {"role": "assistant", "content": ""}
    for piece in _pieces(step.reasoning, step.size):
        if provider == "openrouter":
            yield {
                "reasoning": piece,
                "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": piece}],
            }
        elif provider in ("ollama", "vllm"):
            yield {"reasoning": piece}
        elif provider not in ("openai", "anthropic", "gemini"):
            yield {"content": None, "reasoning_content": piece}
    if "reasoning_details" in passback:
        yield {"reasoning_details": [passback["reasoning_details"][0] | {"text": ""}]}
    if "encrypted_content" in passback:
        yield {"encrypted_content": passback["encrypted_content"]}
    half = len(step.text) // 2 if step.hold else 0
    yield from ({"content": piece} for piece in _pieces(step.text[:half], step.size))
    if step.hold:
        yield step.hold
    yield from ({"content": piece} for piece in _pieces(step.text[half:], step.size))
    for index, (call_id, (name, arguments)) in enumerate(zip(ids, step.calls, strict=True)):
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        if provider == "gemini":
            yield {"tool_calls": [call]}
            if index == 0:
                yield {
                    "tool_calls": [
                        {"extra_content": {"google": {"thought_signature": passback["signature"]}}}
                    ]
                }
        elif provider == "ollama":
            yield {"tool_calls": [call | {"index": index}]}
        else:
            yield {"tool_calls": [call | {"index": index, "function": {"name": name, "arguments": ""}}]}
            for piece in _pieces(arguments, step.size):
                blanks = {"id": "", "function": {"name": None, "arguments": piece}}
                rest = blanks if provider == "dashscope" else {"function": {"arguments": piece}}
                yield {"tool_calls": [{"index": index} | rest]}


def chunk(provider, delta, **choice):
    if provider == "ark":
        return {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta} | choice]}
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": None} | choice], "usage": None}


def ending(provider, step, prompt, cached, wants_usage):
    reason = step.finish or ("tool_calls" if step.calls and provider != "gemini" else "stop")
    finish = chunk(provider, {}, finish_reason=reason)
    usage = _usage(provider, step, prompt, cached)
    if not step.usage or not (wants_usage or provider in ("deepseek", "openrouter")):
        return [finish]
    if provider in ("deepseek", "gemini"):
        return [finish | {"usage": usage}]
    if provider == "moonshot":
        return [chunk(provider, {}, finish_reason=reason, usage=usage)]
    if provider == "openrouter":
        return [finish, finish, chunk(provider, {"content": ""}) | {"usage": usage}]
    return [finish, {"choices": [], "usage": usage}]


def _usage(provider, step, prompt, cached):
    reasoning = tokens(step.reasoning)
    completion = (
        reasoning + tokens(step.text) + sum(tokens(name + arguments) for name, arguments in step.calls)
    )
    usage = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
    if provider == "gemini":
        return usage | {"completion_tokens": completion - reasoning}
    if provider == "moonshot":
        return usage | {"cached_tokens": cached}
    if provider in ("ollama", "anthropic", "vllm"):
        return usage | {"prompt_tokens_details": None}
    if provider == "openrouter":
        usage["cost"] = 0.0125
    if provider == "deepseek":
        usage |= {"prompt_cache_hit_tokens": cached, "prompt_cache_miss_tokens": prompt - cached}
    return usage | {
        "prompt_tokens_details": {"cached_tokens": cached},
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }


def _pieces(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]
