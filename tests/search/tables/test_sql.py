import csv
import io
import time
from datetime import UTC, datetime, timedelta

import pytest

from assistant import FootnoteError, SettingsError
from assistant.search.tables import worker
from assistant.search.tables.results import Place

INVOICES = {
    f"{n}.md": f"---\nclient: {client}\namount: {amount}\n---\n- [ ] Chase {n}\n"
    for n, (client, amount) in enumerate([("Ann", "$1,200.10"), ("ann", "0.2"), ("Bo", "5")])
}
OWED = (
    "SELECT c.value, sum(a.number) FROM properties c JOIN properties a USING (path)"
    " WHERE c.name = 'client' AND a.name = 'amount' GROUP BY 1"
)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture
def query(vault):
    return vault(INVOICES).query


def test_a_sum_comes_with_the_rows_behind_it(query):
    table = query(OWED, traced=True)

    assert table.rows == [["Ann", 1200.3], ["Bo", 5]] and table.places == [None, None]
    assert table.behind.rows == [["Ann", "0.md", 3, 1200.1], ["Ann", "1.md", 3, 0.2], ["Bo", "2.md", 3, 5]]
    assert table.behind.places[2] == Place("2.md", 3)


@pytest.mark.parametrize(
    ("sql", "places", "behind"),
    [
        ("SELECT text FROM tasks ORDER BY text DESC LIMIT 1", [Place("2.md", 5)], None),
        ("SELECT title FROM notes n WHERE title = '1';", [Place("1.md", None)], None),
        ("SELECT count(*) FROM tasks WHERE path < '1'", [None], [["0.md", 5, "Chase 0"]]),
        (
            "WITH a AS (SELECT path, number x FROM properties) SELECT total(x) FROM a WHERE x = 5",
            [None],
            [["2.md", None, 5]],
        ),
        ("SELECT count(*) FILTER (WHERE path < '1') FROM `tasks`", [None], [["0.md", 5, "Chase 0"]]),
        ("```sql\nSELECT count(nullif(path > '1', 1)) FROM tasks\n```", [None], [["0.md", 5, "Chase 0"]]),
        ("```sql\nSELECT text FROM `tasks` WHERE path < '1'", [Place("0.md", 5)], None),
        ("SELECT DISTINCT status FROM tasks", [None], None),
        ("SELECT 'gone.md' AS path, 1 AS line UNION SELECT '0.md', 2", [Place("0.md", 2), None], None),
    ],
)
def test_a_row_is_traced_only_where_that_leaves_the_result_as_it_is(query, sql, places, behind):
    table = query(sql, traced=True)
    assert (table.rows, table.places, table.behind and table.behind.rows) == (query(sql).rows, places, behind)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM tasks",
        "WITH a AS (SELECT 1) INSERT INTO tags SELECT 1, 2, 3 FROM a",
        "CREATE TEMP TABLE a (b)",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "PRAGMA query_only = OFF",
        "SELECT load_extension('other')",
        "SELECT 1; DELETE FROM tasks",
    ],
)
def test_a_query_can_only_read(query, sql, tmp_path):
    with pytest.raises(SettingsError, match="one SELECT"):
        query(sql)
    assert query("SELECT count(*) FROM tasks").rows == [[3]] and not (tmp_path / "other.db").exists()


def test_a_query_that_runs_away_is_stopped_at_each_limit(query, monkeypatch):
    monkeypatch.setattr(worker, "MAX_SECONDS", 60)
    with pytest.raises(FootnoteError, match="100,000 rows"):
        query(f"{ENDLESS} SELECT i FROM n")
    with pytest.raises(FootnoteError, match="500 MB of memory"):
        query("SELECT length(randomblob(900000000))")
    monkeypatch.setattr(worker, "MAX_SECONDS", 1)
    with pytest.raises(FootnoteError, match="give a recursion an end"):
        query(f"{ENDLESS} SELECT count(*) FROM n")


def test_an_error_names_what_exists(query):
    with pytest.raises(SettingsError, match=r"deadline.*tasks\(path, line, text, status, due"):
        query("SELECT deadline FROM tasks")
    with pytest.raises(SettingsError, match=r"no such table: books.*table_rows\(path"):
        query("SELECT * FROM books")
    assert [row[1] for row in query("PRAGMA table_info(tags)").rows] == ["path", "line", "tag"]


def test_amounts_days_and_patterns_can_be_read_and_a_likely_slip_is_pointed_out(query):
    row = [
        "number('**1,200 km**')",
        "number('n/a')",
        "day('9 Apr 2031')",
        "'a1' REGEXP '\\d'",
        "x'00ff'",
        "9e999",
    ]
    assert query(f"SELECT {', '.join(row)}").rows == [[1200, None, "2031-04-09", 1, "00ff", "inf"]]
    assert query("SELECT sum(number) / count(*) FROM properties WHERE number = 5 OR value = 'BO'").rows == [
        [2.5]
    ]
    for sql in ("json_extract(cells, '$.km') > 100", "CAST(json_extract(cells, '$.km') AS REAL)"):
        assert "number(" in query(f"SELECT * FROM table_rows WHERE {sql}").notices[0]
    assert query("SELECT * FROM table_rows WHERE number(json_extract(cells, '$.km')) > 100").notices == []
    assert (
        "NOT EXISTS" in query("SELECT * FROM notes WHERE path NOT IN (SELECT resolved FROM links)").notices[0]
    )


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="It needs the TZ variable.")
@pytest.mark.parametrize("hours", [-12, 14])
def test_today_is_the_users_day(query, monkeypatch, hours):
    monkeypatch.setenv("TZ", f"AAA{-hours}")
    before = datetime.now(UTC)
    (row,) = query(
        "SELECT date('now'), current_date, date('now', 'localtime'), strftime('%Y-%m-%d', 'now')"
    ).rows
    assert set(row) <= {
        str((moment + timedelta(hours=hours)).date()) for moment in (before, datetime.now(UTC))
    }


def test_a_cell_that_starts_like_a_formula_stays_text(query):
    table = query("""SELECT '=1+1' AS "@a", ' +A1', '-2+3', '-12.5', -3, 'a,"b"', NULL""")
    header, row = csv.reader(io.StringIO(table.csv()))
    assert header[0] == "'@a" and row == ["'=1+1", "' +A1", "'-2+3", "-12.5", "-3", 'a,"b"', ""]


def test_a_sum_names_the_values_that_it_could_not_read(vault):
    query = vault(INVOICES | {"3.md": "---\nclient: Unit 7\namount: 30 to 40\n---\n"}).query
    (notice,) = query(OWED).notices
    assert "“amount”" in notice and notice.endswith("30 to 40")
