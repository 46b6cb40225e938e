"""Times as the person at the browser reads them."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import streamlit as st

from assistant.locales import t


def browser_zone() -> ZoneInfo | None:
    try:
        return ZoneInfo(st.context.timezone or "")
    except (KeyError, ValueError):
        return None


def local_time(moment: datetime) -> str:
    """In the browser's time zone."""
    zone = browser_zone()
    local, today = moment.astimezone(zone), datetime.now(zone).date()
    day = {today: t("ui.today"), today - timedelta(days=1): t("ui.yesterday")}.get(local.date())
    return f"{day or local.date().isoformat()} {local:%H:%M}"
