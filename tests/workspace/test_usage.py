from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from assistant.llm.cost import Cost, Spent
from assistant.llm.messages import Reply, Usage
from assistant.react import events as ev
from assistant.research.runs import ResearchRuns
from assistant.storage.events import Stored
from assistant.storage.state import open_state
from tests.folders import ask
from tests.servers.chat import say

EVENING = datetime(2024, 3, 1, 20, tzinfo=UTC)


def replied(model, cost, at=EVENING):
    return ev.ModelReplied(
        1, "", Reply("Yes.", usage=Usage(1000, 200), provider="acme", model=model), cost, at=at
    )


def record(workspace, chat, research):
    conversation = workspace.conversations.create("Why?").id
    for event in (ev.TurnStarted(conversation, "Why?"), *chat):
        workspace.history.save(conversation, event)
    state = open_state(workspace.settings.data_dir / "state.db")
    run = ResearchRuns(state).create("How?")
    for event in research:
        ResearchRuns(state).append(run, Stored(*ev.encode(event), "planner"))
    ResearchRuns(state).end(run, "cancelled")
    state.close()


def test_use_is_added_up_by_local_day_and_model_with_currencies_kept_apart(open_workspace):
    workspace, aside = open_workspace(), Spent.on(Usage(50, 5), None)
    chat = [
        replied("big", Cost(1, "USD"), EVENING.replace(hour=2)),
        replied("big", Cost(2, "USD")),
        replied("big", Cost(7, "CNY")),
        ev.ModelReplied(2, "", Reply("No model wrote this."), at=EVENING),
        ev.Compressed("So far.", 1, spent=aside, at=EVENING),
        ev.ToolFinished("1", "summarize", "ok", "Short.", spent=aside, at=EVENING),
    ]
    record(workspace, chat, [replied("local", None)])
    uses = workspace.usage(ZoneInfo("Asia/Shanghai"))
    assert [(use.day, use.model, use.purpose, use.spent) for use in uses] == [
        (date(2024, 3, 1), "acme/big", "conversation", Spent(Usage(1000, 200), (Cost(1, "USD"),))),
        (date(2024, 3, 2), "", "conversation", Spent(Usage(100, 10), unpriced=True)),
        (
            date(2024, 3, 2),
            "acme/big",
            "conversation",
            Spent(Usage(2000, 400), (Cost(2, "USD"), Cost(7, "CNY"))),
        ),
        (date(2024, 3, 2), "acme/local", "run", Spent(Usage(1000, 200), unpriced=True)),
    ]


def test_spending_outlives_what_was_deleted_with_none_of_its_text_and_comparisons_count(chat, open_workspace):
    chat.respond_with(lambda _: say("Quokkas."))
    workspace = open_workspace()
    conversation, turn = ask(workspace, "Wombats?")
    runs = [run for _, run in workspace.compare("Wombats?", ["deepseek", "deepseek-v4-pro"])]
    assert all(run.wait(60) for run in runs)
    workspace.conversations.delete(conversation)

    spent = [(use.purpose, use.spent) for use in workspace.usage()]
    first, second = (run.turn.spent for run in runs)
    assert spent == [("comparison", first), ("conversation", turn.spent), ("comparison", second)]
    stored = b"".join(file.read_bytes() for file in workspace.settings.data_dir.glob("state.db*"))
    assert b"Wombat" not in stored and b"Quokka" not in stored
