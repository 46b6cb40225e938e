"""Notes as their apps write them: tables, tags, links, bookkeeping and dates."""

from datetime import date, datetime, timedelta

import pytest

from assistant.search.filters import make_filters
from tests.folders import age, write

BLOCK = "6650a1b2-0000-4000-8000-000000000001"
TODAY = datetime.now().astimezone().date()


@pytest.fixture
def vault(tmp_path, open_workspace):
    def vault(files):
        workspace = open_workspace(age(write(tmp_path / "own", files), 900))
        workspace.index.refresh()
        return workspace

    return vault


def dates(workspace):
    return dict(workspace.query("SELECT path, date FROM notes").rows)


def test_a_row_far_down_a_table_comes_with_its_columns(vault):
    rows = "".join(f"| {'quince' if n == 90 else 'apple'} {n} | {n} |\n" for n in range(120))
    workspace = vault({"a.md": f"## Harvest\n\n| Fruit | **Kilos** |\n|-|-|\n{rows}"})
    hit = workspace.search("quince").hits[0]
    assert hit.heading == "Harvest > | Fruit | Kilos |" and "Fruit" not in hit.text


def test_dendron_has_the_label_first_and_a_move_keeps_that(vault, tmp_path):
    notes = {
        "a.md": "[[what to sow|garden.plan]] [[garden.plan|plan]]",
        "garden.plan.md": "Beans",
        "plan.md": "x",
    }
    workspace = vault(notes)
    assert workspace.query("SELECT resolved FROM links").rows == [[None], ["garden.plan.md"]]
    write(tmp_path / "own", {"dendron.yml": "version: 5"})
    assert workspace.query("SELECT resolved FROM links").rows == [["garden.plan.md"], ["plan.md"]]
    workspace.edits.approve(workspace.tidying.move("garden.plan.md", "beds.md").conversation)
    assert workspace.read("a.md").lines == ("[[what to sow|beds]] [[garden.plan|plan]]",)


def test_logseqs_bookkeeping_neither_matches_nor_shows(vault):
    block = f"- Buy slates\n  id:: {BLOCK}\n  collapsed:: true\n"
    block += "  :LOGBOOK:\n  CLOCK: [2031-04-09 Wed 10:00]\n  :END:\n"
    workspace = vault({"a.md": f"{block}  shop:: Hartley\n", "b.md": "- The roof collapsed"})
    assert [hit.path for hit in workspace.search("collapsed").hits] == ["b.md"]
    assert not workspace.search("logbook clock").hits
    (hit,) = workspace.search("Hartley").hits
    assert hit.text.split("\n") == ["- Buy slates", *[""] * 5, "  shop:: Hartley"] and hit.end_line == 7
    assert workspace.grep("CLOCK").total == 1 and workspace.index.block_homes() == {BLOCK: "a.md"}


@pytest.mark.parametrize(
    ("text", "tags", "in_obsidian"),
    [
        ("Try #node.js, not just #node.", ("node.js", "node"), ("node",)),
        ("#slow cooking# is good", ("slow cooking",), ("slow",)),
        ("#slow cooking for #winter", ("slow", "winter"), ("slow", "winter")),
        ("#todo learn C# today", ("todo",), ("todo",)),
        ('<span style="color: #fff; background: #c00">x</span> #cafe', ("cafe",), ("cafe",)),
    ],
)
def test_a_tag_ends_where_its_app_ends_it(vault, tmp_path, text, tags, in_obsidian):
    workspace = vault({"a.md": text})
    assert workspace.index.notes().notes[0].tags == tags
    (tmp_path / "own/.obsidian").mkdir()
    workspace.index.refresh()
    assert workspace.index.notes().notes[0].tags == in_obsidian


