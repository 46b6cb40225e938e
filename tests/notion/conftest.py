import pytest

from assistant.notion.limits import Pace
from tests.servers.notion import NotionServer


@pytest.fixture
def server(monkeypatch, clean_environment):
    with NotionServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def connect(server, open_workspace):
    """Opens a workspace that waits by moving the server's clock."""

    def open_one(**settings):
        workspace = open_workspace(**settings)
        workspace.notion.pace = Pace(lambda: server.time, server.sleep)
        return workspace

    return open_one


@pytest.fixture
def workspace(connect):
    return connect()


@pytest.fixture
def notion(workspace):
    return workspace.notion
