"""What people write, and the rows that it makes."""

import json

import pytest

DAY = "2031-04-09"


@pytest.fixture
def rows(vault):
    def of(text, sql, path="n.md"):
        return vault({path: text}).query(sql).rows

    return of


def test_a_task_is_read_in_every_dialect(vault):
    due, nothing = ("open", DAY, None, None, None), ("open", None, None, None, None)
    cases = {
        f"- [ ] Pay 📅 {DAY}": due,
        f"* [ ] Pay 🗓\ufe0f{DAY} ^a1": due,
        f"12. [/] Pay [due:: {DAY}]": due,
        f"1) [?] Pay (Due::[[{DAY}]])": due,
        "> > + [ ] Pay  [due:: April 9th, 2031]": due,
        "- [ ] Pay 📆 2031/4/9 ➕ 2031-01-01": due,
        f"- TODO Pay\n  DEADLINE: <{DAY} Wed 7:00 .+1d>": due,
        f"- NOW Pay\n  due:: {DAY}\n\t- Child\n\t  SCHEDULED: <2031-01-01 Wed>": due,
        f"- [X] Pay ⏫ ⏳ 2031-04-01 📅 {DAY} ✅ 2031-04-10": (
            "done",
            DAY,
            "2031-04-01",
            "2031-04-10",
            "high",
        ),
        "- [x] Pay [completion:: 2031-04-10] [priority:: Lowest]": (
            "done",
            None,
            None,
            "2031-04-10",
            "lowest",
        ),
        f"- DONE [#A] Pay\n  SCHEDULED: <{DAY} Wed>": ("done", None, DAY, None, "high"),
        "- [-] Pay ❌ 2031-04-10": ("cancelled", None, None, None, None),
        "- CANCELED Pay": ("cancelled", None, None, None, None),
        "- Parent\n\n\t- [ ] Pay": nothing,
        "- ## LATER Pay": nothing,
        "- [ ] Pay [due:: ]\r\n": nothing,
    }
    workspace = vault({f"{n:02}.md": text for n, text in enumerate(cases)})
    found = sorted(workspace.tasks("all").tasks)
    assert [(task.text, task[3:8]) for task in found] == [("Pay", fields) for fields in cases.values()]


def test_code_comments_templates_and_lists_of_sources_hold_no_task(vault):
    texts = [
        "```\n- [ ] a\n```",
        "> ~~~\n> - [ ] a\n> ~~~",
        "Text\n\n    - [ ] a",
        "%%\n- [ ] a\n%%",
        "<!--\n- [ ] a\n-->",
        "`- [ ] a`\n[ ] a\n- [a](b)\n-[ ] a\n- TODOs\n8. TODO lists\n- [ ]",
        "- [1] [[garden/Apple tree]] (1-8)\n- [2] A page <https://example.org/a>",
        "- Meeting\n  template:: meeting\n\t- TODO a",
        "---\nlist:\n- [ ] a\n---",
    ]
    files = {f"{n}.md": text for n, text in enumerate(texts)} | {"99 Templates/Day.md": "- [ ] a"}
    assert vault(files).tasks("all").tasks == []


def test_a_date_that_could_be_two_days_is_named_and_not_guessed(vault):
    found = vault({"n.md": "## Bills\n- [ ] Pay 📅 01/02/2031\n- [ ] `📅 2031-04-09`"}).tasks()
    assert [(task.due, task.heading) for task in found.tasks] == [(None, "Bills")] * 2
    assert "01/02/2031" in found.tasks[0].text and "undated: n.md:2." in found.notices[0]


def test_the_vaults_settings_name_its_templates_and_its_tasks(vault):
    statuses = [{"symbol": "D", "type": "DONE"}, {"symbol": "i", "type": "NON_TASK"}]
    plugin = {"globalFilter": "#task", "statusSettings": {"customStatuses": statuses}}
    files = {
        ".obsidian/templates.json": '{"folder": "Meta/Forms"}',
        ".obsidian/daily-notes.json": '{"template": "Day"}',
        ".obsidian/plugins/obsidian-tasks-plugin/data.json": json.dumps(plugin),
        ".obsidian/plugins/periodic-notes/data.json": "{broken",
        "templates/Letter.md": "- [D] #task a\n- [i] #task b\n- [ ] c\n- [ ] #task d [[Day]]",
        **dict.fromkeys(("Meta/Forms/a.md", "Day.md"), "- [ ] #task e"),
    }
    found = (workspace := vault(files)).tasks("all")

    assert [(task.line, task.status) for task in found.tasks] == [(1, "done"), (4, "open")]
    assert "periodic-notes/data.json" in found.notices[0] and "#task" in found.notices[1]
    assert workspace.query("SELECT path FROM notes").rows == [["templates/Letter.md"]]
    assert workspace.health().broken_links == [] and workspace.grep("#task e").notes == 2


