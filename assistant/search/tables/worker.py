"""Runs SQL or a pattern that may run away, in a process of its own, where limits really hold.

`sandbox.py` starts it as a bare script, which is quick. A job comes on standard input, and its result or its
failure goes to standard output. The rows that it is given are all that a query can read.
"""

import faulthandler
import marshal
import math
import os
import sqlite3
import sys
from itertools import islice

MAX_SECONDS = 10
MAX_MEMORY_MB = 500
MAX_ROWS = 100_000
MAX_RESULT_MB = 50

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_DATE_FUNCTIONS = ("date", "time", "datetime", "julianday")


class TooMuch(Exception):
    pass


def query(image: bytes, sql: str, keep: int) -> tuple[list[str], list[list[object]], int]:
    """The columns, the first `keep` rows, and the number of all."""
    db = sqlite3.connect(":memory:")
    db.text_factory = lambda data: data.decode(errors="replace")
    db.deserialize(image)
    db.execute(f"PRAGMA hard_heap_limit = {len(image) + MAX_MEMORY_MB * 10**6}")
    # Else a large sort would leave the notes' text in a temporary file.
    db.execute("PRAGMA temp_store = MEMORY")
    # The first use of each sets it up, which the authorizer would take for a write.
    db.execute("SELECT * FROM json_each('[]'), json_tree('[]'), pragma_table_info('notes')").fetchall()
    db.execute("PRAGMA query_only = ON")
    db.set_authorizer(_authorize)
    _add_functions(db, sql.lower())
    cursor, rows, total, size = db.execute(sql), list[list[object]](), 0, 0
    for total, row in enumerate(islice(cursor, MAX_ROWS + 1), 1):
        if total <= keep:
            rows.append(list(map(_plain, row)))
            size += sum(len(value) if isinstance(value, str) else 8 for value in rows[-1])
        if total > MAX_ROWS or size > MAX_RESULT_MB * 10**6:
            raise TooMuch
    return [column[0] for column in cursor.description or ()], rows, total


def grep(texts: list[str], pattern: str, flags: int) -> list[tuple[int, int, int, int]]:
    """Each matching line: its text's index, its own, and where the match starts and ends."""
    import re

    search = re.compile(pattern, flags).search
    return [
        (index, number, *found.span())
        for index, text in enumerate(texts)
        for number, line in enumerate(text.split("\n"))
        if line and (found := search(line))
    ]


def _authorize(action: int, first: str | None, *_: str | None) -> int:
    allowed = action in _READING or (action == sqlite3.SQLITE_PRAGMA and first == "table_info")
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _add_functions(db: sqlite3.Connection, sql: str) -> None:
    """Each is loaded only for a query that names it, since every query pays for its own start."""
    if "number(" in sql.replace(" ", ""):
        from assistant.text.values import number_in

        db.create_function("number", 1, lambda v: number_in(v) if isinstance(v, str) else v)
    if "day(" in sql.replace(" ", ""):
        from assistant.text.dates import parse_date

        db.create_function("day", 1, lambda v: str(parse_date(str(v)) or "") or None)
    if "regexp" in sql:
        import re

        db.create_function("regexp", 2, lambda p, v: None if v is None else bool(re.search(p, str(v))))
    if "'now'" in sql or "current_date" in sql:
        _use_local_time(db)


def _use_local_time(db: sqlite3.Connection) -> None:
    """To SQLite, `date('now')` is the day in Greenwich, so a task would be overdue hours early or late."""
    plain = sqlite3.connect(":memory:")

    def local(name: str, *given: object) -> str | float | None:
        arguments = list(given)
        if "now" in arguments and "localtime" not in arguments:
            arguments.insert(arguments.index("now") + 1, "localtime")
        call = f"SELECT {name}({','.join('?' * len(arguments))})"
        value: str | float | None = plain.execute(call, arguments).fetchone()[0]
        return value

    for name in (*_DATE_FUNCTIONS, "strftime"):
        db.create_function(name, -1, lambda *given, name=name: local(name, *given))
    db.create_function("current_date", 0, lambda: local("date", "now"))


def _plain(value: object) -> object:
    """As JSON can hold it, and as a person would write it: 1200 and not 1200.0."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return str(value)
        value = float(f"{value:.15g}")
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    return value.hex() if isinstance(value, bytes) else value


def _limit_memory(given: int) -> None:
    """SQLite keeps to its own limit everywhere. This one is for patterns, and only Linux enforces it."""
    if sys.platform == "linux":
        import resource

        with open("/proc/self/statm") as status:  # noqa: PTH123
            used = int(status.read().split()[0]) * resource.getpagesize()
        limit, ceiling = used + 2 * given + MAX_MEMORY_MB * 10**6, resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (limit if ceiling < 0 else min(limit, ceiling), ceiling))


def main() -> None:
    data = sys.stdin.buffer.read()
    job, *arguments = marshal.loads(data)
    # Whoever waits for it ends it sooner, unless that process was killed.
    faulthandler.dump_traceback_later(MAX_SECONDS + 5, exit=True, file=os.open(os.devnull, os.O_WRONLY))
    _limit_memory(len(data))
    try:
        reply = marshal.dumps(("ok", (query if job == "query" else grep)(*arguments)))
    except MemoryError:
        reply = marshal.dumps(("memory", ""))
    except TooMuch:
        reply = marshal.dumps(("rows", ""))
    except Exception as error:  # SQLite and `re` each have several kinds for what they can't make sense of.
        reply = marshal.dumps(("invalid", str(error)))
    sys.stdout.buffer.write(reply)
    sys.stdout.flush()
    os._exit(0)  # Tidying up would take a tenth of a usual query's time.


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    main()
