from datetime import UTC, datetime

import pytest

from assistant.config.settings import Price
from assistant.llm.cost import Cost, cost_of
from assistant.llm.messages import Reply, Usage
from assistant.llm.presets import preset_for, providers

NOON = datetime(2026, 12, 1, 12, tzinfo=UTC)


def reply(provider, model, cached=0):
    return Reply("", usage=Usage(1_000_000, 500_000, cached), provider=provider, model=model)


@pytest.mark.parametrize(("cached_price", "amount"), [(0.5, 5.25), (None, 6)])
def test_the_users_own_price_wins(cached_price, amount):
    own = Price(2, 8, cached_price, "CNY")
    assert cost_of(reply("deepseek", "deepseek-flash", 500_000), NOON, own) == Cost(amount, "CNY")


@pytest.mark.parametrize("provider", [name for name in providers() if preset_for(name).price_list])
def test_default_models_have_a_list_price_that_the_cache_lowers(provider):
    full, cached = (cost_of(reply(provider, preset_for(provider).model, n), NOON, None) for n in (0, 900_000))
    assert full.currency == "USD"
    assert 0 < cached.amount < full.amount


def test_the_day_and_the_hour_set_deepseeks_price():
    off_peak, peak = (
        cost_of(reply("deepseek", "deepseek-flash"), NOON.replace(hour=h), None) for h in (12, 2)
    )
    assert peak.amount == pytest.approx(2 * off_peak.amount)
    saturday = NOON.replace(day=5, hour=2)
    assert cost_of(reply("deepseek", "deepseek-flash"), saturday, None) == off_peak


@pytest.mark.parametrize(
    ("provider", "model"),
    [("ollama", "deepseek-r1:8b"), ("ark", "deepseek-v4-flash"), ("openai", "new"), ("", "")],
)
def test_other_prices_are_unknown(provider, model):
    assert cost_of(reply(provider, model), NOON, None) is None
