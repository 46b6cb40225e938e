import json
import threading

import pytest

from assistant import SettingsError
from assistant.search.ranking import second_look
from assistant.search.vectors.bert import Bert
from assistant.workspace import McpCalls, documents
from tests.folders import eventually, write
from tests.servers.hub import HubServer
from tests.tiny_model import save_tiny_model, save_tiny_reranker

TEAS = {f"Tea {n}.md": f"Tea is {word}." for n, word in enumerate(["hot", "green", "black", "iced", "old"])}


@pytest.fixture
def reranker(tmp_path, monkeypatch, clean_environment):
    monkeypatch.setenv("RERANK_MODEL", str(folder := save_tiny_reranker(tmp_path / "reranker")))
    return folder


def paths(result):
    return [hit.path for hit in result.hits]


def test_the_agent_and_the_command_get_the_same_order(folder, reranker, open_workspace, footnote):
    workspace = open_workspace(write(folder, TEAS))
    plain, again = (footnote("search", "tea", "--json", *flag).json for flag in ((), ("--rerank",)))
    order = [hit["path"] for hit in again["hits"]]
    assert order != [hit["path"] for hit in plain["hits"]] == paths(workspace.search("tea"))
    seen = McpCalls(workspace).answer("search_notes", json.dumps({"query": "tea", "top_k": 9}))[1]
    assert sorted(order, key=seen.index) == order


def test_the_command_prints_the_document_that_the_server_does(open_workspace):
    found = open_workspace().search("sencha")
    assert found.hits and json.dumps(found.as_dict(), default=str) == json.dumps(
        documents.SearchResult.of(found).as_dict(), default=str
    )


def test_it_reads_no_language_that_its_model_does_not(indexed, reranker, monkeypatch):
    index, read = indexed(TEAS | {"茶.md": "tea 是一种饮料，很多人每天都喝。"}), []
    monkeypatch.setattr(Bert, "score", lambda _, query, passage: read.append(passage) or len(passage))
    assert "茶.md" in paths(index.search("tea", rerank=True)) and len(read) == len(TEAS)
    found = index.search("什么饮料", rerank=True)
    assert "English only" in found.no_second_look and found.hits == index.search("什么饮料").hits


def test_index_fetches_the_model_and_a_search_never_does(folder, tmp_path, footnote):
    with HubServer(second_look.MODEL, save_tiny_reranker(tmp_path / "m")) as hub:
        env = {"HF_ENDPOINT": hub.origin, "HF_HUB_CACHE": str(tmp_path / "hub"), "RERANK_MODEL": hub.name}
        early = footnote("search", "sencha", "--rerank", "--json", **env)
        assert early.json["hits"] and "no second look" in early.json["notices"][-1] and not hub.requests
        assert footnote("index", **env).returncode == 0
        assert "second look" not in footnote("search", "sencha", "--rerank", **env).stderr


@pytest.mark.parametrize("embedding", ["none", "folder", "hub"])
def test_the_default_is_fetched_only_where_the_embedding_model_is(tmp_path, footnote, embedding):
    model = save_tiny_model(tmp_path / "m")
    with HubServer("some/model", model) as hub:
        env = {"HF_ENDPOINT": hub.origin, "HF_HUB_CACHE": str(tmp_path / "hub"), "RERANK_MODEL": "auto"}
        name = {"folder": str(model), "hub": hub.name}.get(embedding, embedding)
        done = footnote("index", "--json", EMBEDDING_MODEL=name, **env)
        assert any(second_look.MODEL in path for path in hub.requests) == (embedding == "hub")
    # A mirror that lacks it fails nothing.
    assert done.returncode == 0 and ("second look" in done.stderr) == (embedding == "hub")


def test_a_search_does_not_wait_for_the_download(reranker, open_workspace, monkeypatch):
    from assistant.search.vectors import model_files

    begun, go_on = threading.Event(), threading.Event()
    monkeypatch.setattr(model_files, "_cached", lambda _: None)
    monkeypatch.setattr(model_files, "_download", lambda *_: begun.set() or (go_on.wait(60) and reranker))
    index = open_workspace(RERANK_MODEL="some/reranker").index
    index.follow()
    assert begun.wait(60) and "not downloaded" in index.search("sencha", rerank=True).no_second_look
    go_on.set()
    eventually(lambda: not index.search("sencha", rerank=True).no_second_look)


def test_each_kind_of_model_is_refused_in_the_setting_of_the_other(tmp_path, reranker, open_workspace):
    with pytest.raises(SettingsError, match="Set RERANK_MODEL"):
        open_workspace(RERANK_MODEL=str(save_tiny_model(tmp_path / "m"))).index.update()
    with pytest.raises(SettingsError, match="belongs in RERANK_MODEL"):
        open_workspace(EMBEDDING_MODEL=str(reranker)).index.update()
