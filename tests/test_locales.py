import re
from pathlib import Path
from string import Formatter

import pytest

import assistant
from assistant.locales import catalog

PACKAGE = Path(assistant.__file__).parent
PARTS = sorted(path.stem for path in (PACKAGE / "locales/en").glob("*.toml"))


def placeholders(texts):
    return {
        key: {name for _, name, _, _ in Formatter().parse(text) if name}
        for key, text in texts.items()
        if not key.endswith("_one")
    }


@pytest.mark.parametrize("part", PARTS)
def test_chinese_has_every_text_with_the_same_placeholders(part):
    assert placeholders(catalog("zh", part)) == placeholders(catalog("en", part))


def test_every_text_that_the_code_names_exists():
    code = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    named = set(re.findall(r'\bt\(\s*"(\w+)\.(\w+)"', code))
    assert len(named) > 100 and [key for key in named if key[1] not in catalog("en", key[0])] == []
