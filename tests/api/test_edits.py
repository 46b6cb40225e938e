import pytest

from tests.api.serving import refused
from tests.folders import NOTES
from tests.servers.chat import calls, say

TEA, COMPOST = "Tea.md", "garden/Compost.md"


@pytest.fixture
def proposed(api, chat):
    """The conversation's path, and the id of each pending edit by note."""
    chat.script(
        calls(*(("add_tag", {"filename": n, "tag": "green"}) for n in (TEA, COMPOST))), say("Proposed.")
    )
    turn = api.ask("Tag tea and compost as green")
    assert turn["status"] == "awaiting_approval"
    return f"/conversations/{turn['conversation']}", {edit["path"]: edit["id"] for edit in turn["pending"]}


def changed(folder):
    return [name for name, text in NOTES.items() if (folder / name).read_bytes() != text.encode()]


def statuses(change_set):
    return {edit["path"]: edit["status"] for edit in change_set["edits"]}


def test_edits_are_written_on_approval_and_undone(api, proposed, folder):
    path, ids = proposed
    pending = api.get("/changes").json()["pending"]
    assert [edit["id"] for edit in pending] == list(ids.values()) and "green" in pending[0]["diff"]
    assert changed(folder) == []
    decision = api.post(f"{path}/approve").json()
    assert changed(folder) == [COMPOST, TEA]
    own = api.get("/changes", params={"conversation": decision["conversation"]})
    assert own.json() == {"pending": [], "applied": [decision]}
    refused(api.post(f"{path}/approve"), 409)
    assert api.post("/undo", json={"change_set": decision["id"]}).json()["kind"] == "undone"
    assert changed(folder) == []
    refused(api.post("/undo"), 409)


def test_only_rejects_the_rest(api, proposed, folder):
    path, ids = proposed
    decision = api.post(f"{path}/approve", json={"only": [ids[TEA]]}).json()
    assert statuses(decision) == {TEA: "applied", COMPOST: "rejected"} and changed(folder) == [TEA]


def test_what_was_not_shown_stays_pending_and_can_be_rejected(api, proposed, folder):
    path, ids = proposed
    assert statuses(api.post(f"{path}/approve", json={"shown": [ids[TEA]]}).json()) == {TEA: "applied"}
    decision = api.post(f"{path}/reject", json={"reason": "It is brown"}).json()
    assert (statuses(decision), decision["reason"]) == ({COMPOST: "rejected"}, "It is brown")
    assert changed(folder) == [TEA]


def test_a_mistaken_approval_writes_nothing(api, proposed, folder):
    path, ids = proposed
    refused(api.post(f"{path}/approve", json={"onyl": [ids[TEA]]}), 422)
    refused(api.post(f"{path}/approve", json={"only": []}), 422)
    refused(api.post(f"{path}/approve", content=f'{{"only": ["{ids[TEA]}"]}}'), 422)
    refused(api.post(f"{path}/approve", params={"only": ids[TEA]}), 422)
    refused(api.post(f"{path}/approve", json={"only": ["nothing"]}), 400)
    refused(api.post(f"{path}/approve", json={"shown": ["stale"]}), 409)
    refused(api.post("/conversations/nothing/approve"), 404)
    refused(api.get("/changes?conversation=nothing"), 404)
    assert changed(folder) == [] and len(api.get("/changes").json()["pending"]) == 2


def test_a_note_changed_meanwhile_is_a_conflict(api, proposed, folder):
    (folder / TEA).write_text(mine := "---\ntags: [mine]\n---\n")
    response = api.post(f"{proposed[0]}/approve")
    assert TEA in refused(response, 409) and (folder / TEA).read_text() == mine
    assert statuses(response.json()["change_set"])[TEA] == "conflict"
