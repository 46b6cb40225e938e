import threading
from contextlib import ExitStack

import pytest

from assistant.api.server import Server, listen
from tests.api.serving import Api


@pytest.fixture
def serve(open_workspace):
    """Starts the real server on a thread, and returns a client."""
    with ExitStack() as stack:

        def start(host="127.0.0.1", **settings):
            workspace = open_workspace(**settings)
            listener = stack.enter_context(listen(workspace.settings, host, 0))
            api = Api(f"http://127.0.0.1:{listener.getsockname()[1]}")
            api.workspace = workspace
            server = Server(workspace, listener)
            thread = threading.Thread(target=server.serve_until_stopped)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return stack.enter_context(api)

        yield start


@pytest.fixture
def api(chat, serve):
    return serve()
