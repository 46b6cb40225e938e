import pytest

from assistant.edits.body import appended
from assistant.edits.splices import Refused
from assistant.search.indexing import reading
from assistant.vault.formats import FORMATS, Format
from tests.folders import write


def test_a_new_format_is_one_function_and_one_line(folder, open_workspace, monkeypatch):
    def read(data):
        return ["\n".join(f"- {row}" for row in data.decode().split(";"))]

    monkeypatch.setitem(FORMATS, ".csv", Format(read, max_mb=1))
    monkeypatch.setattr(reading, "_WORTH_WORKERS", 10**9)  # A worker would not know of the patch.
    big = "x" * 1_000_001
    write(folder, {"Boats.CSV": "sloop;ketch", "big.csv": big, "Harbour.md": "#private See [[Boats.CSV]]."})
    workspace = open_workspace()

    hit = workspace.search("ketch").hits[0]
    assert (hit.path, hit.title, hit.text, hit.page) == ("Boats.CSV", "Boats", "- sloop\n- ketch", None)
    assert workspace.private_notes()["Boats.CSV"].cause == "Harbour.md"
    assert [problem.path for problem in workspace.index.problems().skipped] == ["big.csv"]
    with pytest.raises(Refused):
        appended("Boats.CSV", b"sloop", "yawl")
