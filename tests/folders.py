"""A small notes folder, and a workspace on it."""

import os
import time

import pytest

from assistant import Workspace
from tests.tiny_model import save_tiny_model

NOTES = {
    "garden/Apple tree.md": """---
tags: [garden]
date: 2031-02-20
---
# Apple tree

Prune the apple tree in late February. Last year it gave 14 kg of fruit.
The nursery said to "keep the centre open". See [[Compost]].
""",
    "garden/Compost.md": "# Compost\n\nTurn the heap every three weeks. #garden/soil\n",
    "health/膝盖.md": "# 膝盖\n\n下周三去医院复查膝盖。医生说每天拉伸二十分钟。\n",
    "Tea.md": "# Tea\n\nBrew sencha at 70 degrees for one minute.\n",
}


def write(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def age(root, days=1):
    """Makes every file look as if it was last saved so long ago."""
    for file in root.rglob("*.*"):
        os.utime(file, (then := time.time() - days * 86400, then))
    return root


def ask(workspace, question, conversation=None):
    """Runs a turn, and returns the conversation's id and the turn as it reads back from storage."""
    started, *_ = workspace.ask(question, conversation)
    return started.conversation, workspace.turns(started.conversation)[-1]


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "notes", NOTES)


@pytest.fixture
def open_workspace(folder):
    opened = []

    def open_one(notes=folder, **settings):
        opened.append(Workspace.open(notes, **settings))
        return opened[-1]

    yield open_one
    for workspace in opened:
        workspace.close()


@pytest.fixture
def tiny_model(tmp_path, monkeypatch, clean_environment):
    model = save_tiny_model(tmp_path / "model")
    monkeypatch.setenv("EMBEDDING_MODEL", str(model))
    return model


def eventually(condition, seconds=60):
    """Waits for a background thread or process. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
