import re
import threading
from collections import Counter
from dataclasses import replace

import pytest

from assistant import FootnoteError, SettingsError
from assistant.research.roles import angles_from
from tests.folders import eventually, write
from tests.servers.chat import calls, fail, say
from tests.servers.research_team import play_role, role_of


def finished(workspace, run):
    eventually(lambda: not workspace.research.active)
    return workspace.research.get(run)


def research(workspace):
    return finished(workspace, workspace.research.start("How do I run the garden?"))


def test_a_run_plans_researches_in_parallel_reviews_and_writes(chat, tavily, open_workspace):
    together = threading.Barrier(4)

    def respond(body):
        if role_of(body)[0].isupper() and len(body["messages"]) == 2:
            together.wait(30)
        return play_role(body)

    chat.respond_with(respond)
    workspace = open_workspace()
    study = research(workspace)
    evidence = workspace.research.evidence(study.id)

    assert study.status == "completed" and study.spent.usage.prompt_tokens > 0
    assert Counter(f["verdict"] for f in evidence["findings"]) == {
        "supported": 2,
        "disputed": 1,
        "unsupported": 1,
    }
    assert all(f["quote"] in f["source"]["text"] for f in evidence["findings"])
    assert [f["claim"] for f in evidence["dropped"]] == ["Invented."] * 4 and "Invented" not in study.report
    titles = [actor.title for actor in workspace.research.actors(study.id)]
    assert titles == ["Planner", "Heat", "Time", "Soil", "Fruit", "Review 1", "Review 2", "Writer"]

    disagree, unknown = study.report.split("## Where the notes and the web disagree")[1].split(
        "## What is still"
    )
    assert "Text of result 1" in disagree and "Turn the heap" in unknown and "[[Tea]]" in unknown
    assert [citation.verified for citation in workspace.research.checked(study.id)[1].citations] == [
        True,
        True,
    ]
    assert "add_tag" not in str(chat.requests)

    edit = workspace.research.save_as_note(study.id)
    workspace.edits.approve(edit.conversation)
    saved = (workspace.settings.notes_dir / edit.path).read_text()
    assert saved.startswith('---\ngenerated_by: "deepseek-flash"\nquestion: "How do I run the garden?"\n')
    assert "Brew at 70 degrees[^1]." in saved and "\n[^1]: [[Tea]]: “Brew sencha at 70" in saved


@pytest.mark.parametrize("more", ["", " Turn the heap."])
def test_what_code_adds_to_a_report_is_no_claim_without_a_source(chat, tavily, open_workspace, more):
    def respond(body):
        step = play_role(body)
        return replace(step, text=step.text + more) if role_of(body) == "writer" else step

    chat.respond_with(respond)
    study = research(workspace := open_workspace())
    claims = workspace.research.checked(study.id)[1].claims
    assert "Not shown by its source: Turn the heap." in study.report and "(So.)" in study.report
    assert [claim.text for claim in claims if not claim.citations] == [more.strip()] * bool(more)


def test_it_works_on_the_notes_alone_and_survives_a_failing_researcher(chat, open_workspace):
    chat.respond_with(lambda body: fail(400, "no") if role_of(body) == "Time" else play_role(body))
    study = research(open_workspace())
    assert "70 degrees" in study.report and "“Time” failed" in study.report
    assert "no Tavily key" in study.report and "'name': 'web_search'" not in str(chat.requests)


@pytest.mark.parametrize(
    ("reply", "first"),
    [
        ("I would rather not.", "Facts"),
        ("[1, null, []]", "Facts"),
        ('Sure: [{"perspective": "Cost", "task": "Prices",}, {"perspective": 3}]', "Cost"),
    ],
)
def test_stock_perspectives_fill_an_unusable_plan(reply, first):
    angles = angles_from(reply)
    assert len(set(angles)) == 4 and angles[0].perspective == first


def test_the_budget_cuts_the_work_short_but_there_is_still_a_report(chat, open_workspace):
    chat.respond_with(play_role)
    study = research(open_workspace(RESEARCH_MAX_TOKENS="1000"))
    assert study.status == "completed" and "RESEARCH_MAX_TOKENS" in study.report
    assert len(chat.requests) <= 5


@pytest.mark.parametrize("how", ["restart", "cancel"])
def test_an_interrupted_run_resumes_without_redoing_finished_work(chat, open_workspace, how):
    chat.respond_with(
        lambda b: say("Wait, please.", hold=threading.Event()) if role_of(b) == "reviewer" else play_role(b)
    )
    first, second = open_workspace(), open_workspace()
    run = first.research.start("How do I run the garden?")
    assert chat.holding.wait(60)
    with pytest.raises(FootnoteError, match="no report yet"):
        second.research.report(run)
    if how == "cancel":
        second.research.cancel(run)
        assert finished(first, run).status == "cancelled" and chat.hung_up.wait(30)
    first.close()

    chat.requests.clear()
    chat.respond_with(play_role)
    second.research.resume(run) if how == "cancel" else second.research.resume_interrupted()
    assert "70 degrees" in finished(second, run).report
    assert set(map(role_of, chat.requests)) == {"reviewer", "writer"}


