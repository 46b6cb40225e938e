"""Requests and responses, for validation and the OpenAPI document. `workspace.documents` fills them."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from assistant.api.guard import MAX_BODY_BYTES
from assistant.claims.citations import Fault
from assistant.edits.journal import Kind, Status
from assistant.llm.messages import Usage
from assistant.react.events import TurnStatus
from assistant.research import runs as store
from assistant.research.findings import Verdict
from assistant.search.index import MAX_HITS


class Asked(BaseModel):
    # A misspelt `only` must not approve everything. With a length set, half a character is refused too.
    model_config = ConfigDict(extra="forbid", str_max_length=MAX_BODY_BYTES)


class Answered(BaseModel):
    model_config = ConfigDict(extra="allow")


class Search(Asked):
    q: str
    k: int = Field(default=10, ge=1, le=MAX_HITS)
    keyword_only: bool = False
    tag: list[str] = []
    folder: str | None = None
    property: list[str] = []
    since: str | None = None
    until: str | None = None


class PrivateNote(Answered):
    path: str
    reason: str
    why: str


class Private(Answered):
    entries: list[str] = Field(alias="list")
    notes: list[PrivateNote]


class Question(Asked):
    question: str


class TurnQuestion(Question):
    persona: str | None = None


class Title(Asked):
    title: str


class Approval(Asked):
    only: list[str] | None = Field(default=None, min_length=1)
    shown: list[str] | None = None


class Rejection(Asked):
    reason: str = ""
    shown: list[str] | None = None


class Undo(Asked):
    change_set: int | None = Field(default=None, strict=True)


class Failure(Answered):
    error: str


class Health(Answered):
    status: Literal["ok"]


class Hit(Answered):
    path: str
    title: str
    heading: str
    start_line: int
    end_line: int
    page: int | None
    date: str
    score: float
    text: str


class SearchResult(Answered):
    query: str
    ms: float
    relevant: bool
    hits: list[Hit]
    notices: list[str]


class Edit(Answered):
    id: str
    path: str
    diff: str


class PendingEdit(Edit):
    conversation: str
    actions: list[str]


class DecidedEdit(Edit):
    status: Status
    problem: str


class ChangeSet(Answered):
    id: int
    conversation: str | None
    kind: Kind
    reason: str
    at: str
    edits: list[DecidedEdit]


class Conflicts(Failure):
    change_set: ChangeSet | None = None


class Changes(Answered):
    pending: list[PendingEdit]
    applied: list[ChangeSet]


class Citation(Answered):
    id: int
    path: str | None = None
    url: str | None = None
    conversation: str | None
    title: str | None
    start_line: int | None
    end_line: int | None
    page: int | None
    verified: bool
    fault: Fault | None


class ToolCall(Answered):
    name: str
    arguments: dict[str, Any]
    result: str
    status: str


class Spent(Answered):
    usage: Usage
    cost: dict[str, Any] | None


class Round(Spent):
    round_num: int
    thought: str
    assistant_text: str
    reasoning: str
    prompt_tokens: int
    completion_tokens: int
    host: str
    seconds: float
    tool_calls: list[ToolCall]


class Turn(Spent):
    conversation: str
    question: str
    status: TurnStatus | Literal["running"]
    answer: str
    error: str | None
    pending: list[Edit]
    citations: list[Citation]
    rounds: list[Round]
    notices: list[str]
    memories: list[str]
    plan: list[dict[str, Any]]
    seconds: float


class StartedTurn(Answered):
    conversation: str
    turn: int
    events: str


class Conversation(Answered):
    id: str
    title: str
    persona: str
    created_at: str
    updated_at: str


class Transcript(Conversation):
    turns: list[Turn]


class Conversations(Answered):
    conversations: list[Conversation]


class StartedResearch(Answered):
    run_id: str


class ResearchRun(Spent):
    run_id: str
    question: str
    status: store.Status
    stage: store.Stage
    error: str | None
    created_at: str


class ResearchRuns(Answered):
    runs: list[ResearchRun]


class Source(Answered):
    id: int
    title: str
    text: str
    path: str | None
    url: str | None
    start_line: int | None
    end_line: int | None


class Finding(Answered):
    id: int
    author: str
    claim: str
    quote: str
    source: Source | None
    against: int | None
    verdict: Verdict | None
    reason: str


class Evidence(Answered):
    run_id: str
    question: str
    findings: list[Finding]
    dropped: list[Finding]
