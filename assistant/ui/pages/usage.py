"""The Usage page: tokens and cost over time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.html import figures
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.widgets.times import browser_zone
from assistant.workspace import DayOfUse, Spent, Workspace

_PERIODS = (7, 30, 90, 0)
_MOST_DAY_LABELS = 7
# Mid-tones, which hold on both the light and the dark background.
_COLOURS = ("#3f8d81", "#d09a3c", "#6b87c2", "#c2705a", "#9678b6", "#8aa04f", "#5fb0c9", "#c47f9f")
_GREY = "#99978e"


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    st.title(t("ui.page_usage"), anchor=False)
    st.html(tag("div", "lead", t("usage.lead")))
    with st.container(key="usage_page"):
        _figures(workspace)


def _figures(workspace: Workspace) -> None:
    zone = browser_zone()
    if not (everything := workspace.usage(zone)):
        st.html(tag("div", "empty", t("usage.never")))
        return
    length = st.segmented_control(
        t("usage.period"),
        _PERIODS,
        default=30,
        required=True,
        format_func=lambda days: t("usage.days", count=days) if days else t("usage.all_time"),
        label_visibility="collapsed",
    )
    last = max(datetime.now(zone).date(), everything[-1].day)
    first = last - timedelta(length - 1) if length else min(everything[0].day, last - timedelta(6))
    if not (uses := [use for use in everything if use.day >= first]):
        st.html(tag("div", "empty", t("usage.not_in_period")))
        return
    total = Spent.total(use.spent for use in uses)
    _headline(total)
    named = dict.fromkeys(use.model for use in everything if use.model)
    colours = {model: _COLOURS[n % len(_COLOURS)] for n, model in enumerate(named)} | {"": _GREY}
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    for cost in total.costs:
        bars = _bars(uses, _cost_in(cost.currency))
        _chart(t("usage.cost_by_day", currency=cost.currency), bars, days, colours, (",~r", ",.4~r"))
    _chart(
        t("usage.tokens_by_day"),
        _bars(uses, lambda spent: spent.usage.total),
        days,
        colours,
        (t("usage.axis_format"), ","),
    )
    st.html(_table(t("usage.model"), uses, lambda use: _name(use.model)))
    st.html(_table(t("usage.kind"), uses, lambda use: t(f"usage.for_{use.purpose}")))
    st.html(tag("div", "meta", t("usage.scope")))


def _headline(total: Spent) -> None:
    totals = {
        t("usage.cost"): html_text(total.describe_cost()),
        t("usage.tokens"): f"{'≈' * total.usage.estimated}{total.usage.total:,}",
    }
    notices = {
        "usage.unpriced": total.unpriced,
        "usage.currencies": len(total.costs) > 1,
        "usage.estimated": total.usage.estimated,
    }
    said = "".join(tag("div", "notice", t(key)) for key, applies in notices.items() if applies)
    st.html(figures.headline(totals) + said)


def _cost_in(currency: str) -> Callable[[Spent], float]:
    return lambda spent: sum(cost.amount for cost in spent.costs if cost.currency == currency)


def _bars(uses: Sequence[DayOfUse], measure: Callable[[Spent], float]) -> dict[tuple[date, str], float]:
    bars: dict[tuple[date, str], float] = defaultdict(float)
    for use in uses:
        bars[use.day, use.model] += measure(use.spent)
    return {key: amount for key, amount in bars.items() if amount}


def _chart(
    title: str,
    bars: dict[tuple[date, str], float],
    days: list[date],
    colours: dict[str, str],
    formats: tuple[str, str],
) -> None:
    """`formats` are d3's, for the axis and the tooltip. Days are names, so no browser shifts them."""
    if not bars:
        return
    names = list(map(str, days))
    rows = [{"day": str(day), "model": _name(model), "amount": n} for (day, model), n in bars.items()]
    day_axis = {
        "values": names[:: -(len(names) // (_MOST_DAY_LABELS + 1) + 1)][::-1],
        "labelExpr": "datum.value" if len(days) > 366 else "slice(datum.value, 5)",
        "labelAngle": 0,
        "labelOverlap": True,
    }
    palette = {"domain": list(map(_name, colours)), "range": list(colours.values())}
    encoding = {
        "x": {"field": "day", "type": "ordinal", "title": None, "scale": {"domain": names}, "axis": day_axis},
        "y": {
            "field": "amount",
            "type": "quantitative",
            "title": None,
            "axis": {"format": formats[0], "tickCount": 4, "minExtent": 44},
        },
        "color": {"field": "model", "type": "nominal", "scale": palette, "legend": None},
        "tooltip": [
            {"field": "day", "type": "nominal", "title": t("usage.day")},
            {"field": "model", "type": "nominal", "title": t("usage.model")},
            {"field": "amount", "type": "quantitative", "title": t("usage.amount"), "format": formats[1]},
        ],
    }
    legend = "".join(
        f'<span><span class="fn-swatch" style="background: {colours[model]}"></span>'
        f"{html_text(_name(model))}</span>"
        for model in dict.fromkeys(model for _, model in bars)
    )
    st.html(f'{tag("div", "card-title", title)}<div class="fn-legend">{legend}</div>')
    st.vega_lite_chart(rows, {"mark": "bar", "encoding": encoding, "description": title}, height=200)


def _name(model: str) -> str:
    return model or t("usage.unnamed")


def _table(heading: str, uses: Sequence[DayOfUse], label: Callable[[DayOfUse], str]) -> str:
    """One row for each `label`. The heaviest first."""
    totals = {
        name: Spent.total(use.spent for use in uses if label(use) == name)
        for name in dict.fromkeys(map(label, uses))
    }
    rows = []
    for name, spent in sorted(totals.items(), key=lambda total: -total[1].usage.total):
        about, used = "≈" * spent.usage.estimated, spent.usage
        counts = (f"{about}{count:,}" for count in (used.prompt_tokens, used.completion_tokens))
        rows.append((name, *counts, spent.describe_cost()))
    headings = (heading, t("usage.tokens_in"), t("usage.tokens_out"), t("usage.cost"))
    return figures.table("usage", headings, rows)
