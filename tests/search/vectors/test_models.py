import gc
import json
import shutil
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from assistant import SettingsError
from assistant.search.vectors import models
from assistant.search.vectors.local_encoder import LocalEncoder
from tests.folders import NOTES, write
from tests.servers.hub import EmbeddingServer, HubServer
from tests.tiny_model import WIDTH, save_tiny_model, save_weights

ENGLISH = {path: text for path, text in NOTES.items() if path.isascii()}


def encoder(tmp_path, name, **options):
    return LocalEncoder(name, save_tiny_model(tmp_path / name, **options), tmp_path / "cache")


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [("mean_tokens", lambda s: s.mean(0)), ("cls_token", lambda s: s[0]), ("max_tokens", lambda s: s.max(0))],
)
def test_a_models_pooling_is_honoured(tmp_path, pooling, pool):
    model = encoder(tmp_path, "m", pooling=pooling)
    expected = pool(model.bert.states(model.bert.tokenize(["green tea"])[0]))
    assert model.query("green tea") @ expected / np.linalg.norm(expected) == pytest.approx(1)


def test_a_models_prompts_and_dense_layer_are_honoured(tmp_path):
    plain, prompted = (
        encoder(tmp_path, "a"),
        encoder(tmp_path, "b", prompts={"query": "ask ", "document": "doc "}),
    )
    assert prompted.query("tea") == pytest.approx(plain.query("ask tea"))
    assert prompted.passages(["tea"])[0][0] == pytest.approx(plain.query("doc tea"))

    folder = save_tiny_model(tmp_path / "c")
    write(folder, {"2_Dense/config.json": json.dumps({"activation_function": "torch.nn.Identity"})})
    write(folder, {"modules.json": json.dumps([{"type": "models.Dense", "path": "2_Dense"}])})
    save_weights(folder / "2_Dense/model.safetensors", {"linear.weight": np.eye(WIDTH)[::-1]})
    assert LocalEncoder("c", folder, tmp_path).query("tea") == pytest.approx(
        plain.query("tea")[::-1], abs=1e-6
    )


@pytest.mark.parametrize("kind", [{"window": 64}, {"pooling": "cls_token"}])
def test_a_model_that_would_lose_details_embeds_every_sentence_of_a_passage(tmp_path, kind):
    model = encoder(tmp_path, "m", **kind)
    last = "Quinces ripen in late October and keep for months."
    (matrix,) = model.passages(["Something else entirely is said in this one. " * 20 + last])
    assert len(matrix) > 20 and matrix[-1] == pytest.approx(model.query(last), abs=1e-6)


@pytest.mark.parametrize("dtype", ["F16", "BF16"])
def test_weights_may_be_stored_in_16_bits(tmp_path, dtype):
    exact, small = encoder(tmp_path, "a"), encoder(tmp_path, "b", dtype=dtype)
    assert exact.query("green tea") @ small.query("green tea") > 0.999


def test_a_torn_cached_graph_is_built_again(tmp_path):
    before = encoder(tmp_path, "m").query("tea")
    next((tmp_path / "cache").rglob("*.onnx")).write_bytes(b"torn")
    assert LocalEncoder("m", tmp_path / "m", tmp_path / "cache").query("tea") == pytest.approx(before)


def test_an_unsupported_model_is_refused_and_search_says_why(tmp_path, open_workspace):
    workspace = open_workspace(EMBEDDING_MODEL=str(save_tiny_model(tmp_path / "m", model_type="qwen3")))
    with pytest.raises(SettingsError, match=r"qwen3.* is not supported.*EMBEDDING_BASE_URL"):
        workspace.index.update()
    result = workspace.search("sencha")
    assert (
        result.hits[0].path == "Tea.md"
        and "keyword-only" in result.notices[0]
        and "qwen3" in result.notices[0]
    )


def test_a_model_comes_from_a_mirror_once_and_then_needs_no_network(tmp_path, footnote):
    with HubServer("some/model", save_tiny_model(tmp_path / "m")) as hub:
        env = {"HF_ENDPOINT": hub.origin, "HF_HUB_CACHE": str(tmp_path / "hub"), "EMBEDDING_MODEL": hub.name}
        early = footnote("search", "sencha", "--json", **env).json
        assert early["hits"][0]["path"] == "Tea.md" and "not downloaded yet" in early["notices"][0]
        assert footnote("index", "--json", **env).json["embedded"] == 4

        hub.requests.clear()
        later = footnote("search", "zzz", "--json", **env).json
        assert (len(later["hits"]), later["notices"], hub.requests) == (4, [], [])

        wrong = footnote("index", **env | {"EMBEDDING_MODEL": "no/such"})
        assert wrong.returncode == 2 and "Check its spelling" in wrong.stderr


