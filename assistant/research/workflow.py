"""One run, from the question to the report."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from assistant.config.settings import Settings
from assistant.errors import FootnoteError
from assistant.llm.tokens import estimate_tokens
from assistant.locales import t
from assistant.privacy.view import Reader
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.prompts import prompt
from assistant.research.findings import Finding, Findings, compose_report, describe, finding_tools
from assistant.research.roles import RESEARCHERS, Angle, Role, Team, angles_from
from assistant.research.runs import Stage
from assistant.text.lines import one_line
from assistant.tools.builtin import notes, reading, web
from assistant.tools.tool import Tool

_REVIEW_ROUNDS = 3
# How far into the token budget each stage may go, so that some is left for the next.
_RESEARCH_SHARE, _REVIEW_SHARE = 0.65, 0.88


@dataclass(frozen=True)
class Workflow:
    question: str
    team: Team
    findings: Findings
    settings: Settings
    reader: Reader
    today: str
    # What is remembered about the user, if anything.
    memories: Sequence[ev.Reminded]
    # For the writer alone: they say how to word a note, and would cost their tokens in each round of search.
    house_rules: Sequence[ev.Reminded | ev.Noticed]
    # The most tokens that the findings may take in one request.
    room: Callable[[], int]
    enter: Callable[[Stage], None]
    # What the reader should know about this run.
    limits: list[str] = field(default_factory=list)

    def run(self) -> str:
        if not self.settings.tavily_key:
            self.limits.append(t("research.notes_only"))
        self.enter("planning")
        planned = self.team.play(Role("planner", prompt("planner"), ev.Reminded(self.today), self._budget))
        if planned.error and not self.team.was_answered("planner"):
            raise FootnoteError(planned.error)  # The four researchers would only wait for the same failure.
        if planned.error:
            self.limits.append(t("research.role_failed", who=t("research.planner"), reason=planned.error))
        self.enter("researching")
        gaps = self._research(angles_from(planned.answer))
        self.enter("reviewing")
        self._review()
        self._note_web_failures()
        self.enter("writing")
        draft = self._write(gaps)
        return compose_report(self.question, draft, self.findings.kept, list(dict.fromkeys(self.limits)))

    def _research(self, angles: Sequence[Angle]) -> list[ev.Reminded]:
        """Returns what each researcher could not find."""
        roles = []
        for number, angle in enumerate(angles, 1):
            name = f"researcher-{number}"
            task = ev.Reminded(prompt("assignment", perspective=angle.perspective, task=angle.task))
            briefing = self._briefing(*self.memories, task)
            tools = self._tools(finding_tools(self.findings, name)[0])
            roles.append(Role(name, prompt("researcher"), briefing, self._budget * _RESEARCH_SHARE, tools))
        with ThreadPoolExecutor(RESEARCHERS) as pool:
            endings = list(pool.map(self.team.play, roles))
        if all(end.error for end in endings) and not self.findings.kept:
            raise FootnoteError(endings[0].error)
        for angle, end in zip(angles, endings, strict=True):
            self._note(end, angle.perspective)
        return [
            ev.Reminded(prompt("gap", text=one_line(end.answer, 300)), self.team.drew_on(role.name))
            for role, end in zip(roles, endings, strict=True)
            if end.status == "answered"
        ]

    def _review(self) -> None:
        """Later rounds take up what is new or still disputed, for as long as the board keeps changing."""
        for number in range(1, _REVIEW_ROUNDS + 1):
            before = self.findings.kept
            if not (open_findings := [f for f in before if f.verdict in (None, "disputed")]):
                break
            name = f"reviewer-{number}"
            resumed = self.team.has_played(name)
            tools = self._tools(*finding_tools(self.findings, name))
            briefing = self._briefing(*self._listed(open_findings))
            role = Role(name, prompt("reviewer"), briefing, self._budget * _REVIEW_SHARE, tools)
            self._note(end := self.team.play(role), t("research.reviewer", number=number))
            unchanged = [f.verdict for f in self.findings.kept] == [f.verdict for f in before]
            if end.status != "answered" or (unchanged and not resumed):
                break
        if count := sum(finding.verdict is None for finding in self.findings.kept):
            self.limits.append(t("research.unreviewed", count=count))

    def _write(self, gaps: Sequence[ev.Reminded]) -> str:
        if not (findings := self.findings.kept):
            return ""
        system = prompt("writer", disagree=t("research.disagree"), unknown=t("research.unknown_heading"))
        # What was found wanting comes last, so it is the first to go if space runs out.
        ordered = sorted(findings, key=lambda finding: finding.verdict == "unsupported")
        rules = transcript.of_kind(self.house_rules, ev.Reminded)
        self.limits.extend(notice.text for notice in transcript.of_kind(self.house_rules, ev.Noticed))
        briefing = self._briefing(
            *rules, *self.memories, *self._listed(ordered), *gaps, *map(ev.Reminded, self.limits)
        )
        end = self.team.play(Role("writer", system, briefing, self._budget))
        if end.error:
            raise FootnoteError(end.error)
        self._note(end, "")
        if end.status != "answered":
            return ""
        if self.team.was_cut_short("writer"):
            self.limits.append(t("research.cut_short"))
        return end.answer

    @property
    def _budget(self) -> int:
        return self.settings.research_tokens

    def _tools(self, *own: Tool) -> list[Tool]:
        online = [web.web_search, web.read_web_page] if self.settings.tavily_key else []
        return [
            notes.search_notes,
            *own,
            *online,
            reading.read_full_note,
            reading.related_notes,
            notes.list_notes,
        ]

    def _listed(self, findings: Sequence[Finding]) -> list[ev.Reminded]:
        listed, left, view = list[ev.Reminded](), self.room(), self.reader.view(afresh=self.reader.remote)
        for finding in findings:
            left -= estimate_tokens(text := describe(finding))
            if not view.admit(finding.notes) or (left < 0 and listed):
                self.limits.append(t("research.left_out"))
            else:
                listed.append(ev.Reminded(text, finding.notes))
        return [ev.Reminded(prompt("findings")), *listed]

    def _briefing(self, *parts: ev.Reminded) -> ev.Reminded:
        view = self.reader.view(afresh=self.reader.remote)
        shown = [part for part in parts if view.admit(part.notes)]
        return ev.Reminded(
            "\n\n".join([self.today, *(part.text for part in shown)]),
            view.recorded(),
            tuple(memory for part in shown for memory in part.memories),
        )

    def _note_web_failures(self) -> None:
        """From the logs, since a model that is told of a failure may not pass it on."""
        for tool, key in ((web.web_search, "search"), (web.read_web_page, "page")):
            calls = self.team.requests_by(tool)
            if failed := sum(call.status == "error" for call in calls):
                extent = "all" if failed == len(calls) else "some"
                self.limits.append(t(f"research.{key}_failed_{extent}", count=failed, total=len(calls)))

    def _note(self, end: ev.TurnEnded, who: str) -> None:
        if end.error:
            self.limits.append(t("research.role_failed", who=who, reason=end.error))
        elif end.status == "stopped":
            self.limits.append(t("research.over_budget", tokens=self._budget))
