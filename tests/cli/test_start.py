"""What a command imports, and how the program ends."""

import subprocess
import sys
from pathlib import Path

import click
import pytest

from assistant.cli.commands import COMMANDS, program

ROOT = Path(__file__).parents[2]
RUN = """
import atexit, sys
atexit.register(lambda: print("\\nloaded", *sys.modules))
from assistant.cli.main import main
main()
"""


@pytest.fixture
def loaded_by(folder):
    def run(*arguments):
        command = [sys.executable, "-c", RUN, *arguments, "--notes", folder]
        printed = subprocess.check_output(command, cwd=ROOT, encoding="utf-8")
        return set(printed.rpartition("\nloaded")[2].split())

    return run


def test_the_help_of_a_command_imports_nothing_heavy_and_no_other_command(loaded_by):
    loaded = loaded_by("search", "--help")
    assert not loaded & {"pydantic", "typer", "rich", "numpy"}
    assert {home for home in COMMANDS.values() if f"assistant.cli.{home}" in loaded} == {"commands", "search"}


def test_the_help_of_every_command_imports_nothing_heavy(loaded_by):
    assert not loaded_by("--help") & {"pydantic", "typer", "rich", "numpy", "assistant.workspace.workspace"}


@pytest.mark.parametrize(
    "line", ["search tea --keyword-only", "search tea --keyword-only --json", "grep tea"]
)
def test_piped_results_need_no_rich(loaded_by, folder, line):
    (folder / "tea.md").write_text("Green tea.", encoding="utf-8")
    assert "rich" not in loaded_by(*line.split())


def test_every_command_is_where_the_table_says():
    assert [program.get_command(click.Context(program), name).name for name in COMMANDS] == list(COMMANDS)


def test_ctrl_c_ends_a_command_quietly_with_130(monkeypatch, capsys):
    def interrupted(**_):
        raise KeyboardInterrupt

    monkeypatch.setattr("assistant.cli.commands.doctor.callback", interrupted)
    with pytest.raises(SystemExit) as ended:
        program(["doctor"])
    assert ended.value.code == 130 and capsys.readouterr().err == ""
