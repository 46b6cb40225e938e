"""A routine is a Markdown file: its name is the file's, and its text is the request."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from croniter import CroniterError, croniter

from assistant.config.sources import config_file
from assistant.errors import SettingsError
from assistant.locales import language, t
from assistant.text.decoding import decode
from assistant.text.lines import split_lines
from assistant.text.terms import folded
from assistant.vault.markdown.header import parse_header

MAX_BYTES = 20_000
_NAME = re.compile(r"\w[\w-]{0,59}")
# Unquoted, `* * * * *` is no YAML, but that is how people write it.
_SCHEDULE = re.compile(r"""schedule *:+ *["']?([^"']*?)["']? *(?:(?<=[ "'])#.*)?""", re.IGNORECASE)


@dataclass(frozen=True)
class Routine:
    name: str
    path: Path
    request: str = ""
    # A cron expression, in local time.
    schedule: str | None = None
    # Why it can't run.
    problem: str | None = None

    @property
    def is_shipped(self) -> bool:
        return self.path.parent != routines_dir()

    @property
    def next_run(self) -> datetime | None:
        if not self.schedule or self.problem:
            return None
        return croniter(self.schedule, local_now()).get_next(datetime).astimezone()


def routines_dir() -> Path:
    return config_file().parent / "routines"


def local_now() -> datetime:
    """As the clock on the wall has it, so that 7:00 stays 7:00 in summer."""
    return datetime.now().astimezone().replace(tzinfo=None)


def key_of(name: str) -> str:
    """`Morning brief.md` runs as `/morning-brief`."""
    return re.sub(r"[\s_]+", "-", folded(name).strip().removeprefix("/"))


def all_routines() -> dict[str, Routine]:
    """By `key_of` their names. One of the user's own takes the place of a shipped one."""
    folders = (Path(__file__).parent / "shipped" / language(), routines_dir())
    paths = (path for folder in folders for path in sorted(folder.glob("[!.]*.[mM][dD]")))
    return {key: _read(key, path) for key, path in {key_of(path.stem): path for path in paths}.items()}


def save_routine(name: str, request: str, schedule: str, taken: frozenset[str]) -> Routine:
    """It never takes the place of a file. `taken` are the names of the chat's own commands."""
    key, schedule = key_of(name), " ".join(schedule.split())
    if not _NAME.fullmatch(key) or key in taken:
        raise SettingsError(t("routines.bad_name", name=name))
    text = (
        f'---\nschedule: "{schedule}"\n---\n' * bool(schedule or request.lstrip().startswith("---"))
        + f"{request.strip()}\n"
    )
    if problem := _parsed(Routine(key, routines_dir() / f"{key}.md"), text).problem:
        raise SettingsError(problem)
    if (old := all_routines().get(key)) and not old.is_shipped:
        raise SettingsError(t("routines.exists", path=old.path))
    try:
        routines_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        with (path := routines_dir() / f"{key}.md").open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise SettingsError(t("routines.unwritable", path=routines_dir(), reason=error.strerror)) from None
    return _read(key, path)


def _read(key: str, path: Path) -> Routine:
    try:
        with path.open("rb") as file:
            return _parsed(Routine(key, path), decode(file.read(4 * MAX_BYTES)))
    except (OSError, UnicodeError) as error:
        return Routine(key, path, problem=t("routines.unreadable", path=path, reason=error))


def _parsed(routine: Routine, text: str) -> Routine:
    header = parse_header(lines := split_lines(text))
    schedule = next((found[1] for line in lines[: header.end] if (found := _SCHEDULE.fullmatch(line))), None)
    routine = replace(routine, request="\n".join(lines[header.end :]).strip(), schedule=schedule or None)
    if not routine.request or len(text.encode(errors="replace")) > MAX_BYTES:
        return replace(routine, problem=t("routines.bad_request", path=routine.path, limit=MAX_BYTES))
    try:
        # With six fields it would run every second.
        if schedule and not (len(schedule.split()) in (1, 5) and croniter(schedule, local_now()).get_next()):
            raise ValueError
    except (CroniterError, ValueError):
        return replace(routine, problem=t("routines.bad_schedule", path=routine.path, schedule=schedule))
    return routine
