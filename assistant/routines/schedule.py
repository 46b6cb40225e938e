"""Whether a routine is due. Each due time goes to one process, and missed ones count as one."""

from datetime import datetime, timedelta

from croniter import croniter

from assistant.routines import files
from assistant.routines.files import Routine
from assistant.storage.database import Database


def take_if_due(state: Database, routine: Routine) -> bool:
    """True for one caller alone. A time from before the file was written is not due."""
    if not routine.schedule or routine.problem:
        return False
    try:
        written = datetime.fromtimestamp(routine.path.stat().st_mtime).astimezone().replace(tzinfo=None)
    except OSError:  # It has just been deleted.
        return False
    due = croniter(routine.schedule, files.local_now() + timedelta(seconds=1)).get_prev(datetime)
    if due < written.replace(second=0, microsecond=0):
        return False
    with state.write() as db:
        taken = db.execute(
            "INSERT INTO routine_runs VALUES (?, ?) ON CONFLICT DO UPDATE SET due = excluded.due"
            " WHERE due < excluded.due",
            (routine.name, due.isoformat()),
        )
        return taken.rowcount > 0
