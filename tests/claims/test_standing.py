import pytest

from tests.folders import ask, write
from tests.servers.chat import call, say

NOTE = "# Flat\n\nThe rent is 900 euros\nThe boiler was serviced in March. It is old.\n\n"
NOTE += "- [ ] Ring the landlord\n"
ANSWER = "The rent is 900 euros [1]. The boiler was serviced in March [1]."


@pytest.fixture
def after(chat, folder, open_workspace):
    """The turn, once these files have taken the place of the cited note."""

    def turn(files, step=None, answer=ANSWER):
        chat.script(step or call("read_full_note", {"filename": "Flat"}), say(answer))
        conversation, first = ask(workspace := open_workspace(write(folder, {"Flat.md": NOTE})), "Rent?")
        assert {claim.verdict for claim in first.claims} == {"backed"}
        (folder / "Flat.md").unlink()
        write(folder, files)
        now = workspace.turns(conversation)[0]
        assert workspace.history.as_now(now.checked) == now.checked
        return now

    return turn


@pytest.mark.parametrize(
    ("files", "places"),
    [
        ({"Flat.md": f"---\ntags: [home]\n---\n{NOTE}"}, [("Flat.md", 6), ("Flat.md", 7)]),
        (
            {"Flat.md": NOTE.replace("euros", "euros #money ^a1").replace("old", "new")},
            [("Flat.md", 3), ("Flat.md", 4)],
        ),
        ({"Home.md": NOTE}, [("Home.md", 3), ("Home.md", 4)]),
        ({"Home.md": f"New.\n{NOTE}"}, [("Home.md", 4), ("Home.md", 5)]),
        ({"Flat.md": "- The rent is 900 euros", "B.md": NOTE.split("\n")[3]}, [("Flat.md", 1), ("B.md", 1)]),
    ],
)
def test_a_citation_holds_while_its_lines_stand_wherever_they_are(after, files, places):
    turn = after(files)
    assert [(claim.evidence[0].path, claim.evidence[0].start_line) for claim in turn.claims] == places
    assert turn.citations[0].verified and {claim.verdict for claim in turn.claims} == {"backed"}


@pytest.mark.parametrize(
    "line", ["The rent is 900 euros a week", "It is false that The rent is 900 euros", ""]
)
def test_only_the_sentence_whose_line_changed_is_doubted(after, line):
    turn = after({"Flat.md": NOTE.replace("The rent is 900 euros", line)})
    assert [(claim.verdict, claim.fault) for claim in turn.claims] == [
        ("doubtful", "changed"),
        ("backed", None),
    ]
    assert turn.citations[0].fault == "changed" and "900 euros\n" in turn.citations[0].source.text


def test_a_deleted_note_is_said_to_be_gone(after):
    assert "deleted" in after({}).citations[0].problem


@pytest.mark.parametrize(("text", "holds"), [(f"New.\n{NOTE}", True), (NOTE.replace("[ ]", "[x]"), False)])
def test_a_querys_row_holds_while_the_line_that_it_was_made_of_does(after, text, holds):
    step = call("query_notes", {"sql": "SELECT upper(text), status FROM tasks"})
    assert (
        after({"Flat.md": text}, step, "You still have to ring the landlord [2].").citations[0].verified
        == holds
    )
