import pytest

from tests.servers.chat import ChatServer
from tests.servers.tavily import TavilyServer
from tests.servers.weather import WeatherServer


@pytest.fixture
def chat(request, monkeypatch, clean_environment):
    """Plays DeepSeek, or the provider given by `parametrize("chat", [...], indirect=True)`."""
    with ChatServer(getattr(request, "param", "deepseek")) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def tavily(monkeypatch, clean_environment):
    with TavilyServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def weather(monkeypatch, clean_environment):
    with WeatherServer() as server:
        monkeypatch.setenv("OPEN_METEO_BASE_URL", server.origin)
        yield server
