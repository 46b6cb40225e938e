import os

import pytest
from hypothesis import HealthCheck, settings

from assistant.locales import set_language

pytest_plugins = ["tests.folders", "tests.memory.stores", "tests.program", "tests.servers.fixtures"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

OWN_PREFIXES = (
    "LLM_",
    "TAVILY_",
    "CHROMA_",
    "EMBEDDING_",
    "FOOTNOTE_",
    "NOTES_",
    "AGENT_",
    "OPEN",
    "NOTION_",
    "PRIVATE_",
    "RERANK_",
    "HOUSE_",
    "ROUTINE_",
)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test sees the developer's keys, `.env`, config file or data."""
    for name in list(os.environ):
        if name.startswith(OWN_PREFIXES) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.setenv("FOOTNOTE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("FOOTNOTE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("FOOTNOTE_LANG", "en")
    monkeypatch.setenv("EMBEDDING_MODEL", "none")
    monkeypatch.setenv("RERANK_MODEL", "none")
    monkeypatch.setenv("CLAIM_CHECK", "code")  # A second reading would be one more step in every script.
    monkeypatch.setenv("TIKTOKEN_VOCABULARY_URL", "off")
    monkeypatch.setenv("OPEN_METEO_BASE_URL", "off")
    monkeypatch.chdir(tmp_path)
    set_language("en")
