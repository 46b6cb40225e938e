import pytest

from assistant.vault.notes import read_note


@pytest.fixture
def root(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


@pytest.fixture
def write(root):
    def write(path, content="text"):
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return write


@pytest.fixture
def note(root, write):
    """Saves a file and reads it as a note."""

    def note(content, path="note.md"):
        write(path, content)
        return read_note(root, path)

    return note
