import shutil

import pytest

from assistant import FootnoteError, Workspace
from tests.folders import NOTES, ask, write
from tests.servers.chat import call, say


def facts(notes):
    with Workspace.open(notes) as workspace:
        return [fact.text for fact in workspace.facts.all()]


def to_another_drive(old, new):
    shutil.copytree(old, new)
    shutil.rmtree(old)


@pytest.fixture
def used(folder):
    with Workspace.open(folder) as workspace:
        workspace.facts.add("I keep bees.")
    return folder


@pytest.mark.parametrize("move", [shutil.move, to_another_drive])
@pytest.mark.parametrize("newcomer_first", [True, False])
def test_the_data_follows_its_notes_and_a_new_folder_at_the_old_path_gets_none(
    chat, used, tmp_path, move, newcomer_first
):
    chat.script(call("add_tag", {"filename": "Tea.md", "tag": "drink"}), say("Proposed."))
    with Workspace.open(used) as workspace:
        conversation, _ = ask(workspace, "Tag it")
        workspace.edits.approve(conversation)
    move(used, moved := tmp_path / "renamed")
    write(used, {"Tea.md": "Other tea.", "Other.md": "Other."})
    assert not newcomer_first or facts(used) == []
    with Workspace.open(moved) as workspace:
        assert workspace.turns(conversation)[0].question == "Tag it"
        workspace.edits.undo()
    assert (moved / "Tea.md").read_text() == NOTES["Tea.md"]
    assert (facts(moved), facts(used)) == (["I keep bees."], [])


def test_a_copy_starts_afresh_and_the_original_keeps_its_data(used, tmp_path):
    assert facts(shutil.copytree(used, tmp_path / "copy")) == []
    assert facts(used) == ["I keep bees."]


def test_a_folder_keeps_its_data_when_every_note_changes_or_it_is_cloned_again(used, tmp_path):
    for entry in list(used.rglob("*.md")):
        entry.unlink()
    assert facts(write(used, {"New.md": "All new."})) == ["I keep bees."]
    to_another_drive(used, tmp_path / "away")
    to_another_drive(tmp_path / "away", used)
    assert facts(used) == ["I keep bees."]


def test_an_empty_mount_point_changes_nothing(used, tmp_path):
    used.rename(away := tmp_path / "away")
    used.mkdir()
    assert facts(used) == ["I keep bees."]
    assert facts(write(used, {"Stranger.md": "Other notes."})) == []
    shutil.rmtree(used)
    assert facts(away.rename(used)) == ["I keep bees."]


def test_an_open_program_does_not_take_another_folder_for_its_own(used, open_workspace, tmp_path):
    workspace = open_workspace()
    used.rename(tmp_path / "renamed")
    write(used, {"Stranger.md": "Other notes."})
    with pytest.raises(FootnoteError, match="now another folder"):
        workspace.search("notes")