def test_a_renamed_tag_keeps_its_apps_form(vault):
    workspace = vault({"a.md": "#slow cooking# #node.js #node."})
    for old, new in (("slow cooking", "stew"), ("node", "deno")):
        workspace.edits.approve(workspace.tidying.retag(old, new).conversation)
    assert workspace.read("a.md").lines == ("#stew #node.js #deno.",)


def test_a_property_filter_sees_fields_in_the_text_but_not_in_code(vault):
    workspace = vault({"a.md": "A fine novel [rating:: 9]", "b.md": "A fine novel `[rating:: 9]`"})
    found = workspace.search("novel", filters=make_filters(properties=["rating=9"]))
    assert [hit.path for hit in found.hits] == ["a.md"]


def test_a_name_gives_the_date_in_any_of_its_spellings(vault):
    expected = {
        **dict.fromkeys(("2025-W15", "2025 Week 15", "2025年第15周", "2025/W15"), "2025-04-07"),
        **dict.fromkeys(
            ("2025-04", "April 2025", "2025年4月", "avril 2025", "2025/April", "2025-Q2"), "2025-04-01"
        ),
        **dict.fromkeys(
            ("2025/April/09", "2025/04 - April/9th", "2025/avril/09", "2025/April 9"), "2025-04-09"
        ),
        **dict.fromkeys(("9. März 2025", "9 de marzo de 2025", "9 марта 2025", "2025-März-09"), "2025-03-09"),
        "14 juillet 2025": "2025-07-14",
        **dict.fromkeys(
            ("1984", "Budget 2025", "Set 2025", "2025/01 Intro", "3 ideas 2025", "2025-13"), None
        ),
    }
    assert dates(vault({f"{name}.md": "x" for name in expected})) == {
        f"{n}.md": day for n, day in expected.items()
    }


def test_a_weeks_note_belongs_to_each_of_its_days(vault):
    index = vault({"2025-W14.md": "x", "2025-04.md": "x", "2025-03.md": "x"}).index
    assert [
        note.path for note in index.notes(make_filters(since="2025-04-05", until="2025-04-05")).notes
    ] == ["2025-04.md", "2025-W14.md"]


def test_other_names_in_the_folder_show_whether_days_come_first(vault, tmp_path):
    workspace = vault({"j/04.03.2025.md": "x", "us/04.03.2025.md": "x", "j/04-03-2025.md": "x"})
    assert set(dates(workspace).values()) == {None}
    write(tmp_path / "own", {"j/19.03.2025.md": "x", "us/03.19.2025.md": "x"})
    found = dates(workspace)
    assert [found[f"{n}2025.md"] for n in ("j/04.03.", "us/04.03.", "j/04-03-")] == [
        "2025-03-04",
        "2025-04-03",
        None,
    ]
    assert workspace.read("j/04.03.2025.md").date == date(2025, 3, 4)
    assert [problem.path for problem in workspace.index.problems().warnings] == ["j/04-03-2025.md"]


def test_a_journals_name_beats_created_but_not_date(vault):
    created = "---\ncreated: 2025-03-09T21:14\n---\n"
    notes = {
        "2025-03-04.md": created,
        "Plans for 2025-12-25.md": created,
        "2025-03-05.md": "---\ndate: 2025-03-10\n---\n",
    }
    assert dates(vault(notes)) == dict(zip(notes, ["2025-03-04", "2025-03-09", "2025-03-10"], strict=True))


def test_a_filter_on_dates_gives_those_entries_of_a_log_alone(vault):
    log = "# Log\n\n## 2025-03-04\nSowed beans.\n- [ ] Water\n\n"
    log += "## 18 June 2025\n### Evening\nPicked beans.\n- [ ] Freeze\n"
    workspace, june = (
        vault({"Log.md": log, "2025-03-05.md": "## For 2025-06-01\nBeans\n## For 2025-06-02\nMore"}),
        make_filters(since="2025-06", until="2025-06"),
    )
    (hit,) = workspace.index.widened(workspace.search("beans", filters=june).hits, 1)
    assert (hit.start_line, hit.date, hit.date_from_file) == (
        7,
        date(2025, 6, 18),
        False,
    ) and "Sowed" not in hit.text
    assert [match.line for match in workspace.grep("beans", june).matches] == [9]
    assert [task.text for task in workspace.tasks(filters=june).tasks] == ["Freeze"]
    assert "Sowed" in workspace.search("beans on 4 March 2025").hits[0].text