def test_a_folder_called_templates_is_named_as_left_out_unless_the_settings_choose_another(vault):
    files = {"work/Templates/Offer.md": "- [ ] Send it", "模板/合同.md": "- [ ] 签字"}
    assert vault(files, "plain").tasks().notices[0].endswith("work/Templates/Offer.md, 模板/合同.md")
    workspace = vault(files | {".obsidian/templates.json": '{"folder": "Forms"}'})
    assert len(workspace.tasks().tasks) == 2 and not workspace.tasks().notices
    assert workspace.query("SELECT count(*) FROM notes").rows == [[2]]


def test_a_count_names_the_templates_that_would_have_had_rows_in_it(vault):
    files = {"Forms/Day.md": "- [ ] a", "Forms/Book.md": "#book", "Forms/Own.md": "#private\n- [ ] a"}
    workspace = vault(files | {".obsidian/templates.json": '{"folder": "Forms"}'})
    assert workspace.tasks().notices[0].endswith("2 notes: Forms/Day.md, Forms/Own.md")
    assert workspace.tasks(remote=True).notices[0].endswith("They are in Forms/Day.md")
    assert "3 notes" in workspace.query("SELECT count(*) FROM notes").notices[0]
    assert "3 notes" in workspace.health().notices[0]
    assert not workspace.query("SELECT count(*) FROM headings").notices


def test_a_block_is_a_template_to_logseq_and_not_to_obsidian(vault):
    files = {"a.md": "- Call\n  template:: call\n\t- TODO a #x\n\t  cost:: 1\n- TODO b\n  cost:: 2"}
    files["b.md"] = "template:: [[Call]]\n\n- [ ] c"
    logseq, obsidian = vault(files), vault(files | {".obsidian/app.json": ""}, "obsidian")
    costs = logseq.query("SELECT sum(number) FROM properties WHERE name = 'cost'")
    assert costs.rows == [[2]] and costs.notices[0].endswith("a.md, b.md")
    assert [task.text for task in logseq.tasks().tasks] == ["b"]
    assert len(obsidian.tasks().tasks) == 3 and not obsidian.tasks().notices


def test_a_count_says_that_a_note_was_not_read(vault, tmp_path):
    workspace = vault({"a.md": "- [ ] a", ".b.md.icloud": "", "Old.xls": "x"})
    assert "not counted: 1 .md." in workspace.tasks().notices[0]
    (tmp_path / "vault/a.md").rename(tmp_path / "vault/.a.md.icloud")
    assert len(workspace.tasks().tasks) == 1 and "not counted: 1 .md." in workspace.tasks().notices[0]
    (tmp_path / "vault/.b.md.icloud").unlink()
    assert not workspace.tasks().notices


def test_each_property_and_each_list_item_has_its_line(rows):
    text = """---
Rating: 8
genre:
  - "[[Sci-fi]]"
  - 8 Mile
total: $1,200.50
empty:
trip:
  km: 1.200,5 km
---
**Mood**:: calm, rested
- Ran [Distance:: 12 km] and (with:: [[Ann]], [[Bo]]) `[no:: 1]`
  id:: 0123
Use std::vector, or [a::b](link).
"""
    assert rows(text, "SELECT line, name, value, number FROM properties") == [
        [2, "rating", "8", 8],
        [4, "genre", "[[Sci-fi]]", None],
        [5, "genre", "8 Mile", None],
        [6, "total", "$1,200.50", 1200.5],
        [7, "empty", None, None],
        [9, "trip.km", "1.200,5 km", 1200.5],
        [11, "mood", "calm, rested", None],
        [12, "distance", "12 km", 12],
        [12, "with", "[[Ann]]", None],
        [12, "with", "[[Bo]]", None],
    ]


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("n.md", "a:: 1\ntags:: x, [[y z]]\n\n- Text", (1, 2)),
        ("n.md", "+++\na = 1\ntags = ['x', 'y z']\n+++", (2, 3)),
        (f"N {'0a' * 16}.md", "# N\n\nA: 1\nTags: x, y z\n\nText", (3, 4)),
    ],
)
def test_other_apps_headers_have_lines_too(rows, path, text, lines):
    sql = "SELECT line, value FROM properties WHERE name = 'a' UNION ALL SELECT line, tag FROM tags"
    assert rows(text, sql, path) == [[lines[0], "1"], [lines[1], "x"], [lines[1], "y z"]]