def test_a_failure_names_its_cause_and_loses_nothing(chat, folder, open_workspace):
    with pytest.raises(SettingsError, match="needs a chat model"):
        open_workspace(**dict.fromkeys(chat.env, "")).research.start("Why?")
    assert "LLM_API_KEY" in research(open_workspace(LLM_API_KEY="sk-wrong")).error

    chat.respond_with(lambda body: fail("balance") if role_of(body) == "writer" else play_role(body))
    workspace = open_workspace()
    study = research(workspace)
    assert study.status == "failed" and len(workspace.research.evidence(study.id)["findings"]) == 3

    write(folder, {"Tea.md": "---\nprivate: true\n---\nBrew sencha at 70 degrees"})
    chat.requests.clear()
    chat.respond_with(play_role)
    workspace.research.resume(study.id)
    assert finished(workspace, study.id).status == "completed" and "sencha" not in str(chat.requests)


def test_the_command_prints_the_report_and_lists_the_run(chat, footnote):
    chat.respond_with(play_role)
    done = footnote("research", "How do I run the garden?")
    assert (
        done.stdout.startswith("# How do I run the garden?")
        and "Heat · Round 1 · search_notes" in done.stderr
    )

    (run,) = footnote("research", "--json").json["runs"]
    assert footnote("research", "--resume", run["run_id"], "--json").json["report"] == done.stdout


def test_memories_reach_the_team_and_gaps_the_writer_and_nobody_hears_a_finding_twice(chat, open_workspace):
    chat.respond_with(play_role)
    workspace = open_workspace()
    workspace.facts.add("My garden faces north")
    workspace.facts.add("I hide money in the shed", notes=["<private>"])
    research(workspace)

    last = {role_of(body): str(body["messages"]) for body in chat.requests}
    assert "faces north" in last["Heat"] and "faces north" in last["writer"]
    assert "the shed" not in str(chat.requests) and last["writer"].count("That is all.") == 4
    heard = [Counter(re.findall(r"else posted (F\d+)", last[name])) for name in ("Heat", "Time", "Soil")]
    assert {count for counts in heard for count in counts.values()} == {1}


@pytest.mark.parametrize(
    ("rules", "readers", "is_too_long"),
    [
        ("Spell zqbritish.", ["writer"], False),
        ("#private zqbritish", [], False),
        ("zqbritish " * 3000, [], True),
    ],
    ids=["public", "private", "too long"],
)
def test_only_the_writer_gets_the_house_rules(chat, folder, open_workspace, rules, readers, is_too_long):
    chat.respond_with(play_role)
    study = research(open_workspace(write(folder, {"AGENTS.md": rules})))
    assert [role_of(body) for body in chat.requests if "zqbritish" in str(body)] == readers
    assert ("20,000 characters" in study.report) == is_too_long


def test_the_report_says_that_web_search_failed_whatever_the_writer_says(chat, tavily, open_workspace):
    chat.respond_with(play_role)
    assert "Web search failed" not in research(open_workspace()).report
    tavily.fail_with(432)
    assert "Web search failed, so this report has no" in research(open_workspace()).report


def test_a_model_that_gives_the_planner_no_reply_ends_the_run_at_once(chat, open_workspace):
    chat.script(fail("balance"))
    assert research(open_workspace()).status == "failed" and len(chat.requests) == 1


def test_a_report_that_was_cut_off_says_so(chat, open_workspace):
    chat.respond_with(
        lambda body: (
            replace(play_role(body), finish="length") if role_of(body) == "writer" else play_role(body)
        )
    )
    assert "the report is cut short" in research(open_workspace()).report


def test_the_reviewer_can_post_the_part_of_a_finding_that_holds(chat, open_workspace):
    def respond(body):
        found = re.search(r"F(\d+): Brew.*\n  \[(\d+)\]", body["messages"][-1]["content"])
        if role_of(body) != "reviewer" or not found:
            return play_role(body) if role_of(body) != "reviewer" else say("Done.")
        return calls(
            ("judge_finding", {"finding": found[1], "verdict": "unsupported", "reason": "Overstated."}),
            (
                "post_finding",
                {"claim": "Narrower.", "source": found[2], "quote": "Brew sencha at 70 degrees"},
            ),
        )

    chat.respond_with(respond)
    workspace = open_workspace()
    findings = workspace.research.evidence(research(workspace).id)["findings"]
    assert "Narrower." in [finding["claim"] for finding in findings]


@pytest.mark.parametrize("chat", ["ollama"], indirect=True)
def test_ollamas_real_context_is_used_once_the_planner_has_loaded_the_model(chat, open_workspace):
    chat.context_tokens = 32_768
    chat.respond_with(play_role)
    research(open_workspace())
    assert chat.requests[0]["max_tokens"] < 4096 < chat.requests[-1]["max_tokens"]
