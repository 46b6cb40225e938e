"""The JSON that programs read, from a command or over HTTP. Fields may be added; none is renamed or removed.

A document takes each field from the attribute of that name in one of the program's own records.
"""

import datetime as dt
import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from assistant.claims import verdicts
from assistant.claims.citations import Fault
from assistant.edits import records
from assistant.edits.summary import summary_of
from assistant.llm.cost import Cost, Spent
from assistant.llm.messages import Usage
from assistant.privacy.marks import paths_of
from assistant.react import events as ev
from assistant.research import runs
from assistant.research.findings import Verdict
from assistant.search.private_notes import Reason
from assistant.tools.builtin.planning import Step


def _at(*path: str) -> Any:
    """For a field that the record has under another name, or further down."""
    return Field(validation_alias=AliasPath(*path))


def _of_source(name: str) -> Any:
    return Field(default=None, validation_alias=AliasPath("source", name))


def _known_cost(spent: object) -> object:
    """Null when it is unknown, or in more than one currency."""
    if not isinstance(spent, Spent):
        return spent
    return spent.costs[0] if len(spent.costs) == 1 and not spent.unpriced else None


def _summary(edits: Any) -> object:
    return (
        edits
        if isinstance(edits, str)
        else summary_of([e for e in edits if e.status in ("applied", "undone")])
    )


# With +00:00, where pydantic would write Z.
_Moment = Annotated[dt.datetime, PlainSerializer(dt.datetime.isoformat, str)]
_Seconds = Annotated[float, AfterValidator(lambda seconds: round(seconds, 2))]
_Usage = Annotated[Usage, _at("spent", "usage")]
_Cost = Annotated[Cost | None, _at("spent"), BeforeValidator(_known_cost)]


class _Extended:
    def __init__(self, record: object, given: dict[str, object]) -> None:
        vars(self).update(given)
        self._record = record

    def __getattr__(self, name: str) -> object:
        return getattr(self._record, name)


class Document(BaseModel):
    model_config = ConfigDict(
        from_attributes=True,
        populate_by_name=True,
        # A command prints one document, and need not wait for the others.
        defer_build=True,
        json_schema_extra={"additionalProperties": True},
    )

    @classmethod
    def of(cls, record: object = None, /, **given: object) -> Self:
        """`given` has the fields that the record lacks."""
        return cls.model_validate(_Extended(record, given))

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True)


class Hit(Document):
    path: str
    title: str
    heading: str
    start_line: int
    end_line: int
    score: float
    text: str
    page: int | None
    date: dt.date
    place: str | None
    shown_in: list[str]


class SearchResult(Document):
    query: str
    relevant: bool
    ms: Annotated[float, AfterValidator(lambda ms: round(ms, 1))]
    hits: list[Hit]
    notices: list[str]


class Match(Document):
    path: str
    line: int
    text: str


class Matches(Document):
    total: int
    notes: int
    matches: list[Match]


class Table(Document):
    columns: list[str]
    rows: list[list[int | float | str | None]]
    notices: list[str]


class Task(Document):
    path: str
    line: int
    text: str
    status: str
    due: str | None
    scheduled: str | None
    done: str | None
    priority: str | None
    heading: str | None


class Tasks(Document):
    tasks: list[Task]
    notices: list[str]


class BrokenLink(Document):
    path: str
    line: int
    target: str


class StaleSource(Document):
    path: str
    change: Literal["changed", "gone", "new"]


class StaleSentence(Document):
    line: int
    text: str
    path: str
    reason: str


class Stale(Document):
    path: str
    sources: list[StaleSource]
    sentences: list[StaleSentence]


class Routine(Document):
    name: str
    request: str
    schedule: str | None
    next_run: _Moment | None
    problem: str | None


class Routines(Document):
    routines: list[Routine]


class FolderHealth(Document):
    broken_links: list[BrokenLink]
    orphans: list[str]
    duplicates: list[list[str]]
    empty: list[str]
    stale: list[Stale]
    notices: list[str]


class PrivateNote(Document):
    path: str
    reason: str
    why: str


class Private(Document):
    entries: list[str] = Field(alias="list")
    notes: list[PrivateNote]


class Fact(Document):
    id: int
    text: str
    at: _Moment
    conversation: str | None
    notes: Annotated[list[str], AfterValidator(paths_of)]
    confirmed: bool
    replaces: int | None


class Edit(Document):
    id: str
    path: str
    moved_to: str | None
    diff: str
    problem: str
    warnings: list[str]


class DecidedEdit(Document):
    id: str
    path: str
    status: records.Status
    problem: str
    moved_to: str | None
    diff: str


class ChangeSet(Document):
    id: int
    conversation: str | None
    kind: records.Kind
    reason: str
    at: _Moment
    summary: Annotated[str, _at("edits"), BeforeValidator(_summary)]
    edits: list[DecidedEdit]