def test_tags_and_links_are_those_that_an_app_would_see(rows):
    text = """---
tags: [a, "#b/c"]
up: "[[Home]]"
---
#d **#e** |#f| x#no #12 <span style="color: #abc">[[One#Part|label]]</span> ![[pic.png]]
<!-- #no [[No]] --> $$ #no $$ `#no` [web](https://example.org/#no) [two](Two%20b.md)

    #no [[No]]
"""
    assert rows(text, "SELECT line, tag FROM tags") == [[2, "a"], [2, "b/c"], [5, "d"], [5, "e"], [5, "f"]]
    assert rows(text, "SELECT line, target FROM links") == [
        [3, "Home"],
        [5, "One"],
        [5, "pic.png"],
        [6, "Two b.md"],
    ]


def test_a_table_row_is_an_object_by_column_name(rows):
    text = "## Rides\n\n| **Route** | km | km | |\n|---|--:|-|-|\n"
    text += "| A \\| B | 1,200 km | 2 |\n| | | | |\n| 湖 |  | 3 | x |"
    assert [
        (*row[:2], json.loads(row[2])) for row in rows(text, "SELECT line, heading, cells FROM table_rows")
    ] == [
        (5, "Rides", {"Route": "A | B", "km": "1,200 km", "km 3": "2", "column 4": None}),
        (7, "Rides", {"Route": "湖", "km": None, "km 3": "3", "column 4": "x"}),
    ]


def test_a_note_has_only_a_date_of_its_own(vault):
    files = {"a/b/2031-04-09.md": "---\nx: 1 2 3\n---\n# One two\n\n- three 四五", "Plain.TXT": ""}
    sql = "SELECT title, folder, kind, date, modified = date('now'), words FROM notes"
    assert vault(files).query(sql).rows == [
        ["Plain", "", "txt", None, 1, 0],
        ["One two", "a/b", "md", DAY, 1, 5],
    ]


LINKED = {
    "Plan.md": "",
    "work/Plan.md": "",
    "work/deep/er/Log.md": "",
    "z/Log.md": "",
    "people/ann.md": "---\naliases: [Annie]\n---\n# Ann Lee",
    "files/Report.pdf": "",
    "files/map.png": "",
}
# What a link in work/n.md means: in an Obsidian vault, and in any other folder.
MEANT = {
    "plan": ("Plan.md", "work/Plan.md"),
    "./Plan": ("work/Plan.md",) * 2,
    "../z/log.md": ("z/Log.md",) * 2,
    "Log": ("work/deep/er/Log.md",) * 2,
    "/Log": (None, "work/deep/er/Log.md"),
    "er/Log": ("work/deep/er/Log.md",) * 2,
    "ANN": ("people/ann.md",) * 2,
    "Annie": (None, "people/ann.md"),
    "Ann Lee": (None, "people/ann.md"),
    "Map.png": ("files/map.png",) * 2,
    "map": (None, None),
    "Report.pdf": ("files/Report.pdf",) * 2,
}


@pytest.mark.parametrize("is_vault", [True, False])
def test_a_link_resolves_by_the_rule_of_the_folders_app(vault, is_vault):
    files = LINKED | {"work/n.md": "\n".join(f"[[{target}]]" for target in MEANT)}
    workspace = vault(files | ({".obsidian/app.json": "{}"} if is_vault else {}))
    expected = {target: meant[not is_vault] for target, meant in MEANT.items()}

    assert dict(workspace.query("SELECT target, resolved FROM links").rows) == expected
    assert bool(workspace.index.backlinks("Plan.md")) == is_vault


def test_health_lists_broken_links_orphans_duplicates_and_empty_notes(vault):
    files = {
        "a.md": "See [[b]], [[a]], [[Gone]], ![[lost.png]], [[Old]] and ![[old/pic.png]].",
        "b.md": "Same text.\n",
        "copy/b2.md": "Same text.\r\n\r\n",
        "blank.md": " \n",
        "title.md": "# Title\n",
        "card.md": "---\nrating: 7\n---\n",
        "old/Old.md": "",
        "old/pic.png": "",
        ".footnoteignore": "old/",
    }
    health = vault(files).health()

    assert health.broken_links == [("a.md", 1, "Gone"), ("a.md", 1, "lost.png")]
    assert health.orphans == ["a.md", "blank.md", "card.md", "copy/b2.md", "title.md"]
    assert (health.duplicates, health.empty) == ([["b.md", "copy/b2.md"]], ["blank.md", "title.md"])


def test_a_vault_has_obsidians_tags_and_foams_definitions_are_no_second_link(vault):
    files = {"n.md": "好。#甲 #乙，丙 #ff8800 [[b]]\n\n[b]: b.md 'B'\n[c]: c.md"}
    other, obsidian = vault(files), vault(files | {".obsidian/app.json": ""}, "obsidian")
    assert other.query("SELECT tag FROM tags").rows == [["甲"], ["乙"]]
    assert obsidian.query("SELECT tag FROM tags").rows == [["乙，丙"], ["ff8800"]]
    assert other.query("SELECT target FROM links").rows == [["b"], ["c.md"]]
