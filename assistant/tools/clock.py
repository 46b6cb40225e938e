"""The time, here or elsewhere."""

import difflib
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from assistant.tools.context import ToolContext
from assistant.tools.formatting import one_line
from assistant.tools.tool import Result, ToolError, tool

_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_ALIASES = dict.fromkeys(("beijing", "asia/beijing", "china", "北京", "北京时间", "中国"), "Asia/Shanghai")


@tool()
def get_current_time(
    _: ToolContext,
    timezone: Annotated[str, "IANA name, like Asia/Tokyo. Default: the user's"] = "",
    at: Annotated[str, "Another moment to convert, like 2031-04-09T08:00+09:00"] = "",
) -> Result:
    """The date, weekday and time now."""
    zone = _zone(timezone)
    try:
        moment = datetime.fromisoformat(at) if at else datetime.now(UTC)
        now = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
    except (ValueError, OverflowError, OSError):
        raise ToolError("Write `at` like 2031-04-09T08:00+09:00.") from None
    name = zone or f"the user's time zone, {now.tzname()}"
    return Result(f"{now:%A %Y-%m-%d %H:%M:%S} (UTC{now.isoformat()[-6:]}) in {name}")


def _zone(name: str) -> tzinfo | None:
    wanted = name.strip().lower().replace(" ", "_")
    if wanted in ("", "local"):
        return None
    if offset := _OFFSET.fullmatch(wanted):
        delta = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-delta if offset[1] == "-" else delta)
    zones = sorted(available_timezones())
    known = (
        {zone.rpartition("/")[2].lower(): zone for zone in zones} | {z.lower(): z for z in zones} | _ALIASES
    )
    if wanted in known:
        return ZoneInfo(known[wanted])
    near = dict.fromkeys(known[key] for key in difflib.get_close_matches(wanted[:60], known, 3, 0.75))
    examples = " or ".join(near) or "Europe/Paris"
    raise ToolError(f"Unknown time zone {one_line(name, 60)!r}. Give an IANA name, like {examples}.")
