"""The manual's commands and examples run, and its names and links exist."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from assistant.cli.commands import COMMANDS, program
from tests.servers.chat import call, say
from tests.servers.research_team import play_role

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
# These wait for a person or another program, and have tests of their own.
KEEP_RUNNING = {"ui", "serve", "mcp", "chat", "notion"}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(text):
    lines = (line for block in blocks(text, "sh") for line in block.splitlines())
    found = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("footnote ")]
    return [words for words in found if words and words[0] not in KEEP_RUNNING]


def pages_with(wanted):
    return pytest.mark.parametrize("page", sorted(p for p in PAGES if wanted(PAGES[p])), ids=lambda p: p.name)


@pytest.fixture
def home(tmp_path, monkeypatch, chat):
    """A user with the sample notes in ~/notes, and a model."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home/safe").mkdir(parents=True)
    chat.respond_with(lambda body: say("Yes.") if is_chat(body) else play_role(body))
    return shutil.copytree(ROOT / "notes", tmp_path / "home/notes")


def is_chat(body):
    return body["messages"][0]["role"] == "user" or body["messages"][0]["content"].startswith(
        "You are Footnote"
    )


@pages_with(commands)
def test_the_commands_run(page, home, footnote, chat):
    shutil.copytree(home, home.with_name("moved-notes"))
    footnote("memory", "add", "I like tea", NOTES_DIR=str(home))
    for words in commands(PAGES[page]):
        if "ID" in words:
            chat.script(call("add_tag", {"filename": "Apple tree", "tag": "pruning"}))
            proposed = footnote("ask", "Tag the apple tree", "--json", NOTES_DIR=str(home)).json
            words[words.index("ID")] = proposed["conversation"]
        done = footnote(*words, NOTES_DIR=str(home))
        assert done.returncode == 0, (words, done.stderr)


@pages_with(lambda text: blocks(text, "python"))
def test_the_python_examples_run(page, home, capsys):
    for example in blocks(PAGES[page], "python"):
        exec(example, {})
        assert ("Yes." in capsys.readouterr().out) == (".ask(" in example)


def test_every_command_and_flag_that_is_mentioned_exists():
    for text in PAGES.values():
        for name, rest in re.findall(r"(?:^|`)footnote ([a-z]+)([^`\n#]*)", text, re.MULTILINE):
            command = program.get_command(click.Context(program), name)
            assert command, name
            parts = [command, *getattr(command, "commands", {}).values()]
            flags = {flag for part in parts for option in part.params for flag in option.opts}
            assert set(re.findall(r"--[a-z-]+", rest)) <= flags | {"--notes", "--help"}, (name, rest)


def test_every_command_and_setting_is_documented():
    source = (ROOT / "assistant/config/settings.py").read_text(encoding="utf-8")
    settings = set(re.findall(r'values\.\w+\("([A-Z_]+)"', source))
    assert (
        len(settings) > 20
        and [name for name in settings if name not in PAGES[ROOT / "docs/settings.md"]] == []
    )
    assert [name for name in COMMANDS if f"`{name}" not in PAGES[ROOT / "docs/commands.md"]] == []


def test_every_flag_is_documented_and_every_documented_setting_is_read():
    manual = "".join(text for page, text in PAGES.items() if page.name != "CHANGELOG.md")
    tops = [program.get_command(click.Context(program), name) for name in COMMANDS]
    parts = [part for top in tops for part in (top, *getattr(top, "commands", {}).values())]
    options = [option.opts for part in parts for option in part.params if isinstance(option, click.Option)]
    assert [flags for flags in options if not any(flag in manual for flag in flags)] == []

    files = [*ROOT.glob("assistant/**/*.py"), ROOT / "assistant/llm/presets.toml"]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    rows = re.findall(r"^\| ([^|]*)", PAGES[ROOT / "docs/settings.md"], re.MULTILINE)
    names = re.findall(r"`([A-Z]+_[A-Z_]+)`", " ".join(rows))
    # A model's settings are read by their endings.
    assert len(names) > 20 and [name for name in names if name.removeprefix("LLM_") not in source] == []


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", text, flags=re.MULTILINE | re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", PAGES.get(path, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, (page.name, target, anchor)