@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("what did I cook today", 0),
        ("what did I cook last week", 7),
        ("what did I cook three days ago", 3),
        (f"what did I cook last {TODAY:%A}", 7),
        ("今天 cook", 0),
        ("was habe ich heute mit der Pfanne und cook", 0),
    ],
)
def test_a_day_near_today_brings_its_note_first(vault, question, days):
    notes = {f"{TODAY - timedelta(ago)}.md": "I cook, and cook again." for ago in (30, 60, 90)}
    workspace = vault(
        notes | {f"{TODAY - timedelta(days)}.md": "It rained a lot. I had to cook soup in the end."}
    )
    assert workspace.search(question).hits[0].date == TODAY - timedelta(days)


@pytest.mark.parametrize(
    "headings",
    [
        ("## 3/14/2025", "## 6/4/2025"),
        ("## 19.03.2025", "## 04.06.2025"),
        ("# 2025\n## March 14", "## June 4"),
        ("# 2025年\n## 3月14日", "## 6月4日"),
    ],
)
def test_a_logs_headings_are_read_together(vault, headings):
    workspace = vault({"Log.md": "{}\nSowed beans\n{}\nPicked beans\n## Ideas\nbeans".format(*headings)})
    found = workspace.grep("beans", make_filters(since="2025-06", until="2025-06"))
    assert [match.text for match in found.matches] == ["Picked beans"]


def test_a_heading_that_could_be_two_days_gets_a_warning(vault):
    assert "“4/3/2025” could mean" in vault({"Log.md": "## 4/3/2025\nSowed"}).index.read("Log.md").warnings[0]


def test_any_column_is_reached_by_its_name_and_a_debit_is_negative(vault):
    workspace = vault({"a.csv": 'Item,2024,Running Bal.\nTea,3,45.10 DR\nPay,4,"2,500.00 CR"\n'})
    sql = "SELECT sum(number(cells->>'2024')), sum(number(cells ->> 'Running Bal.')) FROM table_rows"
    assert workspace.query(sql).rows == [[7, 2454.9]]


@pytest.mark.parametrize(
    "sql", ["sum(number) FROM properties WHERE name = 'cost'", "sum(number(cells->>'Cost')) FROM table_rows"]
)
def test_a_sum_of_dollars_and_euros_says_so(vault, sql):
    workspace = vault({"a.md": "cost:: $5", "b.md": "cost:: 7 €", "c.csv": "Item,Cost\nTea,$5\nRice,7 €\n"})
    assert "several units ($, €)" in workspace.query(f"SELECT {sql}").notices[0]


def test_a_point_in_a_file_with_semicolons_may_group_thousands(vault):
    assert "1.250" in vault({"a.csv": "Item;Cost\nRent;1.250\nTea;3\n"}).index.read("a.csv").warnings[0]


def test_names_that_only_look_like_a_day_a_conflict_or_a_heading_are_read_as_they_are(
    tmp_path, open_workspace
):
    files = {"2024/Physics/01 Waves.md": "---\ncreated: 2024-09-03\n---\nx", "git.merge.conflict.md": "y"}
    query = open_workspace(write(tmp_path / "own", files | {"o.csv": "Order #,Sum\nA7,5\nA8,6\n"})).query
    assert query("SELECT date FROM notes WHERE kind = 'md' ORDER BY path").rows == [["2024-09-03"], [None]]
    assert query("SELECT cells ->> 'Order #' FROM table_rows").rows == [["A7"], ["A8"]]
