from tests.folders import write

JOBS = {
    "Jobs.md": "# Jobs\n- [ ] =Pay \x1b[31m[[Gone]] 📅 2001-02-03\n- [x] Paid\n",
    "Mine.md": "- [ ] Pay #private",
}


def test_each_command_prints_its_json_and_remote_leaves_out_private_notes(folder, footnote):
    write(folder, JOBS)
    match = {"path": "Jobs.md", "line": 3, "text": "- [x] Paid"}
    assert footnote("grep", "Pai.", "--regex", "--case", "--json").json == {
        "total": 1,
        "notes": 1,
        "matches": [match],
    }
    for options, count in (([], 2), (["--remote"], 1)):
        assert footnote("grep", "pay", "--json", *options).json["total"] == count
        assert len(footnote("tasks", "--json", *options).json["tasks"]) == count
        table = footnote(
            "query", "SELECT count(*) n FROM tasks WHERE status = 'open'", "--json", *options
        ).json
        assert (table["columns"], table["rows"]) == (["n"], [[count]])
    (task,) = footnote("tasks", "--status", "all", "--due-until", "2001-02", "--json").json["tasks"]
    assert (task["line"], task["due"], task["heading"], task["priority"]) == (2, "2001-02-03", "Jobs", None)
    health = footnote("health", "--remote", "--json").json
    assert health["broken_links"] == [{"path": "Jobs.md", "line": 2, "target": "Gone"}]
    assert "Mine.md" not in health["orphans"]


def test_a_note_stays_text_in_the_terminal_and_in_a_spreadsheet(folder, footnote):
    write(folder, JOBS)
    sql = "SELECT text FROM tasks WHERE due"
    printed = [
        footnote(*words).stdout
        for words in (["tasks"], ["grep", "gone"], ["query", sql], ["query", sql, "--csv"])
    ]
    assert all("=Pay" in text and "\x1b" not in text for text in printed)
    assert printed[0].startswith("Overdue (1)\n  2001-02-03") and printed[3].startswith("text\n'=Pay")


def test_a_mistake_exits_with_2_and_finding_nothing_with_0(footnote):
    for words in (
        ["query", "SELECT nope FROM notes"],
        ["tasks", "--status", "late"],
        ["grep", "(", "--regex"],
    ):
        assert footnote(*words).returncode == 2
    assert footnote("grep", "no such text").returncode == 0
