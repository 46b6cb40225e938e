import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

from assistant.config import log
from assistant.config.settings import load_settings

_log = logging.getLogger("assistant.some.module")


@pytest.fixture
def file(tmp_path):
    yield tmp_path / "data" / "footnote.log"
    logging.getLogger("assistant").setLevel(logging.NOTSET)


def fail(quoted):
    try:
        raise KeyError(quoted)
    except KeyError:
        _log.exception("The turn failed")


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("Debug", ["DEBUG", "INFO", "WARNING", "ERROR"]),
        ("INFO", ["INFO", "WARNING", "ERROR"]),
        ("", ["WARNING", "ERROR"]),
        ("error", ["ERROR"]),
        ("off", []),
    ],
)
def test_the_level_decides_what_is_written_once_and_nothing_is_printed(
    open_workspace, file, capfd, level, expected
):
    for _ in range(2):
        open_workspace(FOOTNOTE_LOG_LEVEL=level)
    for report in (_log.debug, _log.info, _log.warning, _log.error):
        report("Something")
    lines = file.read_text("utf-8").splitlines() if file.exists() else []
    assert [line.split()[2] for line in lines] == expected and capfd.readouterr() == ("", "")


@pytest.mark.skipif(os.name == "nt", reason="needs file modes")
def test_only_the_owner_can_read_it(open_workspace, file):
    open_workspace()
    _log.warning("Something")
    assert file.stat().st_mode & 0o777 == 0o600


def test_the_keys_of_every_open_workspace_are_masked(open_workspace, file):
    open_workspace(TAVILY_API_KEY="tvly-0123456789")
    open_workspace(NOTION_TOKEN="ntn_0123456789", FOOTNOTE_LOG_LEVEL="debug")
    _log.warning("Refused: %s", "tvly-0123456789")
    fail("ntn_0123456789")
    text = file.read_text("utf-8")
    assert "Refused: ***" in text and "KeyError: '***'" in text and "0123456789" not in text


def test_by_default_a_failure_has_its_place_and_kind_but_not_what_it_quotes(open_workspace, file):
    open_workspace()
    fail("my diagnosis")
    text = file.read_text("utf-8")
    assert "in fail" in text and "KeyError" in text and "diagnosis" not in text


def test_a_programs_own_logging_is_left_as_it_was(open_workspace, file, caplog):
    root, package = logging.getLogger(), logging.getLogger("assistant")
    before = (root.level, list(root.handlers), package.level)
    open_workspace()
    fail("whole message")
    logging.getLogger("theirs").error("Not ours")
    assert (root.level, root.handlers, package.level) == before
    assert "whole message" in caplog.text and "Not ours" not in file.read_text("utf-8")


@pytest.mark.parametrize("trouble", ["full drive", "folder in its place"])
def test_a_log_that_cannot_be_written_disturbs_nothing(open_workspace, file, capfd, trouble):
    open_workspace()
    if trouble == "folder in its place":
        file.mkdir()
    elif Path("/dev/full").exists():
        file.symlink_to("/dev/full")
    else:
        pytest.skip("needs /dev/full")
    fail("anything")
    assert capfd.readouterr() == ("", "")


def test_its_size_is_bounded_and_the_latest_entries_are_kept(file, monkeypatch):
    monkeypatch.setattr(log, "_FILE_BYTES", 1000)
    monkeypatch.setattr(
        logging.getLogger("assistant"), "propagate", False
    )  # xdist can't report half a character.
    file.parent.mkdir()
    log.start_log(load_settings())
    _log.warning("x" * 100_000)
    assert file.stat().st_size < 21_000
    for number in range(100):
        _log.warning("Half a character, \ud800, in entry %d", number)
    assert sum(path.stat().st_size for path in file.parent.iterdir()) < 2400
    assert file.read_text("utf-8").endswith("entry 99\n")


def test_processes_that_write_at_once_lose_no_entry_when_the_file_starts_again(file):
    script = (
        "import logging; from assistant.config import log, settings as s; log.start_log(s.load_settings())\n"
        "for n in range(500): logging.getLogger('assistant').warning('%d %s end', n, 'x' * 900)"
    )
    file.parent.mkdir()
    env = os.environ | {"PYTHONPATH": str(Path(log.__file__).parents[2])}
    writers = [subprocess.Popen([sys.executable, "-c", script], env=env) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    lines = (file.with_name("footnote.old.log").read_text("utf-8") + file.read_text("utf-8")).splitlines()
    assert len(set(lines)) == 1500 and all(line.endswith(" end") for line in lines)
