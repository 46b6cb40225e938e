import re
import socket

import pytest

from assistant.api.guard import MAX_BODY_BYTES
from assistant.workspace import access
from tests.api.serving import TOKEN, refused
from tests.strangers import needs_accounts, status_for

JSON = {"Content-Type": "application/json"}


def test_only_loopback_names_are_answered(serve):
    api = serve()
    for host in ("localhost:1", "LOCALHOST", "127.0.0.1", "[::1]:8000"):
        assert api.get("/health", headers={"Host": host}).json() == {"status": "ok"}
    for host in ("notes.example", "localhost.example", "127.0.0.1.example", "localhost:1@a.example", "[", ""):
        assert "Host" in refused(api.get("/search?q=tea", headers={"Host": host}), 403)


def test_other_web_pages_are_refused(serve):
    api = serve()
    for origin in ("https://notes.example", "null", "http://127.0.0.1:1", ""):
        refused(api.post("/conversations", json={"question": "tea"}, headers={"Origin": origin}), 403)
    foreign = {"Sec-Fetch-Site": "cross-site"}
    refused(api.get("/search?q=tea", headers=foreign | {"Sec-Fetch-Dest": "image"}), 403)
    assert api.get("/docs", headers=foreign | {"Sec-Fetch-Dest": "document"}).is_redirect
    own = {"Origin": str(api.base_url).rstrip("/")}
    assert api.get("/conversations", headers=own).json() == {"conversations": []}


def test_with_a_token_everything_but_health_needs_it(serve):
    api = serve(FOOTNOTE_TOKEN=TOKEN)
    document = api.get("/openapi.json", headers={"Authorization": f"bearer {TOKEN}"}).json()
    routes = [(method, path) for path, methods in document["paths"].items() for method in methods]
    routes.remove(("get", "/health"))
    assert all(document["paths"][path][method]["security"] for method, path in routes)
    for method, path in [*routes, ("get", "/docs"), ("get", "/openapi.json"), ("get", "/health/x")]:
        response = api.request(method, re.sub(r"\{\w+\}", "1", path))
        assert "FOOTNOTE_TOKEN" in refused(response, 401) and response.headers["WWW-Authenticate"] == "Bearer"
    for wrong in (TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN}x", "Bearer", "Bearer 令牌"):
        refused(api.get("/conversations", headers={"Authorization": wrong.encode()}), 401)
    assert api.get("/health").status_code == 200


def test_beyond_loopback_the_token_stands_in_for_the_host(serve):
    api = serve("0.0.0.0", FOOTNOTE_TOKEN=TOKEN)
    headers = {"Host": "notes.example", "Authorization": f"Bearer {TOKEN}"}
    assert api.get("/conversations", headers=headers).status_code == 200
    refused(api.get("/conversations", headers=headers | {"Origin": "https://other.example"}), 403)


def test_it_will_not_listen_beyond_loopback_without_a_token(footnote):
    done = footnote("serve", "--host", "0.0.0.0")
    assert done.returncode == 2 and "FOOTNOTE_TOKEN" in done.stderr


def test_a_busy_port_is_named(footnote):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = footnote("serve", "--port", port := taken.getsockname()[1])
    assert done.returncode == 1 and f"Port {port} is in use" in done.stderr


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_is_taken_up_to_the_limit(serve, chunked):
    api = serve()

    def post(size):
        body = b'{"question": "sencha"}'.ljust(size)
        return api.post(
            "/conversations", content=iter([body[:9], body[9:]]) if chunked else body, headers=JSON
        )

    assert str(MAX_BODY_BYTES) in refused(post(MAX_BODY_BYTES + 1), 413)
    refused(post(MAX_BODY_BYTES * 20), 413)
    assert post(MAX_BODY_BYTES).status_code == 202


def test_bad_requests_name_their_fault_and_start_nothing(serve):
    api = serve()
    for body in (b"", b"{", b"[]", b'{"question": 7}', rb'{"question": "\ud800"}', rb'{"\ud800": 1}'):
        assert "/openapi.json" in refused(api.post("/conversations", content=body, headers=JSON), 422)
    for body in (b'"\xff"', b"[" * 100_000):
        assert api.post("/conversations", content=body, headers=JSON).status_code in (400, 422)
    assert "Content-Type" in refused(api.post("/conversations", data={"question": "tea"}), 422)
    assert "empty" in refused(api.post("/conversations", json={"question": " "}), 400)
    assert "pirate" in refused(api.post("/conversations", json={"question": "tea", "persona": "pirate"}), 400)
    assert "GET /nowhere" in refused(api.get("/nowhere"), 404)
    assert "PUT /search" in refused(api.put("/search"), 405)
    assert api.get("/conversations").json() == {"conversations": []}


def test_no_error_shows_a_key_or_a_traceback(api, chat, monkeypatch):
    assert "***" in refused(api.get(f"/conversations/{chat.key}"), 404)

    def crash(_):
        raise ValueError(chat.key)

    monkeypatch.setattr(api.workspace.conversations, "recent", crash)
    error = refused(api.get("/conversations"), 500)
    assert "ValueError" in error and chat.key not in error and "Traceback" not in error


def test_the_reference_is_the_openapi_document(serve):
    api = serve()
    document = api.get("/openapi.json").json()
    assert api.get("/docs", follow_redirects=True).json() == document
    assert not any(
        "422" in route["responses"] for path in document["paths"].values() for route in path.values()
    )
    shapes = document["components"]["schemas"]
    assert "start_line" in shapes["Hit"]["required"]
    assert {"path", "url", "verified"} <= shapes["Citation"]["properties"].keys()


@needs_accounts
def test_another_account_on_this_machine_needs_the_token(serve):
    url = str(serve().base_url.join("/search?q=tea"))
    assert [status_for(account, url) for account in (0, 33, 1234, 65534)] == [200, 200, 403, 403]
    assert status_for(1234, url, X_Forwarded_For="127.0.0.1:1") == 403
    url = str(serve(FOOTNOTE_TOKEN=TOKEN).base_url.join("/private"))
    assert status_for(1234, url, Authorization=f"Bearer {TOKEN}") == 200


@needs_accounts
def test_where_only_ones_own_programs_show_any_other_is_refused(serve, monkeypatch):
    monkeypatch.setattr(access, "_SHOWS_ACCOUNTS", False)
    url = str(serve().base_url.join("/search?q=tea"))
    assert [status_for(account, url) for account in (0, 1234, 0, 33)] == [200, 403, 200, 403]


def test_where_only_ones_own_programs_show_the_owner_needs_no_token(serve, monkeypatch):
    monkeypatch.setattr(access, "_SHOWS_ACCOUNTS", False)
    api = serve()
    assert api.get("/search?q=tea").status_code == 200
    assert access.is_from_another_account(
        {"client": ("127.0.0.1", 1), "server": ("127.0.0.1", api.base_url.port)}
    )


def test_guesses_wait_their_turn_and_a_right_one_waits_as_long(serve, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(access.time, "monotonic", lambda: 5000.0)
        tries = access.Tries()
        assert [tries.wait_for("a", False) for _ in range(6)] == [0, 0, 0, 1, 2, 3]
        assert (tries.wait_for("a", True), tries.wait_for("b", True)) == (4, 0)

    monkeypatch.setattr(access, "_SECONDS_A_TRY", 3600)
    api = serve(FOOTNOTE_TOKEN=TOKEN)
    tokens = ["a", "b", "c", "d", TOKEN]
    replies = [api.get("/conversations", headers={"Authorization": f"Bearer {each}"}) for each in tokens]
    assert [reply.status_code for reply in replies] == [401, 401, 401, 429, 429]
