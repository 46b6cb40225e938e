import pytest

from assistant.config.settings import load_settings
from assistant.llm.client import ChatClient
from assistant.llm.presets import resolve_model
from assistant.outbound.door import Door


@pytest.fixture
def connect():
    """Makes clients from the environment, with any settings overridden."""
    clients = []

    def connect(settings=None, **options):
        model = resolve_model(load_settings(overrides=settings).llm)
        clients.append(ChatClient(model, Door(load_settings()), **{"backoff": (0, 0, 0)} | options))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()
