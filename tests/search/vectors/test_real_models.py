"""The default models and their stand-ins, each by name, downloaded on first use, on the sample notes."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from assistant import SettingsError
from assistant.search.vectors import models, onnx_graph
from assistant.search.vectors.errors import ModelRefused
from assistant.search.vectors.local_encoder import LocalEncoder
from assistant.search.vectors.tokenizer import Tokenizer

SAMPLES = Path(__file__).parents[3] / "notes"
ENGLISH = (models.ENGLISH, models.STAND_INS[models.ENGLISH])
MULTILINGUAL = (models.MULTILINGUAL, models.STAND_INS[models.MULTILINGUAL])


@pytest.fixture
def real_workspace(open_workspace):
    def build(model):
        workspace = open_workspace(SAMPLES, EMBEDDING_MODEL=model)
        index = workspace.index
        try:
            index.update()
        except SettingsError:
            if not isinstance(index._models.failure, ModelRefused):
                raise
            pytest.skip(f"the hub does not serve {model}, so it was not tested")
        if index.status().to_embed and not os.environ.get("CI"):
            pytest.skip(f"{model} could not be had: {index.status().notices}")
        return workspace

    return build


@pytest.mark.parametrize("model", ENGLISH)
def test_an_english_model_finds_a_note_with_none_of_its_words(real_workspace, model):
    index = real_workspace(model).index
    assert index.search("trimming orchard boughs").hits[0].path == "garden/Apple tree.md"
    assert index.search("When do I prune the apple tree?").relevant
    assert not index.search("How many moons does Jupiter have?").relevant


def test_the_one_note_that_has_a_code_comes_first(open_workspace, tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "copy")
    codes = {"garden/Apple tree.md": "w3fa9c01be72", "recipes/红烧肉.md": "wifi7d20c4e1"}
    for path, code in codes.items():
        (folder / path).write_bytes((folder / path).read_bytes() + code.encode())
    (folder / "wifi.md").write_text("wifi 7d20 c4e1 w3 fa9c 01be72")
    index = open_workspace(folder, EMBEDDING_MODEL=models.MULTILINGUAL).index
    index.update()
    assert {index.search(code).hits[0].path: code for code in codes.values()} == codes


@pytest.mark.parametrize("model", MULTILINGUAL)
def test_a_multilingual_model_crosses_languages_in_a_mixed_folder(real_workspace, model):
    index = real_workspace(model).index
    for query, path in [
        ("苹果树什么时候修剪？", "garden/Apple tree.md"),
        ("When do I prune the apple tree?", "garden/Apple tree.md"),
        ("grandmother's braised pork belly recipe", "recipes/红烧肉.md"),
    ]:
        result = index.search(query)
        assert (result.hits[0].path, result.relevant) == (path, True)
    assert not index.search("木星有多少颗卫星？").relevant


@pytest.mark.parametrize("model", MULTILINGUAL)
def test_facts_are_not_alike_for_all_being_about_the_user(real_workspace, model):
    facts = real_workspace(model).facts
    for text in ("The user eats meat again.", "The user has no pets.", "The user prefers aisle seats."):
        facts.add(text)
    assert [f.text for f in facts.similar("The user likes window seats.")] == [
        "The user prefers aisle seats."
    ]


@pytest.mark.parametrize("model", [*ENGLISH, *MULTILINGUAL])
def test_8_bits_give_nearly_the_vectors_of_floats(real_workspace, tmp_path, monkeypatch, model):
    rounded = real_workspace(model).index.encoder().encoder
    for kind in ("linear", "levelled_linear"):
        monkeypatch.setattr(onnx_graph._Graph, kind, onnx_graph._Graph.exact_linear)
    exact = LocalEncoder(model, rounded.bert.layout.folder, tmp_path / "floats")
    for text in ("When do I prune the apple tree?", (SAMPLES / "garden/Compost.md").read_text("utf-8")):
        assert rounded.query(text) @ exact.query(text) > 0.985


@pytest.mark.parametrize("model", [*ENGLISH, *MULTILINGUAL])
def test_a_tokenizer_cut_to_a_text_gives_the_tokens_of_the_whole_one(real_workspace, tmp_path, model):
    file = real_workspace(model).index.encoder().encoder.bert.layout.folder / "tokenizer.json"
    whole, cut = Tokenizer(file, tmp_path / "pieces.db"), Tokenizer(file, tmp_path / "pieces.db")

    @given(
        st.text(max_size=40)
        | st.sampled_from([note.read_text("utf-8")[:900] for note in SAMPLES.rglob("*.md")])
    )
    @example("<0x41> <s> [CLS] ##ing ▁x▁▁ ﬁne ＡＢＣ İ a\0b\u200bc é\u0301 \U00030000 \n\n\t  " + "x" * 300)
    def check(text):
        assert cut.encode([text]) == whole.encode([text])

    check()
    assert whole._whole and not cut._whole
    (tmp_path / "pieces.db").write_bytes(b"torn")
    assert cut.encode(["green tea"]) == Tokenizer(file, tmp_path / "pieces.db").encode(["green tea"])


def test_the_second_look_scores_as_sentence_transformers_does(real_workspace, monkeypatch):
    monkeypatch.setenv("RERANK_MODEL", "auto")
    index = real_workspace(ENGLISH[0]).index
    found = index.search("When do I prune the apple tree?", rerank=True)
    assert (found.no_second_look, found.hits[0].path) == (None, "garden/Apple tree.md")
    bert = index._reranker._bert
    for pair, logit in {
        (
            "When do I prune the apple tree?",
            "Apple tree\nPrune in late February. Last year it gave 14 kg.",
        ): 8.51,
        ("what did she buy", "I bought a bike yesterday and rode it home."): -8.09,
    }.items():
        assert bert.score(*bert.tokenize(pair)) == pytest.approx(logit, abs=0.5)