@pytest.mark.parametrize(
    ("file", "damage", "links"),
    [
        ("model.safetensors", lambda data: data[: len(data) // 2], False),
        ("model.safetensors", lambda data: data[:-4000] + bytes(4000), True),
        ("tokenizer.json", lambda data: b"", False),
    ],
)
def test_a_damaged_model_is_fetched_again(tmp_path, footnote, file, damage, links):
    with HubServer("some/model", save_tiny_model(tmp_path / "m")) as hub:
        env = {"HF_ENDPOINT": hub.origin, "HF_HUB_CACHE": str(tmp_path / "hub"), "EMBEDDING_MODEL": hub.name}
        env["HF_HUB_DISABLE_SYMLINKS"] = "0" if links else "1"
        footnote("index", **env)
        cached = next((tmp_path / "hub").rglob(file))
        cached.write_bytes(damage(whole := cached.read_bytes()))
        assert footnote("index", **env).returncode == 0 and cached.read_bytes() == whole
        assert footnote("search", "zzz", "--json", **env).json["notices"] == []


def test_when_the_model_cannot_be_had_the_keywords_are_still_indexed(tmp_path, footnote):
    done = footnote(
        "index", "--json", EMBEDDING_MODEL="auto", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub")
    )
    assert (done.returncode, done.json["notes"], done.json["embedded"]) == (1, 4, 0)
    assert "keyword-only" in done.stderr and "HF_ENDPOINT" in done.stderr


def test_an_embedding_service_is_used_but_never_gets_a_private_note(indexed):
    files = (
        NOTES | {f"n{n}.md": f"note {n}" for n in range(30)} | {"Diary.md": "---\nprivate: true\n---\nSECRET"}
    )
    with EmbeddingServer() as service:
        index = indexed(files, **service.env)
        assert len(service.texts) == 34 and "SECRET" not in str(service.texts) and not index.status().to_embed
        assert index.search("brew sencha").hits[0].path == "Tea.md"
        assert "Diary.md" in [hit.path for hit in index.search("secret").hits[:1]]

        wrong = indexed({}, **service.env | {"EMBEDDING_API_KEY": "sk-wrong"}).search("sencha")
        assert wrong.hits[0].path == "Tea.md"
        assert "EMBEDDING_API_KEY" in wrong.notices[0] and "sk-wrong" not in wrong.notices[0]


def test_an_embedding_service_gets_no_password_from_far_down_a_table(indexed):
    rows = "".join(f"bank{n},zq7hunter{n}\n" for n in range(200))
    with EmbeddingServer() as service:
        indexed({"Export.csv": f"name,password\n{rows}"}, **service.env)
        assert "bank199" in str(service.texts) and "zq7" not in str(service.texts)


def test_the_log_says_that_a_service_failed_but_not_what_it_quoted(indexed, tmp_path):
    class Quoting(EmbeddingServer):
        def handle(self, http, body):
            return http.send(400, json.dumps({"error": {"message": f"Can't embed {body}"}}).encode())

    with Quoting() as service:
        notices = indexed({"a.md": "my diagnosis"}, **service.env).search("my question").notices
    log = (tmp_path / "data/footnote.log").read_text("utf-8")
    assert "my diagnosis" in str(notices) and "my question" in str(notices)
    assert log.count("the embedding service failed") == 2 and "my " not in log


def test_a_service_gets_nothing_once_a_private_folder_is_renamed(indexed):
    with EmbeddingServer() as service:
        index = indexed({"diary/a.md": "SECRET", "b.md": "plain"}, PRIVATE_FOLDERS="diary", **service.env)
        # As a copy, which the file system does not know for the same folder.
        shutil.copytree(index.root / "diary", index.root / "journal")
        shutil.rmtree(index.root / "diary")
        index.update()
        assert "SECRET" not in str(service.texts) and "“diary”" in index.status().notices[0]


def test_another_model_behind_the_same_name_is_embedded_afresh(indexed):
    with EmbeddingServer() as service:
        index = indexed(NOTES, **service.env)
        index.search("sencha")
        service.width = 48
        assert index.search("sencha").hits[0].path == "Tea.md"
        assert index.update() == 4 and len(index.search("zzz").hits) == 4


@pytest.fixture
def tiny_defaults(tmp_path, monkeypatch):
    for seed, name in enumerate(("ENGLISH", "MULTILINGUAL")):
        monkeypatch.setattr(models, name, str(save_tiny_model(tmp_path / name, seed)))
    monkeypatch.setenv("EMBEDDING_MODEL", "auto")


@pytest.mark.parametrize(
    ("files", "lang", "model"),
    [
        (ENGLISH, "en", "ENGLISH"),
        (ENGLISH, "zh", "MULTILINGUAL"),
        (NOTES, "en", "MULTILINGUAL"),
        (
            {"a.md": "Der Baum wird mit einer Schere geschnitten, und das ist nicht schwer."},
            "en",
            "MULTILINGUAL",
        ),
    ],
)
def test_auto_picks_the_english_model_only_when_all_is_english(indexed, tiny_defaults, files, lang, model):
    assert indexed(files, FOOTNOTE_LANG=lang).status().model.endswith(model)


def test_the_switch_is_offered_and_the_old_model_serves_until_the_new_one_is_ready(indexed, tiny_defaults):
    index = indexed(ENGLISH)
    assert index.search("tea").notices == () and not index.status().offer_multilingual
    assert "--multilingual" in index.search("苹果树什么时候修剪").notices[0]

    index = indexed(NOTES)
    assert index.status().model.endswith("ENGLISH") and index.status().offer_multilingual
    before = index.search("zzz").hits
    index.use_multilingual_model()
    assert index.status().to_embed == 4 and index.search("zzz").hits == before

    assert index.update() == 4 and index.search("zzz").hits != before
    assert index.status().model.endswith("MULTILINGUAL") and not index.status().offer_multilingual


def test_a_mirror_may_answer_a_bare_404_for_a_file_that_a_model_can_do_without(tmp_path, footnote):
    class BareHub(HubServer):
        def handle(self, http, body):
            if http.path.endswith("config_sentence_transformers.json"):
                return http.send(404, b"")
            return super().handle(http, body)

    with BareHub("some/model", save_tiny_model(tmp_path / "m")) as hub:
        env = {"HF_ENDPOINT": hub.origin, "HF_HUB_CACHE": str(tmp_path / "hub"), "EMBEDDING_MODEL": hub.name}
        assert footnote("index", "--json", **env).json["embedded"] == 4


def test_large_files_come_from_the_mirror_though_it_passes_on_the_hubs_offer_of_xet(tmp_path, footnote):
    class XetHub(HubServer):
        def handle(self, http, body):
            if http.path.endswith("model.safetensors"):
                offer = {"X-Xet-Hash": "b" * 64, "X-Xet-Refresh-Route": f"{self.origin}/xet"}
                send = http.send
                http = SimpleNamespace(
                    path=http.path,
                    command=http.command,
                    send=lambda status, data, headers: send(status, data, headers | offer),
                )
            return super().handle(http, body)

    with XetHub("some/model", save_tiny_model(tmp_path / "m")) as hub:
        env = {"HF_ENDPOINT": hub.origin, "HF_HUB_CACHE": str(tmp_path / "hub"), "EMBEDDING_MODEL": hub.name}
        done = footnote("index", "--json", HF_HUB_DISABLE_XET="0", HF_XET_CACHE=str(tmp_path / "xet"), **env)
    assert done.json["embedded"] == 4 and "/xet" not in hub.requests


@pytest.mark.parametrize("status", [401, 403, 404])
def test_auto_takes_an_older_model_from_a_mirror_that_lacks_the_default_and_says_so(
    tmp_path, footnote, status
):
    class PartialHub(HubServer):
        def handle(self, http, body):
            return (
                super().handle(http, body)
                if status == 401 or self.name in http.path
                else http.send(status, b"")
            )

    older = models.STAND_INS[models.MULTILINGUAL]
    with PartialHub("no/other", save_tiny_model(tmp_path / "m")) as hub:
        env = {"HF_ENDPOINT": hub.origin, "HF_HUB_CACHE": str(tmp_path / "hub"), "EMBEDDING_MODEL": "auto"}
        neither = footnote("index", "--json", **env)
        assert (neither.returncode, neither.json["model"]) == (1, models.MULTILINGUAL)
        assert "HF_ENDPOINT" in neither.stderr

        hub.name = older
        done = footnote("index", "--json", **env).json
        assert (done["model"], done["embedded"]) == (older, 4) and "does not serve" in done["notices"][0]
        assert footnote("search", "zzz", "--json", **env).json["notices"] == []


def test_a_closed_workspace_lets_go_of_its_model(tmp_path, open_workspace):
    notes = write(tmp_path / "notes", ENGLISH)
    workspace = open_workspace(notes, EMBEDDING_MODEL=str(save_tiny_model(tmp_path / "m")))
    workspace.index.update()
    model = weakref.ref(workspace.index.encoder().encoder)
    workspace.close()
    gc.collect()
    assert model() is None
