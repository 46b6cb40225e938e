"""What replies cost, at the user's own price, as charged or at list price, added up and put into words."""

import calendar
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from assistant.config.settings import Price
from assistant.llm.messages import Reply, Usage
from assistant.llm.presets import preset_for, providers
from assistant.locales import t

_OFF_PEAK_HOUR = 12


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
    if reply.charged is not None:
        return Cost(reply.charged, "USD")
    # By its name alone, a local or resold model would get its maker's price.
    if reply.provider not in providers() or not (preset := preset_for(reply.provider)).price_list:
        return None
    import genai_prices

    at = at.astimezone(UTC)
    if preset.off_peak_on_weekends and at.weekday() >= calendar.SATURDAY:
        at = at.replace(hour=_OFF_PEAK_HOUR)
    usage = genai_prices.Usage(
        input_tokens=prompt,
        cache_read_tokens=cached,
        cache_write_tokens=min(reply.cache_writes, prompt - cached),
        output_tokens=completion,
    )
    try:
        price = genai_prices.calc_price(
            usage, reply.model, provider_id=preset.price_list, genai_request_timestamp=at
        )
    except LookupError:
        return None
    return Cost(float(price.total_price), "USD")


@dataclass(frozen=True)
class Spent:
    usage: Usage = field(default_factory=Usage)
    # One for each currency.
    costs: tuple[Cost, ...] = ()
    # Some of the tokens have no known price.
    unpriced: bool = False

    @staticmethod
    def on(usage: Usage, cost: Cost | None) -> "Spent":
        return Spent(usage, (cost,) if cost else (), cost is None and usage.prompt_tokens > 0)

    @staticmethod
    def total(parts: Iterable["Spent"]) -> "Spent":
        usage, amounts, unpriced = Usage(), dict[str, float](), False
        for part in parts:
            usage, unpriced = usage + part.usage, unpriced or part.unpriced
            for cost in part.costs:
                amounts[cost.currency] = amounts.get(cost.currency, 0) + cost.amount
        return Spent(usage, tuple(Cost(amount, currency) for currency, amount in amounts.items()), unpriced)

    def describe(self) -> str:
        """Empty when no model was used."""
        usage = self.usage
        if not usage.total:
            return ""
        cached = t("react.cached", count=usage.cached_tokens) if usage.cached_tokens else ""
        reasoning = t("react.reasoning", count=usage.reasoning_tokens) if usage.reasoning_tokens else ""
        tokens = t(
            "react.tokens",
            prompt=usage.prompt_tokens,
            completion=usage.completion_tokens,
            cached=cached,
            reasoning=reasoning,
        )
        return f"{'≈' * usage.estimated}{tokens} · {self.describe_cost()}"

    def describe_cost(self) -> str:
        money = [f"{_amount(cost.amount)} {cost.currency}" for cost in self.costs]
        return " + ".join(money + [t("react.cost_unknown")] * self.unpriced)


def _amount(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 1 else f"{amount:.4f}" if amount >= 0.001 else f"{amount:.6f}"
