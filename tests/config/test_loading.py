from pathlib import Path

import pytest

from assistant import SettingsError
from assistant.config.settings import load_settings
from assistant.config.sources import config_file


def test_flags_beat_the_environment_which_beats_dotenv_which_beats_the_config_file(monkeypatch):
    config_file().parent.mkdir(parents=True)
    config_file().write_text("NOTES_DIR=d\nLLM_MODEL=d\nLLM_PROVIDER=d\nTAVILY_API_KEY=d\n")
    Path(".env").write_text("NOTES_DIR=c\nLLM_MODEL=c\nLLM_PROVIDER=c\n")
    monkeypatch.setenv("NOTES_DIR", "b")
    monkeypatch.setenv("LLM_MODEL", "b")
    settings = load_settings("a")
    assert (settings.notes_dir.name, settings.llm.model, settings.llm.provider, settings.tavily_key) == tuple(
        "abcd"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_dotenv_is_read_as_people_save_it(encoding):
    text = '# 我的设置文件\r\nexport notes_dir = "我的笔记"\r\n'
    text += "LLM_LOCAL=Yes\r\nLLM_CONTEXT_TOKENS=32,768\r\nLLM_API_KEY=a${b}\r\n"
    Path(".env").write_bytes(text.encode(encoding))
    settings = load_settings()
    assert settings.notes_dir.name == "我的笔记"
    assert (settings.llm.local, settings.llm.context_tokens, settings.llm.api_key) == (True, 32768, "a${b}")


def test_a_windows_path_in_double_quotes_keeps_its_backslashes():
    Path(".env").write_text('EMBEDDING_MODEL=x\nLLM_MODEL="C:\\new\\table"\n')
    assert load_settings().llm.model == "C:\\new\\table"


def test_a_line_that_is_no_setting_is_named():
    Path(".env").write_text("LLM_MODEL=x\n\nLLM_API_KEY: sk-1\n")
    with pytest.raises(SettingsError, match="line 3"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LLM_TEMPERATURE", "0,7"),
        ("LLM_TEMPERATURE", "nan"),
        ("AGENT_MAX_ITERATIONS", "0"),
        ("LLM_LOCAL", "maybe"),
        ("LLM_BASE_URL", "localhost:11434"),
        ("CHROMA_URL", "http://host:port"),
        ("TAVILY_API_KEY", "tvly-密钥"),
        ("FOOTNOTE_LANG", "fr"),
        ("FOOTNOTE_LOG_LEVEL", "verbose"),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(SettingsError, match=name):
        load_settings(overrides={name: value})


def test_keys_stay_out_of_the_settings_repr():
    keys = {"LLM_API_KEY": "sk-secret", "TAVILY_API_KEY": "sk-secret", "ARK_API_KEY": "sk-secret"}
    assert "sk-secret" not in repr(load_settings(overrides=keys))
