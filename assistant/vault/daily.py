"""Where a day's note is, and how a template is filled in, by the settings of the folder's own app."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.text.dates import WEEKDAYS
from assistant.text.decoding import decode
from assistant.text.dictionary import MONTHS
from assistant.vault.apps import OBSIDIAN

_DAY = "YYYY-MM-DD"
_TOKEN = re.compile(r"\[([^\]]*)\]|YYYY|YY|M{1,4}|Do|DDDD|DD?|d{3,4}|gggg|GGGG|ww?|WW?|Q|HH?|hh?|mm|ss|[Aa]")
_VARIABLE = re.compile(r"\{\{ *(title|date|time|yesterday|tomorrow) *(?::([^}]*))?\}\}", re.IGNORECASE)
# Templater's and Logseq's, with what each stands for.
_COMMANDS = {
    **dict.fromkeys(("tp.file.title", "current page"), "title"),
    **dict.fromkeys(("tp.date.now", "tp.file.creation_date"), "date"),
    **{f"{start}{day}": day for start in ("", "tp.date.") for day in ("yesterday", "tomorrow")},
    **{name: name for name in ("today", "time")},
}
_COMMAND = re.compile(
    rf"""<%[-_]? *({"|".join(map(re.escape, _COMMANDS))})(?:\((?:["']([^"']*)["'])?\))? *[-_]?%>"""
)
_NAMED_BY_DAY = re.compile(r"(.*/|)(\d{4})([-_.]?)(\d\d)\3\d\d\.md")
# Logseq spells its formats as Java does.
_FROM_JAVA = {"yyyy": "YYYY", "dd": "DD", "do": "Do", "d": "D", "EEEE": "dddd", "EEE": "ddd", "E": "ddd"}


class Daily(NamedTuple):
    folder: str = ""
    # Moment's, as Obsidian takes it. A slash makes subfolders.
    format: str = _DAY
    # A note's path, or in Logseq the name of a block.
    template: str = ""

    def path(self, now: datetime) -> str:
        return f"{self.folder.strip('/')}/{formatted(now, self.format)}.md".lstrip("/")


def daily_settings(root: Path, paths: Iterable[str]) -> Daily:
    """With none, it goes by the notes among `paths` that are named after a day."""
    periodic = _obsidian(root, "plugins/periodic-notes/data.json")
    sets = [each for each in periodic.get("calendarSets", ()) if isinstance(each, dict)]
    active = next((each for each in sets if each.get("id") == periodic.get("activeCalendarSet")), {})
    enabled = (
        day
        for day in (active.get("day"), periodic.get("daily"))
        if isinstance(day, dict) and day.get("enabled")
    )
    if own := next(enabled, None) or _obsidian(root, "daily-notes.json"):
        template = own.get("templatePath") or own.get("template")
        return Daily(
            str(own.get("folder") or "").strip(), str(own.get("format") or _DAY), str(template or "")
        )
    if (config := root / "logseq/config.edn").is_file():
        text = re.sub(r'("(?:\\.|[^"\\])*")|;.*', r"\1", decode(config.read_bytes()))
        folder, name, template = (
            found[1] if (found := re.search(rf'{key}\s+"([^"]*)"', text)) else ""
            for key in (
                ":journals-directory",
                ":journal/file-name-format",
                r":default-templates\s*\{\s*:journals",
            )
        )
        format_ = re.sub("|".join(_FROM_JAVA), lambda token: _FROM_JAVA[token[0]], name or "yyyy_MM_dd")
        return Daily(folder or "journals", format_, template)
    habits = Counter(_habit(found) for found in map(_NAMED_BY_DAY.fullmatch, sorted(paths)) if found)
    return next((habit for habit, _ in habits.most_common() if habit), Daily())


def from_template(root: Path, text: str, now: datetime, title: str, day_format: str = _DAY) -> str:
    """With its date and title filled in, as Obsidian, Templater and Logseq ask for them. No code is run."""
    own = _obsidian(root, "templates.json")
    formats = {"date": own.get("dateFormat") or day_format, "time": own.get("timeFormat") or "HH:mm"}

    def value(name: str, pattern: str | None) -> str:
        if name == "title" and not pattern:
            return title
        day = now + timedelta({"yesterday": -1, "tomorrow": 1}.get(name, 0))
        return formatted(day, (pattern or "").strip() or str(formats.get(name, day_format)))

    def command(found: re.Match[str]) -> str:
        name = _COMMANDS[found[1]]
        if name == "today" or found[1] in ("yesterday", "tomorrow"):  # Logseq links to the day's journal.
            return f"[[{value(name, 'MMM Do, YYYY')}]]"
        return value(name, found[2] or (_DAY if name == "date" else None))

    return _COMMAND.sub(command, _VARIABLE.sub(lambda found: value(found[1].lower(), found[2]), text))


def formatted(now: datetime, pattern: str) -> str:
    """By Moment's tokens, with English names. Its own weeks begin on Sunday, and the first has 1 January."""
    saturday = now + timedelta((5 - now.weekday()) % 7)
    day_of_year, month, weekday = (
        now.timetuple().tm_yday,
        MONTHS[now.month - 1].title(),
        WEEKDAYS[now.weekday()].title(),
    )
    numbers = {
        "M": now.month,
        "D": now.day,
        "H": now.hour,
        "h": now.hour % 12 or 12,
        "Q": (now.month + 2) // 3,
    }
    numbers |= {
        "w": (saturday.timetuple().tm_yday + 6) // 7,
        "W": now.isocalendar().week,
        "m": now.minute,
        "s": now.second,
    }
    ordinal = "th" if 10 < now.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(now.day % 10, "th")
    values = {
        **numbers,
        **{2 * token: f"{number:02}" for token, number in numbers.items()},
        "YYYY": now.year,
        "YY": f"{now:%y}",
        "gggg": saturday.year,
        "GGGG": now.isocalendar().year,
        "MMM": month[:3],
        "MMMM": month,
        "ddd": weekday[:3],
        "dddd": weekday,
        "Do": f"{now.day}{ordinal}",
        "DDDD": f"{day_of_year:03}",
        "A": "AM" if now.hour < 12 else "PM",
        "a": "am" if now.hour < 12 else "pm",
    }
    return _TOKEN.sub(lambda token: token[1] if token[1] is not None else str(values[token[0]]), pattern)


def _habit(name: re.Match[str]) -> Daily | None:
    """Its last folders may be named for its year and month, as in `2031/04-April/`."""
    folder, year, gap, month = name.groups()
    if not 1 <= int(month) <= 12:
        return None
    word = MONTHS[int(month) - 1].title()
    tokens = {str(int(month)): "M", month: "MM", word[:3]: "MMM", word: "MMMM", year: "YYYY"}
    part = "|".join(sorted(tokens, key=len, reverse=True))
    dated = re.search(rf"(?<![^/])(?={year})(?:{part}|[-_. 年月/])*+\Z", folder)
    at = dated.start() if dated else len(folder)
    return Daily(folder[:at], re.sub(part, lambda own: tokens[own[0]], folder[at:]) + f"YYYY{gap}MM{gap}DD")


def _obsidian(root: Path, name: str) -> dict[str, Any]:
    """Settings that can't be read are refused: a guess would put the note in the wrong place."""
    try:
        return dict(json.loads((root / OBSIDIAN / name).read_bytes().strip() or "{}"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError, RecursionError):
        raise FootnoteError(t("edits.bad_app_settings", path=f"{OBSIDIAN}/{name}")) from None
