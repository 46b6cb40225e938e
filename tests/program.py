"""The real command-line program, in a process of its own."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

AGENT = str(Path(__file__).parents[1] / "agent.py")


@pytest.fixture
def footnote(folder):
    """Runs the real program with its output piped. With `--json`, the result has `.json`."""

    def run(*arguments, stdin="", **env):
        done = subprocess.run(
            [sys.executable, AGENT, *map(str, arguments)],
            input=stdin,
            env=os.environ | {"NOTES_DIR": str(folder)} | env,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        if "--json" in arguments:
            done.json = json.loads(done.stdout)
        return done

    return run


@pytest.fixture
def background(folder):
    """Starts the real program, for a test to kill."""
    children = []

    def start(*arguments, **env):
        env = os.environ | {"NOTES_DIR": str(folder)} | env
        children.append(subprocess.Popen([sys.executable, AGENT, *map(str, arguments)], env=env))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.wait()


@pytest.fixture
def terminal(folder):
    """Runs the real program in a pseudo-terminal."""
    pexpect = pytest.importorskip("pexpect")
    children = []

    def spawn(*arguments, **env):
        env = os.environ | {"NOTES_DIR": str(folder), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"} | env
        children.append(
            pexpect.spawn(
                sys.executable,
                [AGENT, *arguments],
                90,
                env=env,
                encoding="utf-8",
                dimensions=(40, 120),
                # Tests started with `&` inherit an ignored Ctrl-C, which no terminal has.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        )
        return children[-1]

    yield spawn
    for child in children:
        child.close(force=True)
