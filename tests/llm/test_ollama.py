"""Against a real Ollama, started here. docs/providers.md says how to run these."""

import os
import shutil
import socket
import subprocess
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest

from assistant.llm.failures import ModelError, ToolsUnsupported
from assistant.llm.messages import Reply, ToolCall, UserMessage
from assistant.react.events import TextStreamed
from tests.llm.asking import QUESTION, answered, ask, on_screen

WEIGHTS = os.environ.get("SMOLLM2_DIR") and Path(os.environ["SMOLLM2_DIR"]).resolve()
pytestmark = pytest.mark.skipif(not WEIGHTS, reason="needs SMOLLM2_DIR, and ollama on the PATH")


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    shutil.copytree(WEIGHTS, home / "weights")
    # Its threads spin while they wait for each other, which takes minutes beside other tests.
    (home / "Modelfile").write_text("FROM ./weights\nPARAMETER num_thread 1\n")
    with (home / "log").open("w") as log:
        server = subprocess.Popen(["ollama", "serve"], env=env, stdout=log, stderr=log)
    try:
        while subprocess.run(["ollama", "list"], env=env, capture_output=True).returncode:
            assert server.poll() is None, (home / "log").read_text()
            time.sleep(0.2)
        subprocess.run(["ollama", "create", "smol"], env=env, cwd=home, check=True, timeout=300)
        yield {
            "LLM_PROVIDER": "ollama",
            "LLM_BASE_URL": f"http://{host}/v1",
            "LLM_MODEL": "smol",
            "LLM_TEMPERATURE": "0",
        }
    finally:
        server.terminate()
        server.wait()
        shutil.rmtree(home)


def test_an_answer_streams_with_real_usage(ollama, connect):
    pieces, reply = ask(connect(ollama), [UserMessage("What is the capital of France?")], tools=())
    assert "Paris" in reply.content
    assert len(pieces) > 1
    assert on_screen(pieces) == ("", reply.content)
    assert reply.usage.prompt_tokens > 0
    assert not reply.usage.estimated


def test_a_model_without_tools_refuses_them(ollama, connect):
    with pytest.raises(ToolsUnsupported):
        ask(connect(ollama))


def test_a_forced_answer_after_a_malformed_call_is_accepted(ollama, connect):
    history = [*QUESTION, *answered(Reply("", tool_calls=(ToolCall("a", "search_notes", '{"query": "te'),)))]
    assert ask(connect(ollama | {"LLM_CONTEXT_TOKENS": "1000"}), history, allow_calls=False)[
        1
    ].usage.prompt_tokens


def test_a_model_that_is_not_there_is_named(ollama, connect):
    with pytest.raises(ModelError, match="does not offer the model “absent”"):
        ask(connect(ollama | {"LLM_MODEL": "absent"}))


def test_a_whole_turn_streams_from_the_notes_without_tools(ollama, open_workspace):
    workspace = open_workspace(**ollama)
    run = workspace.start("When do I prune the apple tree?")
    # So small a model repeats itself for minutes, so only its first words are awaited.
    pieces = list(islice((event for event in run.events() if isinstance(event, TextStreamed)), 5))
    run.stop()

    assert run.wait(60) and len(pieces) == 5 and run.turn.error is None
    assert "can't call tools" in run.turn.rounds[0].thought
    assert "late February" in workspace.sent(run.conversation, 0, 2)[0].messages[-1]["content"]


def test_the_context_of_a_loaded_model_is_learnt(ollama, connect):
    ask(client := connect(ollama), [UserMessage("What is the capital of France?")], tools=())
    client.model = replace(client.model, context_tokens=1000)
    client.learn_context()
    assert client.model.context_tokens >= 2048
