"""What asking again does to the edits that wait."""

import pytest

from tests.folders import ask, write
from tests.servers.chat import call, citing, say
from tests.workspace.test_overviews import FIGS, SAID

APPEND = "edit_note", {"filename": "Compost", "content": "Kept."}
MOVE = "move_note", {"filename": "Compost", "to": "Heap"}
MERGE = "merge_notes", {"filenames": ["Tea"], "into": "Compost"}
MORE = "edit_note", {"filename": "Compost", "content": "More."}


def turn(chat, workspace, conversation, *calls):
    chat.script(*(call(*each) for each in calls), say("Done."))
    conversation, ended = ask(workspace, "Change it", conversation)
    assert all(own.status in ("ok", "empty") for each in ended.rounds for own in each.tool_calls)
    return conversation


def again(chat, workspace, conversation, position):
    chat.script(say("No."))
    assert workspace.ask_again(conversation, position).wait(30)
    return workspace.edits.pending(conversation)


def diffs(edits):
    return sorted((edit.path, edit.actions, edit.diff) for edit in edits)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (APPEND, [MORE, ("add_tag", {"filename": "Compost", "tag": "heap"})]),
        (("add_tag", {"filename": "Tea", "tag": "zq"}), [("trash_note", {"filename": "Tea"})]),
        (
            ("set_property", {"filenames": ["Compost"], "name": "zq", "value": "1"}),
            [("set_property", {"filenames": ["Compost"], "name": "zq"})],
        ),
        (
            ("create_note", {"filename": "New", "content": "One."}),
            [("create_note", {"filename": "New", "content": "Two."})],
        ),
        (MOVE, [("move_note", {"filename": "Compost", "to": "Pile"})]),
        (APPEND, [MERGE]),
        (MERGE, [MORE]),
    ],
)
def test_an_earlier_turns_edits_wait_as_they_did(chat, open_workspace, first, later):
    workspace = open_workspace()
    conversation = turn(chat, workspace, None, first)
    waiting = workspace.edits.pending(conversation)
    for each in later:
        turn(chat, workspace, conversation, each)
    assert diffs(workspace.edits.pending(conversation)) != diffs(waiting)
    assert diffs(again(chat, workspace, conversation, 1)) == diffs(waiting)
    assert [edit.status for edit in workspace.edits.approve(conversation).edits] == ["applied"] * len(waiting)


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_an_edit_that_was_decided_does_not_come_back(chat, open_workspace, decision):
    workspace = open_workspace()
    conversation = turn(chat, workspace, turn(chat, workspace, None, APPEND), MORE)
    assert len(getattr(workspace.edits, decision)(conversation).edits) == 1
    assert again(chat, workspace, conversation, 1) == []


def test_the_users_own_capture_outlives_the_turn_that_added_to_it(chat, open_workspace):
    workspace = open_workspace()
    conversation = turn(chat, workspace, None)
    workspace.tidying.capture("Mine", conversation)
    mine = workspace.edits.pending(conversation)
    turn(chat, workspace, conversation, ("capture", {"text": "Theirs"}))
    assert again(chat, workspace, conversation, 0) == mine


def test_an_edit_comes_back_where_its_note_has_moved(chat, open_workspace):
    workspace = open_workspace()
    conversation = turn(chat, workspace, turn(chat, workspace, None, APPEND), MORE)
    workspace.edits.approve(workspace.tidying.move("Compost", "soil/").conversation)
    (edit,) = again(chat, workspace, conversation, 1)
    assert edit.path == "soil/Compost.md" and "Kept." in edit.diff and "More." not in edit.diff


def test_an_overview_goes_with_its_turn(chat, folder, open_workspace):
    workspace = open_workspace(write(folder, FIGS))
    chat.respond_with(citing(SAID))
    conversation, _ = ask(workspace, "/overview fig")
    assert workspace.edits.pending(conversation)
    chat.respond_with(lambda _: say("No."))
    assert workspace.ask_again(conversation, 0, "Is sencha green?").wait(30)
    assert workspace.edits.pending(conversation) == []
