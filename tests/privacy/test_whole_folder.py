"""A private note adds to no row, count or sum, and a secret can't be spelled out."""

import json

import pytest

from assistant.search.tables.copy import COLUMNS
from tests.folders import ask, write
from tests.servers.chat import call, say, without_ids

PUBLIC = {
    "a/Bill.md": "---\namount: 10\n---\n# Bill\n- [ ] Pay #t [[Loan]] [[Old]] ![[x.png]]\n\n|k|\n|-|\n|1|"
}
PUBLIC |= {"z/y/Loan.md": "Another loan.", ".footnoteignore": "Old.md", "Diary/.keep": ""}
HIDDEN = {"Loan.md": "---\nprivate: true\namount: 7000\n---\n# Loan\n- [ ] Pay #t [[Bill]]\n\n|k|\n|-|\n|1|"}
HIDDEN |= {"Diary/Day.md": PUBLIC["a/Bill.md"], "Diary/x.png": "", "Old.md": "Pay"}
SUM = {"sql": "SELECT sum(number) + 4321 FROM properties WHERE name = 'amount'"}


def test_a_remote_reader_sees_what_a_folder_without_the_hidden_notes_would_give(tmp_path, open_workspace):
    def seen(workspace, remote):
        queries = [f"SELECT * FROM {table}" for table in COLUMNS] + ["SELECT name FROM sqlite_master"]
        tables = [workspace.query(sql, remote=remote, traced=True) for sql in queries]
        found = [workspace.grep("pay", regex=regex, remote=remote) for regex in (False, True)]
        return tables, found, workspace.tasks(remote=remote), workspace.health(remote=remote)

    whole = open_workspace(write(tmp_path / "whole", PUBLIC | HIDDEN), PRIVATE_FOLDERS="Diary")
    bare = open_workspace(write(tmp_path / "bare", PUBLIC))
    assert seen(whole, remote=False) != seen(whole, remote=True) == seen(bare, remote=False)


def test_a_secret_cannot_be_respelled_or_guessed_letter_by_letter(folder, open_workspace):
    text = '---\npassword: zq7"hunter\n---\n- [ ] Change zq7"hunter\n\n|a|\n|-|\n|zq7"hunter|'
    workspace = open_workspace(write(folder, {"Wifi.md": text}))
    sql = "SELECT upper(value) FROM properties UNION SELECT upper(text) FROM tasks"
    sql += " UNION SELECT upper(cells) FROM table_rows"

    assert str(workspace.query(sql).rows).count("HUNTER") == 3
    assert "HUNTER" not in str(workspace.query(sql, remote=True).rows)
    for pattern, regex in (("password: z", False), ("zq7", False), ("password: [a-z]", True)):
        assert (
            workspace.grep(pattern, regex=regex).total
            and not workspace.grep(pattern, regex=regex, remote=True).total
        )
    found = workspace.grep('zq7"hunter', remote=True)
    assert found.total == 3 and all("SECRET_" in match.text for match in found.matches)


def test_a_long_line_is_never_cut_inside_a_secret(chat, folder, open_workspace):
    lines = (f"{'词' * 200} password: zq7hunter99 {'词' * gap}needle{'词' * 300}" for gap in range(85, 105))
    chat.script(call("find_text", {"pattern": "needle"}), say("Yes."))
    ask(open_workspace(write(folder, {"Wifi.md": "\n".join(lines)})), "Where?")
    assert "SECRET_" in (sent := chat.requests[-1]["messages"][-1]["content"]) and "r99" not in sent


CHANGES = {
    "marked": (lambda root: write(root, {"Tea.md": "#private"}), True),
    "ignored": (lambda root: write(root, {".footnoteignore": "Old.md\nTea.md"}), True),
    "moved over a private note": (lambda root: (root / "Tea.md").replace(root / "Diary/Day.md"), True),
    "renamed": (lambda root: (root / "Tea.md").rename(root / "Sencha.md"), False),
    "added": (lambda root: write(root, {"New.md": "Public."}), False),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_sum_is_withheld_once_any_further_note_is_hidden(chat, folder, open_workspace, what):
    chat.script(call("query_notes", SUM), say("It is 4331 [1]."), say("Yes."))
    workspace = open_workspace(write(folder, PUBLIC | HIDDEN), PRIVATE_FOLDERS="Diary")
    conversation, turn = ask(workspace, "How much?")
    change, withheld = CHANGES[what]
    change(folder)
    ask(workspace, "Sure?", conversation)
    assert turn.citations[0].verified and ("4331" not in without_ids(chat.requests[-1])) == withheld


@pytest.mark.parametrize(
    ("tool", "arguments", "withheld"),
    [
        ("query_notes", SUM, True),
        (
            "query_notes",
            {"sql": "SELECT json_extract('{}', max(value)) FROM properties WHERE name = 'amount'"},
            True,
        ),
        ("find_text", {"pattern": "amount", "offset": 99}, True),
        ("query_notes", {"sql": "SELECT count(*) FROM notes WHERE folder = 'garden'"}, False),
        ("find_text", {"pattern": "sencha"}, False),
    ],
)
def test_what_a_local_model_counted_stays_home_if_a_private_note_was_in_it(
    chat, folder, open_workspace, tool, arguments, withheld
):
    chat.script(call(tool, arguments), say("It is quokka."), say("Yes."))
    write(folder, PUBLIC | HIDDEN)
    conversation, _ = ask(open_workspace(LLM_LOCAL="true", PRIVATE_FOLDERS="Diary"), "How much?")
    ask(open_workspace(), "Sure?", conversation)
    assert ("quokka" not in json.dumps(chat.requests[-1])) == withheld


@pytest.mark.parametrize(
    "header",
    [
        "name,url,username,password,note",
        "folder;login_uri;login_username;login_password;notes",
        "Title,URL,Username,OTPAuth,Notes",
    ],
)
def test_a_password_managers_export_reaches_no_model_by_any_way(chat, folder, open_workspace, header):
    passwords = [
        "$ecret|(pipe",
        "correct horse battery",
        "<Zq7\\hunter",
        *(f"Zq7plain{n}x" for n in range(60)),
    ]
    rows = [
        ["", f"https://bank{n}.test", "renee", word, "long story " * 150 * (n == 1)]
        for n, word in enumerate(passwords)
    ]
    sign = ";" if ";" in header else ","
    lines = [header, *map(sign.join, rows[:30]), "", *map(sign.join, rows[30:])]
    workspace = open_workspace(write(folder, {"Export.csv": "\n".join(lines)}))
    chat.script(
        call("search_notes", {"query": "bank55"}),
        call("read_full_note", {"filename": "Export.csv"}),
        call("find_text", {"pattern": "renee"}),
        call("query_notes", {"sql": "SELECT upper(cells) FROM table_rows"}),
        say("Yes."),
    )
    ask(workspace, "Which banks?")
    sent = str(chat.requests).lower()
    assert "bank55" in sent and not any(part in sent for part in ("zq7", "ecret|", "(pipe", "horse"))
