import os
import shutil
import sys

import pytest

from assistant.search.indexing import sentinel, survey
from tests.folders import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Other systems always walk.")
CHANGES = {
    "saved": lambda root: write(root, {"garden/Compost.md": "quince"}),
    "new folder": lambda root: write(root, {"a/b/c.md": "quince"}),
    "folder made anew": lambda root: (shutil.rmtree(root / "garden"), write(root, {"garden/n.md": "quince"})),
    "rule above": lambda root: (root.parent / ".footnoteignore").write_text(""),
    "app's rule": lambda root: write(root, {".obsidian/app.json": "{}"}),
}


@pytest.fixture
def walks(monkeypatch):
    made, walk = [], survey.walk
    monkeypatch.setattr(survey, "walk", lambda root: (made.append(root), walk(root))[1])
    return made


def settled(workspace, walks):
    """Whether a call still walks, after a few."""
    for _ in range(3):
        workspace.grep("quince")
    walks.clear()
    workspace.grep("quince")
    return not walks


@pytest.mark.parametrize("change", CHANGES)
def test_an_unchanged_folder_is_not_walked_and_any_change_is_seen_at_once(
    folder, open_workspace, walks, change
):
    write(folder, {"../.footnoteignore": "Up.md", ".obsidian/app.json": '{"userIgnoreFilters": ["Own"]}'})
    workspace = open_workspace(write(folder, {"Up.md": "quince", "Own.md": "quince"}))
    assert settled(workspace, walks) and workspace.grep("quince").total == 0
    CHANGES[change](folder)
    assert workspace.grep("quince").total == 1 and settled(workspace, walks)
    write(folder, {workspace.grep("quince").matches[0].path: "pear"})
    assert workspace.grep("quince").total == 0


def test_a_hard_link_or_a_network_drive_is_never_trusted(folder, open_workspace, walks, monkeypatch):
    os.link(folder / "Tea.md", outside := folder.with_name("tea.txt"))
    assert not settled(open_workspace(), walks)
    outside.unlink()
    monkeypatch.setattr(sentinel, "_mounts", lambda: f"a / ext4 rw\nb {folder}/garden nfs4 rw")
    assert not settled(open_workspace(), walks)
