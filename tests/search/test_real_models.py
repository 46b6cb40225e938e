"""The default models, downloaded from the hub on first use, on the sample notes."""

import os
from pathlib import Path

import pytest

from assistant.search import model_choice

SAMPLES = Path(__file__).parents[2] / "notes"


@pytest.fixture
def real_index(open_workspace):
    def build(model):
        index = open_workspace(SAMPLES, EMBEDDING_MODEL=model).index
        index.update()
        if index.status().to_embed and not os.environ.get("CI"):
            pytest.skip(f"no embedding model: {index.status().notices}")
        return index

    return build


def test_the_english_model_finds_a_note_with_none_of_its_words(real_index):
    index = real_index(model_choice.ENGLISH)
    assert index.search("trimming orchard boughs").hits[0].path == "garden/Apple tree.md"
    assert index.search("When do I prune the apple tree?").relevant
    assert not index.search("How many moons does Jupiter have?").relevant


def test_the_multilingual_model_crosses_languages_in_a_mixed_folder(real_index):
    index = real_index("auto")
    assert index.status().model == model_choice.MULTILINGUAL
    for query, path in [
        ("苹果树什么时候修剪？", "garden/Apple tree.md"),
        ("When do I prune the apple tree?", "garden/Apple tree.md"),
        ("grandmother's braised pork belly recipe", "recipes/红烧肉.md"),
    ]:
        result = index.search(query)
        assert (result.hits[0].path, result.relevant) == (path, True)
    assert not index.search("木星有多少颗卫星？").relevant
