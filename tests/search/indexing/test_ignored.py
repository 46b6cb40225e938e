"""The files that only ignored notes embed."""

import pytest

from tests.documents import pdf
from tests.folders import write
from tests.servers.hub import EmbeddingServer


@pytest.fixture(autouse=True)
def diary(folder):
    names = ("scan", "my bill", "shared", "loose", "packaged")
    write(folder, {f"files/{name}.pdf": pdf([f"The {name} says QUOKKA."]) for name in names})
    write(
        folder,
        {
            ".footnoteignore": "Diary/\n*.draft.md",
            "Diary/2031/Monday.md": "Saw Dr WOMBAT. ![[scan.pdf]] ![[shared.pdf]]",
            "Diary/node_modules/README.md": "packaged.pdf",
            "Money.draft.md": "![](files/my%20bill.pdf)".encode("utf-16"),
            "Open.md": "![[shared.pdf]]",
        },
    )


def test_they_are_private_and_the_notes_stay_out_of_the_data_folder(folder, open_workspace):
    workspace = open_workspace()
    assert set(workspace.private_notes()) == {"files/scan.pdf", "files/my bill.pdf"}
    assert workspace.search("scan quokka").hits[0].path == "files/scan.pdf"
    stored = (file.read_bytes() for file in workspace.settings.data_dir.rglob("*") if file.is_file())
    assert b"wombat" not in b"".join(stored).lower()


def test_they_follow_a_new_file_an_edit_and_a_public_link(folder, open_workspace):
    write(folder, {"Diary/Tuesday.md": "![[late.pdf]]"})
    (workspace := open_workspace()).private_notes()
    write(folder, {"late.pdf": pdf(["Late."])})
    assert "late.pdf" in workspace.private_notes()
    write(folder, {"Diary/Tuesday.md": "And now ![[loose.pdf]]", "Open.md": "[[scan.pdf]] [[my bill.pdf]]"})
    assert set(workspace.private_notes()) == {"late.pdf", "files/loose.pdf", "files/shared.pdf"}


@pytest.mark.parametrize("command", ["search", "grep"])
def test_a_remote_reader_does_not_find_them(footnote, command):
    found = footnote(command, "quokka", "--remote").stdout
    assert "loose" in found and "scan" not in found and "bill" not in found


def test_the_owners_search_sends_none_to_an_embedding_service(open_workspace):
    with EmbeddingServer() as service:
        open_workspace(**service.env).search("quokka")
    assert "loose" in str(service.texts) and "scan" not in str(service.texts)
