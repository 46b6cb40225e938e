import pytest

from assistant import SettingsError
from tests.folders import write
from tests.servers.chat import call, say

DRAFT = """---
title: Garden letter
---
# News

Hello Ann! I prune the apple tree in
February. Last year the tree gave 41 kg of fruit. My bicycle is red.

- 医生说每天拉伸 20 分钟。
- The heap is not turned every three weeks [7].
"""


def test_each_sentence_of_a_file_gets_a_verdict_and_a_doubt_exits_with_1(folder, footnote):
    write(folder, {"Letter.md": DRAFT.replace("\n", "\r\n").encode("gb18030")})
    done = footnote("check", "Letter.md", "--json")
    found = [
        (c["verdict"], [(e["path"], e["start_line"]) for e in c["evidence"][:1]]) for c in done.json["claims"]
    ]

    assert done.returncode == 1 and found == [
        ("backed", [("garden/Apple tree.md", 7)]),
        ("doubtful", [("garden/Apple tree.md", 7)]),
        ("uncited", []),
        ("backed", [("health/膝盖.md", 3)]),
        ("doubtful", [("garden/Compost.md", 3)]),
    ]
    assert "41" in done.json["claims"][1]["reason"] and done.json["claims"][1]["by"] == "code"


def test_standard_input_is_checked_and_remote_leaves_out_private_notes_and_secrets(folder, footnote):
    write(
        folder,
        {"Diary.md": "The quokka is blue. #private", "Wifi.md": "The shed's wifi password is zq7hunter99"},
    )
    text = "The quokka is blue. The shed has a wifi password."
    done = footnote("check", "-", stdin=text)
    assert done.returncode == 0 and "✓ The quokka is blue.\n  Diary.md:1" in done.stdout
    remote = footnote("check", "-", "--remote", stdin=text).stdout
    assert "1 of 2 sentences" in remote and "Diary" not in remote and "hunter" not in remote


@pytest.mark.parametrize("header", ["", "---\ntitle: Garden letter\n---\n"])
def test_a_pasted_note_does_not_back_itself_but_backs_a_part_of_itself(folder, open_workspace, header):
    write(folder, {"Letter.md": DRAFT})
    workspace = open_workspace()
    found = workspace.check(header + DRAFT.split("---\n")[2].replace("\n", " \r\n"))
    assert [claim.verdict for claim in found.claims[:3]] == ["backed", "doubtful", "uncited"]
    assert "Letter.md" in found.notices[0]
    assert workspace.check("My bicycle is red.").claims[0].verdict == "backed"


def test_a_pasted_private_note_is_not_sent_to_the_second_reader(chat, folder, open_workspace):
    write(folder, {"diary/Letter.md": DRAFT})
    found = open_workspace(PRIVATE_FOLDERS="diary", CLAIM_CHECK="model").check(DRAFT)
    assert "the text is private" in found.notices[-1] and not chat.requests


def test_what_cannot_be_checked_is_refused(tmp_path, footnote, open_workspace):
    write(tmp_path, {"long.txt": "a" * 400_001, "empty.txt": " "})
    for name, said in (
        ("none.md", "Can't read"),
        ("long.txt", "limit"),
        ("empty.txt", "no text"),
        (".", "Can't"),
    ):
        assert (done := footnote("check", name)).returncode == 2 and said in done.stderr
    with pytest.raises(SettingsError, match="1,001 sentences"):
        open_workspace().check("It is so. " * 1001)


def test_ask_shows_the_same_verdicts_in_json_and_in_the_terminal(chat, footnote):
    steps = (
        call("search_notes", {"query": "sencha"}),
        say("Brew sencha at 70 degrees [1]. Brew it for 9 minutes [1]."),
    )
    chat.script(*steps, *steps)
    backed, doubtful = footnote("ask", "Sencha?", "--json").json["claims"]
    assert backed["evidence"] == [
        {"path": "Tea.md", "start_line": 3, "end_line": 3, "page": None, "place": None}
    ]
    assert (backed["text"], backed["citations"], doubtful["verdict"]) == (
        "Brew sencha at 70 degrees.",
        [1],
        "doubtful",
    )
    shown = footnote("ask", "Sencha?")
    assert "degrees [1]. Brew it for 9 minutes [1]⚠." in shown.stdout
    assert "1 of 2 sentences match" in shown.stderr and "sentences match" not in shown.stdout