class PendingEdit(Document):
    id: str
    conversation: str
    path: str
    moved_to: str | None
    diff: str
    actions: list[str]
    status: records.Status
    problem: str
    warnings: list[str]


class Chore(Document):
    conversation: str
    pending: list[Edit]
    changes: ChangeSet | None
    left_out: list[str]


class Changes(Document):
    pending: list[PendingEdit]
    applied: list[ChangeSet]


class _Placed(Document):
    """It has either `path` or `url`."""

    # A return type would take the place of the fields in the OpenAPI document.
    @model_serializer(mode="wrap")
    def _with_one_place(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        fields = serialize(self)
        del fields["path" if fields["url"] else "url"]
        return fields


class Citation(_Placed):
    """It has either `path` or `url`. A total's `path` is null, and it has `query`."""

    id: int
    path: str | None = _of_source("path")
    url: str | None = _of_source("url")
    title: str | None = _of_source("title")
    start_line: int | None = _of_source("start_line")
    end_line: int | None = _of_source("end_line")
    page: int | None = _of_source("page")
    place: str | None = _of_source("place")
    conversation: str | None = _of_source("conversation")
    query: Annotated[str | None, AfterValidator(lambda query: query or None)] = _of_source("query")
    verified: bool
    fault: Fault | None


class Line(_Placed):
    """It has either `path` or `url`."""

    path: str | None
    url: str | None
    start_line: int | None
    end_line: int | None
    page: int | None
    place: str | None


class Claim(Document):
    text: str
    citations: list[int]
    verdict: verdicts.Verdict
    reason: str
    by: Literal["code", "model"]
    evidence: list[Line]


class TextCheck(Document):
    claims: list[Claim]
    citations: list[Citation]
    notices: list[str]
    usage: _Usage
    cost: _Cost


class ToolCall(Document):
    name: str
    arguments: dict[str, Any]
    result: str
    status: str


class Round(Document):
    round_num: int
    thought: str
    assistant_text: str
    prompt_tokens: int
    completion_tokens: int
    reasoning: str
    host: str
    seconds: _Seconds
    usage: _Usage
    cost: _Cost
    tool_calls: list[ToolCall]


class PrintedTurn(Document):
    """A comparison's turn has no conversation, and one that is running has no status."""

    conversation: str | None
    question: str
    status: Literal[ev.TurnStatus, "running"] | None
    answer: str
    error: str | None
    pending: list[Edit]
    citations: list[Citation]
    claims: list[Claim]
    rounds: list[Round]
    notices: list[str]
    memories: list[str]
    plan: list[Step]
    # A later turn was asked in its place.
    replaced: bool
    seconds: _Seconds
    usage: _Usage
    cost: _Cost

    @classmethod
    def each_of(cls, turns: Sequence[object], conversation: str, pending: Sequence[object]) -> list[Self]:
        """The edits that wait stand with the last."""
        return [
            cls.of(turn, conversation=conversation, pending=pending if turn is turns[-1] else ())
            for turn in turns
        ]


class Turn(PrintedTurn):
    conversation: str
    status: Annotated[Literal[ev.TurnStatus, "running"], BeforeValidator(lambda status: status or "running")]


class Conversation(Document):
    id: str
    title: str
    persona: str
    created_at: _Moment
    updated_at: _Moment
    unread: bool


class Transcript(Conversation):
    turns: list[Turn]


class Conversations(Document):
    conversations: list[Conversation]


class ResearchRun(Document):
    run_id: str = _at("id")
    question: str
    status: runs.Status
    stage: runs.Stage
    error: str | None
    created_at: _Moment
    usage: _Usage
    cost: _Cost


class ResearchRuns(Document):
    runs: list[ResearchRun]


class Source(Document):
    title: str
    text: str
    id: int
    path: str | None
    url: str | None
    conversation: str | None
    heading: str
    start_line: int | None
    end_line: int | None
    page: int | None
    date: str


class Finding(Document):
    id: int
    author: str
    claim: str
    quote: str
    source: Source | None
    against: Annotated[int | None, AfterValidator(lambda finding: finding or None)]
    verdict: Verdict | None
    reason: str


class Evidence(Document):
    run_id: str
    question: str
    findings: list[Finding]
    dropped: list[Finding]


def private(entries: Sequence[str], reasons: Mapping[str, Reason]) -> Private:
    notes = [PrivateNote(path=path, reason=reason.kind, why=str(reason)) for path, reason in reasons.items()]
    return Private.of(list=entries, notes=notes)


def event(event: ev.Event) -> dict[str, Any]:
    """Its stored fields, with citations and claims as a turn has them."""
    kind, fields = ev.encode(event)
    data = {"kind": kind, "phase": event.phase, **json.loads(fields)}
    if isinstance(event, ev.TurnEnded):
        data["citations"] = [Citation.of(citation).as_dict() for citation in event.citations]
        data["claims"] = [Claim.of(claim).as_dict() for claim in event.claims]
    return data
