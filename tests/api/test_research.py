import threading
from concurrent.futures import ThreadPoolExecutor

from assistant.api.research import MAX_RUNS
from tests.api.serving import refused
from tests.folders import eventually
from tests.servers.chat import fail, say
from tests.servers.research_team import play_role

QUESTION = {"question": "How do I run the garden?"}


def start(api):
    response = api.post("/research", json=QUESTION)
    assert response.status_code == 202
    return f"/research/{response.json()['run_id']}"


def ended(api, path):
    eventually(lambda: api.get(path).json()["status"] != "running", 120)
    return api.get(path).json()


def hang(_):
    return say("Wait, please.", hold=threading.Event())


def test_a_run_gives_a_report_and_its_evidence(api, chat):
    chat.respond_with(play_role)
    run = ended(api, path := start(api))
    assert run["status"] == "completed" and api.get("/research").json() == {"runs": [run]}
    report = api.get(f"{path}/report")
    assert report.headers["content-type"] == "text/markdown; charset=utf-8" and "70 degrees" in report.text
    evidence = api.get(f"{path}/evidence").json()
    assert evidence["findings"] and evidence == api.workspace.research.evidence(run["run_id"])
    refused(api.post(f"{path}/resume"), 409)
    assert api.post(f"{path}/cancel").json()["status"] == "completed"


def test_a_run_is_cancelled_and_resumed(api, chat):
    chat.respond_with(hang)
    path = start(api)
    assert chat.holding.wait(60) and api.get(path).json()["status"] == "running"
    refused(api.get(f"{path}/report"), 409)
    assert api.post(f"{path}/cancel").json()["status"] == "cancelled"
    eventually(lambda: not api.workspace.research.active)
    chat.respond_with(play_role)
    assert api.post(f"{path}/resume").status_code == 202
    assert ended(api, path)["status"] == "completed"


def test_an_interrupted_run_goes_on_when_the_server_starts(chat, open_workspace, serve):
    chat.respond_with(hang)
    with open_workspace() as earlier:
        run = earlier.research.start(**QUESTION)
        assert chat.holding.wait(60)
    chat.respond_with(play_role)
    assert ended(serve(), f"/research/{run}")["status"] == "completed"


def test_runs_beyond_the_limit_are_refused(api, chat):
    chat.respond_with(hang)
    with ThreadPoolExecutor(10) as pool:
        responses = list(pool.map(lambda _: api.post("/research", json=QUESTION), range(10)))
    assert sorted(r.status_code for r in responses) == [202] * MAX_RUNS + [429] * (10 - MAX_RUNS)
    assert len(api.get("/research").json()["runs"]) == MAX_RUNS


def test_a_failed_run_names_its_cause(api, chat):
    chat.respond_with(lambda _: fail("key"))
    run = ended(api, start(api))
    assert run["status"] == "failed" and "API_KEY" in run["error"] and chat.key not in run["error"]


def test_a_missing_model_and_an_unknown_run_are_named(serve):
    api = serve()
    assert "model" in refused(api.post("/research", json=QUESTION), 400)
    for part in ("", "/report", "/evidence"):
        assert "nothing" in refused(api.get(f"/research/nothing{part}"), 404)
    for action in ("cancel", "resume"):
        refused(api.post(f"/research/nothing/{action}"), 404)


def test_a_run_whose_process_is_killed_is_interrupted_for_every_client_and_resumes(api, chat, background):
    chat.respond_with(hang)
    process = background("research", QUESTION["question"])
    assert chat.holding.wait(120)
    (run,) = api.get("/research").json()["runs"]
    path = f"/research/{run['run_id']}"
    assert run["status"] == "running"
    process.kill()
    process.wait()

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda _: api.get(path).json()["status"], range(160))) == {"interrupted"}
    assert api.get("/research").json()["runs"][0]["status"] == "interrupted"
    chat.respond_with(play_role)
    assert api.post(f"{path}/resume").status_code == 202
    assert ended(api, path)["status"] == "completed"
