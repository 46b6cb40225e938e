"""The JSON that programs read. Fields may be added; none is renamed or removed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from assistant.claims.citations import Citation
from assistant.edits.journal import ChangeSet, Edit
from assistant.llm.cost import Spent
from assistant.memory.conversations import Conversation
from assistant.react.trace import RoundTrace, Turn
from assistant.research.runs import ResearchRun
from assistant.search.private_notes import Reason
from assistant.search.results import SearchResult

Json = dict[str, Any]


def _pick(record: object, names: str) -> Json:
    return {name: getattr(record, name) for name in names.split()}


def search_json(result: SearchResult) -> Json:
    hits = [
        _pick(hit, "path title heading start_line end_line score text page") | {"date": hit.date.isoformat()}
        for hit in result.hits
    ]
    return _pick(result, "query relevant") | {
        "ms": round(result.ms, 1),
        "hits": hits,
        "notices": list(result.notices),
    }


def private_json(entries: Sequence[str], notes: Mapping[str, Reason]) -> Json:
    rows = [{"path": path, "reason": reason.kind, "why": str(reason)} for path, reason in notes.items()]
    return {"list": list(entries), "notes": rows}


def conversation_json(conversation: Conversation) -> Json:
    times = {
        name: moment.isoformat() for name, moment in _pick(conversation, "created_at updated_at").items()
    }
    return _pick(conversation, "id title persona") | times


def turn_json(conversation: str | None, turn: Turn, pending: Sequence[Edit] = ()) -> Json:
    return {
        "conversation": conversation,
        **_pick(turn, "question status answer error"),
        "pending": [_pick(edit, "id path diff") for edit in pending],
        "citations": list(map(citation_json, turn.citations)),
        "rounds": list(map(round_json, turn.rounds)),
        "notices": list(turn.notices),
        "memories": list(turn.memories),
        "plan": list(map(asdict, turn.plan)),
        "seconds": round(turn.seconds, 2),
        **spent_json(turn.spent),
    }


def change_set_json(change_set: ChangeSet) -> Json:
    edits = [_pick(edit, "id path status problem diff") for edit in change_set.edits]
    return _pick(change_set, "id conversation kind reason") | {
        "at": change_set.at.isoformat(),
        "edits": edits,
    }


def research_json(run: ResearchRun) -> Json:
    facts = _pick(run, "question status stage error") | {"created_at": run.created_at.isoformat()}
    return {"run_id": run.id} | facts | spent_json(run.spent)


def spent_json(spent: Spent) -> Json:
    """`cost` is null when it is unknown, or in more than one currency."""
    known = len(spent.costs) == 1 and not spent.unpriced
    return {"usage": asdict(spent.usage), "cost": asdict(spent.costs[0]) if known else None}


def citation_json(citation: Citation) -> Json:
    source = citation.source
    place = {"url": source.url} if source and source.url else {"path": source and source.path}
    facts = {
        name: source and getattr(source, name)
        for name in ("title", "start_line", "end_line", "page", "conversation")
    }
    return {"id": citation.id, **place, **facts, "verified": citation.verified, "fault": citation.fault}


def round_json(trace: RoundTrace) -> Json:
    return {
        **_pick(trace, "round_num thought assistant_text prompt_tokens completion_tokens reasoning host"),
        "seconds": round(trace.seconds, 2),
        **spent_json(trace.spent),
        "tool_calls": [_pick(call, "name arguments result status") for call in trace.tool_calls],
    }
