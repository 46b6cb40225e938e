"""Each provider's status and wording for a failure."""


def error(status, message, code=None, kind="invalid_request_error", **more):
    return status, {"message": message, "type": kind, "code": code, **more}


def named(provider, name, model="", limit=4096, size=5000):
    """The status and error for "key", "balance", "rate", "overflow", "model", "moderation" or "tools"."""
    too_long = f"This model's maximum context length is {limit} tokens. However, you requested {size} tokens."
    wordings = {
        "key": {
            "": error(401, "Incorrect API key provided.", "invalid_api_key"),
            "gemini": error(400, "API key not valid. Please pass a valid API key."),
        },
        "balance": {
            "": error(402, "Insufficient Balance"),
            "ark": error(403, "Your account has an overdue balance.", "AccountOverdueError"),
            "dashscope": error(400, "Access denied.", "Arrearage"),
            "openai": error(429, "No credit is left.", "credit_balance_exhausted", "insufficient_quota"),
            "moonshot": error(429, "Your account is suspended.", kind="exceeded_current_quota_error"),
            "anthropic": error(429, "Limit reached.", "enforced_spend_limit_reached"),
        },
        "rate": {
            "": error(429, "Rate limit reached.", "rate_limit_exceeded"),
            "ark": error(429, "Too many requests.", "ModelAccountTpmRateLimitExceeded"),
            "dashscope": error(429, "You exceeded your current quota.", "insufficient_quota"),
            "moonshot": error(429, "The engine is currently overloaded.", kind="engine_overloaded_error"),
            "gemini": error(429, "You exceeded your current quota. Please retry in 0.02s."),
            "anthropic": error(529, "Overloaded", kind="overloaded_error"),
        },
        "overflow": {
            "": error(400, too_long),
            "ark": error(400, "Total tokens of image and text exceed max message tokens", "InvalidParameter"),
            "dashscope": error(400, f"Range of input length should be [1, {limit}]"),
            "openai": error(
                400, f"Input tokens exceed the configured limit of {limit} tokens.", "context_length_exceeded"
            ),
            "moonshot": error(400, f"Your request exceeded model token limit: {limit}"),
            "gemini": error(
                400, f"The input token count ({size}) exceeds the maximum number of tokens allowed ({limit})"
            ),
            "anthropic": error(400, f"prompt is too long: {size} tokens > {limit} maximum"),
            "llamacpp": error(
                400,
                f"request ({size} tokens) exceeds the available context size ({limit} tokens)",
                kind="exceed_context_size_error",
                n_ctx=limit,
            ),
        },
        "model": {
            "": error(404, f"The model `{model}` does not exist.", "model_not_found"),
            "deepseek": error(
                400, f"The supported API model names are deepseek-flash, but you passed {model}."
            ),
            "ark": error(404, "No such endpoint.", "InvalidEndpointOrModel.NotFound"),
            "ollama": error(404, f"model '{model}' not found"),
        },
        "moderation": {
            "": error(400, "The request was rejected.", kind="content_filter"),
            "deepseek": error(400, "Content Exists Risk"),
            "ark": error(400, "The request failed.", "InputTextSensitiveContentDetected"),
            "dashscope": error(
                400, "Input data may contain inappropriate content.", "data_inspection_failed"
            ),
        },
        "tools": {
            "": error(400, f"{model} does not support tools"),
            "openai": error(
                400,
                f"Function tools with reasoning_effort are not supported for {model}.",
            ),
            "openrouter": error(404, "No endpoints found that support tool use."),
            "vllm": error(
                400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
            ),
        },
    }[name]
    return wordings.get(provider, wordings[""])
