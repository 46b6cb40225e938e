"""What is loaded and when, and that the declared dependencies are those in use."""

import ast
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from assistant import workspace

ROOT = Path(__file__).parents[1]
NOT_IMPORTED = {
    "chardet": "Beautiful Soup finds encodings with it",
    "lxml": "Beautiful Soup parses with it",
    "dateparser": "only its data is read",
    "tzdata": "zoneinfo's data, where the system has none",
    "bcrypt": "Chroma's, held back on Intel Macs",
    "cryptography": "MCP's, held back on Intel Macs",
}


def imported_modules():
    for path in (ROOT / "assistant").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_every_dependency_is_imported_and_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = [*project["dependencies"], *project["optional-dependencies"]["ocr"]]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    packages = {name.partition(".")[0] for name in imported_modules()} - sys.stdlib_module_names
    owners = metadata.packages_distributions()
    used = {canonicalize_name(owner) for name in packages - {"assistant"} for owner in owners[name]}
    assert declared - used == NOT_IMPORTED.keys() and used <= declared


def test_the_workspace_has_every_name_that_it_lists_and_no_other():
    assert all(hasattr(workspace, name) for name in workspace._homes()) and not hasattr(workspace, "Parts")


@pytest.mark.parametrize(
    ("start", "front_end"),
    [
        ("assistant.cli.main, assistant.cli.commands", "cli"),
        ("assistant.ui.frame, assistant.ui.server", "ui"),
    ],
    ids=["--help", "the first paint"],
)
def test_a_front_end_starts_without_what_is_behind_the_workspace(start, front_end):
    code = f"import sys, {start}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    parts = {name.split(".")[1] for name in loaded if name.startswith("assistant.")}
    assert parts <= {front_end, "workspace", "config", "text", "errors", "locales"}


def test_plain_notes_need_none_of_the_libraries_for_other_files_and_languages(folder):
    code = "import sys, assistant; assistant.Workspace.open(sys.argv[1]).search('prune'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, folder], cwd=ROOT, text=True).split()
    for_files = {"mammoth", "markdownify", "PIL", "pptx", "pypdfium2", "python_calamine", "trafilatura"}
    assert "assistant.vault.notes" in loaded
    assert not {*for_files, "rapidocr", "dateparser", "opencc", "simplemma"}.intersection(loaded)
