"""What a reply cost, at the user's own price or the provider's list price."""

from dataclasses import dataclass
from datetime import UTC, datetime

from assistant.config import Price
from assistant.llm.messages import Reply
from assistant.llm.presets import preset_for, providers


@dataclass(frozen=True)
class Cost:
    amount: float
    currency: str


def cost_of(reply: Reply, at: datetime, own: Price | None) -> Cost | None:
    """`None` when the price is unknown. `at` matters because some prices follow the time of day."""
    prompt, completion = reply.usage.prompt_tokens, reply.usage.completion_tokens
    cached = min(reply.usage.cached_tokens, prompt)
    if own:
        cached_price = own.input if own.cached is None else own.cached
        amount = (prompt - cached) * own.input + cached * cached_price + completion * own.output
        return Cost(amount / 1_000_000, own.currency)
    # By its name alone, a local or resold model would get its maker's price.
    if reply.provider not in providers() or not (price_list := preset_for(reply.provider).price_list):
        return None
    import genai_prices

    usage = genai_prices.Usage(input_tokens=prompt, cache_read_tokens=cached, output_tokens=completion)
    try:
        price = genai_prices.calc_price(
            usage, reply.model, provider_id=price_list, genai_request_timestamp=at.astimezone(UTC)
        )
    except LookupError:
        return None
    return Cost(float(price.total_price), "USD")
