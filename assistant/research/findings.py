"""The findings that a run's agents share, and the report made of them. Code decides which are kept."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Literal

from pydantic import TypeAdapter

from assistant.claims.citations import Source
from assistant.claims.export import inert, source_markdown, verdicts_markdown
from assistant.claims.quotes import has_quote
from assistant.claims.verdicts import Checked, Claim, check_answer, tally
from assistant.locales import t
from assistant.privacy.view import View
from assistant.research.runs import FINDINGS, ResearchRuns
from assistant.storage.events import Stored
from assistant.text.lines import one_line
from assistant.tools.tool import Result, Sources, Tool, ToolError, tool

Verdict = Literal["supported", "disputed", "unsupported"]
_SHORTEST_QUOTE = 8
_MOST_FINDINGS = 80
_OTHERS_SHOWN = 8


@dataclass(frozen=True)
class Finding:
    # 0 for one that was dropped.
    id: int
    author: str
    claim: str
    quote: str
    source: Source | None
    # The mark of every note that its author had seen.
    notes: tuple[str, ...]
    # The finding that this one is evidence against.
    against: int = 0
    verdict: Verdict | None = None
    reason: str = ""


_FINDING = TypeAdapter(Finding)


class Findings:
    """A finding is stored again each time it is judged; its last entry stands."""

    def __init__(self, runs: ResearchRuns, run: str) -> None:
        self._runs, self._run = runs, run
        self._lock = threading.Lock()
        with runs.events.database.decoding():
            stored = (event.data for event in runs.events.read(run) if event.actor == FINDINGS)
            entries = list(map(_FINDING.validate_json, stored))
        self._kept = {finding.id: finding for finding in entries if finding.id}
        self.dropped = [finding for finding in entries if not finding.id]

    @property
    def kept(self) -> list[Finding]:
        return list(self._kept.values())

    def post(self, finding: Finding) -> Finding:
        """Raises `ToolError` for one whose quote is not in its source."""
        source, quote = finding.source, finding.quote
        with self._lock:
            if not (
                source
                and len(re.sub(r"\W", "", quote).encode()) >= _SHORTEST_QUOTE
                and has_quote(source.text, quote, gaps=False)
            ):
                self._save(finding)
                self.dropped.append(finding)
                raise ToolError(
                    f"Dropped “{one_line(finding.claim, 60)}”: the quote must be a phrase or sentence copied"
                    " exactly from the passage with that number."
                )
            for known in self._kept.values():
                # Once one has been judged, the same quote may back a narrower claim.
                is_same = known.verdict is None or known.claim == finding.claim
                if is_same and (known.source, known.quote, known.against) == (source, quote, finding.against):
                    return known
            if len(self._kept) >= _MOST_FINDINGS:
                raise ToolError("The board is full. Stop, and give your summary.")
            return self._save(replace(finding, id=len(self._kept) + 1))

    def judge(self, number: int, verdict: Verdict, reason: str, notes: tuple[str, ...]) -> None:
        with self._lock:
            if (known := self._kept.get(number)) is None:
                raise ToolError(f"There is no finding F{number}.")
            self._save(
                replace(known, verdict=verdict, reason=reason, notes=tuple(sorted({*known.notes, *notes})))
            )

    def _save(self, finding: Finding) -> Finding:
        self._runs.append(self._run, Stored("Finding", _FINDING.dump_json(finding).decode(), FINDINGS))
        if finding.id:
            self._kept[finding.id] = finding
        return finding


def finding_tools(findings: Findings, author: str) -> tuple[Tool, Tool]:
    """Each finding and each verdict is a call of its own, so one malformed item spoils no other."""
    told: set[int] = set()

    @tool(writes=True)
    def post_finding(
        view: View,
        sources: Sources,
        /,
        claim: Annotated[str, "One checkable sentence"],
        source: Annotated[int, "The passage's number"],
        quote: Annotated[str, "The words in that passage that show it, copied exactly"],
        against: Annotated[int, "The number of a finding that this contradicts"] = 0,
    ) -> Result:
        """Put one finding on the shared board. Make several calls in one round."""
        cited = sources.get(source)
        # The numbers are shared, so a guessed one could name a passage that this model may not see.
        cited = None if cited and cited.path and not view.has_seen(cited.path) else cited
        posted = findings.post(
            Finding(0, author, one_line(claim, 600), one_line(quote, 800), cited, view.in_view(), against)
        )
        news = (f for f in findings.kept if f.author != author and f.id not in told)
        others = list(islice((f for f in news if view.admit(f.notes)), _OTHERS_SHOWN))
        told.update(other.id for other in others)
        lines = (f"Someone else posted F{other.id}: {one_line(other.claim, 120)}" for other in others)
        return Result("\n".join([f"Posted as F{posted.id}.", *lines]))

    @tool()
    def judge_finding(
        view: View, /, finding: Annotated[int, "Its number"], verdict: Verdict, reason: str
    ) -> Result:
        """Mark one finding. Make a call for each, in one round."""
        findings.judge(finding, verdict, one_line(reason, 400), view.in_view())
        return Result(f"F{finding} is marked {verdict}.")

    return post_finding, judge_finding


def describe(finding: Finding) -> str:
    """For the reviewer and the writer."""
    source = finding.source
    assert source
    place = f"the user's note {source.path}" if source.path else f"the web, {source.url}"
    text = f"F{finding.id}: {finding.claim}\n  [{source.id}] from {place}: “{finding.quote}”"
    text += f"\n  Evidence against F{finding.against}." if finding.against else ""
    return text + (f"\n  Marked {finding.verdict}: {finding.reason}" if finding.verdict else "")


def checked_against(text: str, findings: Sequence[Finding]) -> Checked:
    """Only a source with a finding that the reviewer let stand may be cited.

    The limits, and what cites nothing in a section that code filled in, are Footnote's words and no claims.
    """
    sources = {f.source.id: f.source for f in findings if f.source and f.verdict != "unsupported"}
    checked = check_answer(text, sources)
    end = len(text.rpartition(f"\n## {t('research.limits')}\n")[0] or text)
    lines = [f"- {line}" for lines in _sections(findings).values() for line in lines]
    own = {*lines, *map(inert, lines)}

    def is_claim(claim: Claim) -> bool:
        line = text[text.rfind("\n", 0, claim.start) + 1 :].partition("\n")[0]
        return claim.end <= end and bool(claim.citations or line not in own)

    return checked._replace(claims=tuple(filter(is_claim, checked.claims)))


def compose_report(question: str, draft: str, findings: Sequence[Finding], limits: Sequence[str]) -> str:
    """The writer's draft, with any section that it lacks filled in by code."""
    sections = _sections(findings)
    if draft:
        del sections[t("research.findings")]
    added = (
        _section(title, lines) for title, lines in sections.items() if title.lower() not in draft.lower()
    )
    body = "\n\n".join(filter(None, [draft, *added]))
    parts = [
        inert(f"# {' '.join(question.split())[:200]}"),
        inert(body),
        inert(_section(t("research.limits"), limits)) if limits else "",
    ]
    citations, claims = checked_against(body, findings)
    if citations:
        sources = "\n".join(map(source_markdown, citations))
        parts += [f"## {t('research.sources')}", sources, verdicts_markdown(claims) or f"*{tally(claims)}*"]
    return "\n\n".join(filter(None, parts)) + "\n"


def _sections(findings: Sequence[Finding]) -> dict[str, list[str]]:
    standing = [finding for finding in findings if finding.verdict != "unsupported"]
    disputed = [finding for finding in standing if finding.verdict == "disputed" or finding.against]
    unsupported = [t("research.not_shown", claim=f.claim) for f in findings if f.verdict == "unsupported"]
    return {
        t("research.findings"): list(map(_line, standing)) or [t("research.no_findings")],
        t("research.disagree"): list(map(_line, disputed)) or [t("research.no_dispute")],
        t("research.unknown_heading"): unsupported or [t("research.no_unknown")],
    }


def _line(finding: Finding) -> str:
    reason = f" ({finding.reason})" if finding.verdict == "disputed" else ""
    return f"{finding.claim} [{finding.source.id if finding.source else 0}]{reason}"


def _section(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {title}\n", *(f"- {line}" for line in lines)])
