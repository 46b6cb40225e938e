"""The text in pictures and scans, read by the real engine."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from assistant.search.indexing import pictures
from assistant.vault import parts
from assistant.vault.ocr import transcribe
from assistant.vault.transcripts import Transcripts, can_transcribe
from tests.documents import pdf, picture
from tests.folders import eventually, write

pytestmark = pytest.mark.skipif(not can_transcribe(), reason="The ocr extra is not installed.")
CHINESE = (Path(__file__).parents[2] / "fixtures/chinese.png").read_bytes()


def stored(workspace):
    return sorted(file for file in (workspace.settings.data_dir / "pictures").glob("*/*/[0-9]"))


def test_pictures_and_scans_are_found_and_lead_to_their_notes(folder, open_workspace, monkeypatch):
    long_scan = pdf(["Lease"], picture("Wifi password: Xk29-plum-77", "The deposit is 900"), ["Keys"])
    files = {"a/shot.png": picture("Boiler pressure 1.4 bar"), "签.png": CHINESE, "Lease.pdf": long_scan}
    files |= {
        "sky.jpg": picture(kind="JPEG"),
        "cut.png": picture("Lost")[:300],
        "mine.png": picture("Salary 5000"),
    }
    write(
        folder,
        files
        | {"Cellar.md": "As of May: ![[shot.png]]", "Pay.md": '#private <img src="mine.png"> ![[shot.png]]'},
    )
    workspace, steps = open_workspace(), []
    index = workspace.index
    waiting = workspace.search("boiler")
    assert not waiting.hits and waiting.not_searched == "4 .png, 1 .pdf, 1 .jpg"
    assert not index.secrets(["Lease.pdf"])

    index.on_progress(steps.append)
    index.update()
    assert [(step.done, step.total) for step in steps if step.step == "pictures"][-1] == (5, 6)
    shot, *others = workspace.search("boiler pressure").hits
    assert (shot.path, shot.shown_in) == ("a/shot.png", ("Cellar.md", "Pay.md"))
    assert {hit.path for hit in others} == {"Cellar.md", "Pay.md"}
    assert index.search("boiler", filters=index.private().others).hits[0].shown_in == ("Cellar.md",)
    assert workspace.search("签证").hits[0].path == "签.png"
    assert (
        workspace.search("deposit").hits[0].place == "page 2"
        and "900" in workspace.read("Lease.pdf").lines[2]
    )
    assert index.secrets(["Lease.pdf"]) == {"Xk29-plum-77"}
    assert index.private().reasons.keys() == {"Pay.md", "mine.png"}
    assert [problem.path for problem in index.problems().skipped] == ["cut.png"]
    assert workspace.search("zeppelin").not_searched == "1 .png" and not workspace.health().broken_links

    monkeypatch.setattr(pictures, "Worker", lambda _: pytest.fail("read twice"))
    (folder / "a/shot.png").rename(folder / "moved.png")
    shutil.copy(folder / "sky.jpg", folder / "copy.jpg")
    assert workspace.search("boiler").hits[0].path == "moved.png"
    (workspace.settings.data_dir / "index.db").unlink()
    index.update()
    assert workspace.search("boiler").hits[0].path == "moved.png"

    (folder / "mine.png").unlink()
    index.update()
    assert not any("Salary" in file.read_text() for file in stored(workspace))


def test_a_scan_goes_on_in_the_background_from_where_it_was_killed(folder, open_workspace):
    write(folder, {"Scan.pdf": pdf(*(picture(f"Medlar {word}") for word in ("one", "two", "three", "four")))})
    workspace = open_workspace()
    command = [sys.executable, str(Path(__file__).parents[3] / "agent.py"), "index", "--notes", str(folder)]
    with subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL) as run:
        first = eventually(lambda: stored(workspace), 120)[0]
        os.killpg(run.pid, signal.SIGKILL)
    written = first.stat().st_mtime_ns
    workspace.index.follow()
    eventually(lambda: len(workspace.index.search("medlar").hits) == 4, 120)
    assert first.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    "data",
    [
        picture("Quince jelly", mode="RGBA", ground=(0, 0, 0, 0)),
        picture("Quince jelly", mode="RGBA", ground=(255, 255, 255, 0), ink="white"),
        picture("Quince jelly", size=(500, 5000), top=1580),
    ],
    ids=["black on clear", "white on clear", "across the pieces of a long screenshot"],
)
def test_writing_is_read_once_whatever_the_picture_is_like(tmp_path, data):
    assert list(transcribe(write(tmp_path, {"a.png": data}), "a.png", Transcripts(tmp_path / "read"))) == [1]
    assert [file.read_text() for file in tmp_path.glob("read/*/*/1")] == ["Quince jelly"]


def test_without_the_extra_the_rest_works_and_says_how_to_get_it(folder, open_workspace, monkeypatch):
    for module in (parts, pictures):
        monkeypatch.setattr(module, "can_transcribe", lambda: False)
    index = open_workspace(write(folder, {"a.png": picture("Boiler")})).index
    index.update()
    (kind,) = index.problems().left_out
    assert (kind.kind, kind.count) == (".png", 1) and "pip install '.[ocr]'" in kind.reason
    assert index.search("apple").relevant


def test_an_extra_that_does_not_start_is_named_and_costs_no_picture(
    folder, open_workspace, monkeypatch, tmp_path
):
    monkeypatch.syspath_prepend(
        write(tmp_path / "broken", {"rapidocr.py": "raise ImportError('libGL.so.1')"})
    )
    workspace = open_workspace(write(folder, {"a.png": picture("Boiler")}))
    workspace.index.update()
    assert "libGL" in workspace.index.status().notices[0] and not stored(workspace)
