import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from assistant.config.sources import config_file, save_settings, setting_sources
from assistant.errors import SettingsError


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("\\\"'#$= \n\r\tC:")))
@example("C:\\notes\\")
@example('C:"x')
@example('a="D:\\n" ${HOME} # b\nOTHER=1')
def test_any_value_reads_back_as_it_was_saved(value):
    save_settings({"FIRST": "1", "NOTES_DIR": value, "LAST": "2"})
    saved = {name: text.strip() for name, text in setting_sources()["file"].items()}
    assert {"NOTES_DIR": ""} | saved == {"FIRST": "1", "NOTES_DIR": value.strip(), "LAST": "2"}


def test_other_lines_are_kept_and_only_the_owner_can_read_the_file():
    file = config_file()
    file.parent.mkdir(parents=True)
    file.write_text(
        "# 我的\nA=1 # why\n\nexport llm_model=old\nGONE=1\nLLM_MODEL=older\nB='2'", encoding="utf-8"
    )
    save_settings({"LLM_MODEL": "new", "GONE": "", "C": "3"})

    assert file.read_text(encoding="utf-8") == '# 我的\nA=1 # why\n\nLLM_MODEL="new"\nB=\'2\'\nC="3"\n'
    assert list(file.parent.iterdir()) == [file]
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600


def test_a_failed_save_says_why():
    with pytest.raises(SettingsError, match="LLM_MODEL holds a character"):
        save_settings({"LLM_MODEL": "a\0b"})
    config_file().mkdir(parents=True)
    with pytest.raises(SettingsError, match="Can't save to"):
        save_settings({"LLM_MODEL": "a"})
