import json
import socket
from http.client import HTTPResponse
from urllib.parse import quote

from tests.api.serving import refused
from tests.folders import write


def paths(api, **query):
    return [hit["path"] for hit in api.get("/search", params=query).json()["hits"]]


def test_search_gives_the_json_of_the_command_line(serve, footnote):
    expected = footnote("search", "复查膝盖", "--json").json
    assert expected["hits"][0]["path"] == "health/膝盖.md"
    assert serve().get("/search", params={"q": "复查膝盖"}).json() | {"ms": 0} == expected | {"ms": 0}


def test_filters_narrow_the_search(serve):
    api, words = serve(), "apple heap sencha"
    assert len(paths(api, q=words)) == 3 and len(paths(api, q=words, k=1)) == 1
    assert paths(api, q=words, tag=["garden", "garden/soil"]) == ["garden/Compost.md"]
    assert "Tea.md" not in paths(api, q=words, folder="garden", keyword_only=True)
    assert paths(api, q=words, since="2031-02", until="2031-02") == ["garden/Apple tree.md"]
    assert paths(api, q=words, property="date") == ["garden/Apple tree.md"]


def test_the_owner_finds_a_private_note_as_soon_as_it_is_saved(serve, folder):
    api = serve()
    assert paths(api, q="quokka") == []
    write(folder, {"Diary.md": "---\nprivate: true\n---\nI saw a quokka.\n"})
    assert paths(api, q="quokka") == ["Diary.md"]


def test_a_bad_search_is_refused(serve):
    api = serve()
    assert "soon" in refused(api.get("/search?q=tea&since=soon"), 400)
    refused(api.get("/search?q="), 400)
    assert "query.k" in refused(api.get("/search?q=tea&k=0"), 422)
    assert "query.tags" in refused(api.get("/search?q=tea&tags=garden"), 422)


def search_as_written(api, query):
    """Through a socket, since HTTP clients refuse or mend such addresses themselves."""
    with socket.create_connection((api.base_url.host, api.base_url.port)) as connection:
        connection.sendall(f"GET /search?q={query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        with HTTPResponse(connection) as response:
            response.begin()
            assert response.headers["content-type"] == "application/json"
            return response.status, json.load(response)


def test_a_long_or_unencoded_query_gives_results_or_an_error_in_json(serve):
    api = serve()
    for query in ("复查膝盖" * 1850, "复查膝盖" + "𠀀" * 9996):
        status, found = search_as_written(api, quote(query))
        assert (status, found["hits"][0]["path"]) == (200, "health/膝盖.md")
    for query, says in [
        (quote("膝" * 10_001), "characters"),
        (quote("膝" * 1_000_000), "262,144 bytes"),
        ("膝盖", "Percent-encode"),
        ("apple tree", "Percent-encode"),
    ]:
        status, refusal = search_as_written(api, query)
        assert status == 400 and says in refusal["error"]


def test_the_whole_folder_is_gone_through_as_on_the_command_line(serve, folder, footnote):
    write(folder, {"Jobs.md": "- [ ] Tea [[Gone]]", "Mine.md": "- [ ] Tea #private"})
    api, sql = serve(), "SELECT path FROM tasks"
    twins = {
        ("grep", "t.a", "--regex"): api.get("/grep", params={"pattern": "t.a", "regex": True}),
        ("query", sql, "--remote"): api.get("/query", params={"sql": sql, "remote": True}),
        ("tasks", "--tag", "private"): api.get("/tasks", params={"tag": "private"}),
        ("health",): api.get("/notes/health"),
    }
    for words, response in twins.items():
        assert response.json() == footnote(*words, "--json").json and ".md" in response.text
    checked = api.post("/check", json={"text": "Brew sencha at 70 degrees."}).json()
    assert checked["claims"][0]["evidence"][0]["path"] == "Tea.md"
    assert api.get("/query", params={"sql": "DROP TABLE notes"}).status_code == 400
