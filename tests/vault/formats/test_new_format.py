import sys
from types import SimpleNamespace

import pytest

from assistant.edits.body import appended
from assistant.edits.splices import Refused
from assistant.search.indexing import reading
from assistant.vault.formats import FORMATS, Format, Part
from tests.folders import write


def test_a_new_format_is_one_file_and_one_line(folder, open_workspace, monkeypatch):
    def read(data):
        return [Part("\n".join(f"- {row}" for row in data.decode().split(";")))]

    monkeypatch.setitem(sys.modules, "assistant.vault.formats.fleet", SimpleNamespace(read=read))
    monkeypatch.setitem(FORMATS, ".fleet", Format("fleet", max_mb=1))
    monkeypatch.setattr(reading, "_WORTH_WORKERS", 10**9)  # A worker would not know of the patch.
    big = "x" * 1_000_001
    write(
        folder,
        {"Boats.FLEET": "sloop;ketch", "big.fleet": big, "Harbour.md": "#private See [[Boats.FLEET]]."},
    )
    workspace = open_workspace()

    hit = workspace.search("ketch").hits[0]
    assert (hit.path, hit.title, hit.text, hit.page) == ("Boats.FLEET", "Boats", "- sloop\n- ketch", None)
    assert workspace.private_notes()["Boats.FLEET"].cause == "Harbour.md"
    assert [problem.path for problem in workspace.index.problems().skipped] == ["big.fleet"]
    with pytest.raises(Refused):
        appended("Boats.FLEET", b"sloop", "yawl")
