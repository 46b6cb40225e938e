"""A research run's report."""

from collections.abc import Sequence

from assistant.claims.citations import Citation, check_citations
from assistant.claims.export import inert, source_markdown
from assistant.locales import t
from assistant.research.findings import Finding


def cited_in(text: str, findings: Sequence[Finding]) -> tuple[Citation, ...]:
    """Only a source with a finding that the reviewer let stand may be cited."""
    sources = {f.source.id: f.source for f in findings if f.source and f.verdict != "unsupported"}
    return check_citations(text, sources)


def compose(question: str, draft: str, findings: Sequence[Finding], limits: Sequence[str]) -> str:
    """The writer's draft, with any section that it lacks filled in by code."""
    standing = [finding for finding in findings if finding.verdict != "unsupported"]
    disputed = [finding for finding in standing if finding.verdict == "disputed" or finding.against]
    unsupported = [t("research.not_shown", claim=f.claim) for f in findings if f.verdict == "unsupported"]
    sections = {
        t("research.disagree"): list(map(_line, disputed)) or [t("research.no_dispute")],
        t("research.unknown_heading"): unsupported or [t("research.no_unknown")],
    }
    if not draft:
        sections = {
            t("research.findings"): list(map(_line, standing)) or [t("research.no_findings")]
        } | sections
    added = (
        _section(title, lines) for title, lines in sections.items() if title.lower() not in draft.lower()
    )
    body = "\n\n".join(filter(None, [draft, *added]))
    parts = [
        inert(f"# {' '.join(question.split())[:200]}"),
        inert(body),
        inert(_section(t("research.limits"), limits)) if limits else "",
    ]
    if citations := cited_in(body, findings):
        parts += [f"## {t('research.sources')}", "\n".join(map(source_markdown, citations))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _line(finding: Finding) -> str:
    reason = f" ({finding.reason})" if finding.verdict == "disputed" else ""
    return f"{finding.claim} [{finding.source.id if finding.source else 0}]{reason}"


def _section(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {title}\n", *(f"- {line}" for line in lines)])
