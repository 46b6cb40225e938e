"""A research run's findings, each with its quote, its source and the reviewer's verdict."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from assistant.locales import t
from assistant.ui import citations
from assistant.ui.literal import tag
from assistant.ui.markup import Cite, link
from assistant.workspace import Citation, Source


def draw(evidence: Mapping[str, Any], authors: Mapping[str, str], cited: Sequence[Citation]) -> None:
    marks = citations.marks(0, cited)
    entries = "".join(_finding(finding, authors, marks) for finding in evidence["findings"])
    st.markdown(
        f"<div>{entries or tag('div', 'empty', t('studies.no_findings'))}</div>", unsafe_allow_html=True
    )
    if dropped := evidence["dropped"]:
        with st.expander(t("studies.dropped", count=len(dropped)), type="compact"):
            st.html("".join(tag("div", "notice", finding["claim"]) for finding in dropped))


def _finding(finding: Mapping[str, Any], authors: Mapping[str, str], marks: Cite) -> str:
    source, verdict = Source(**finding["source"]), finding["verdict"] or "unreviewed"
    about = [f"F{finding['id']}", authors.get(finding["author"], "")]
    if finding["against"]:
        about.append(t("studies.against", number=finding["against"]))
    parts = [
        tag("span", f"verdict fn-{verdict}", t(f"studies.verdict_{verdict}")),
        tag("span", "meta", " · ".join(filter(None, about))),
        tag("div", "value", finding["claim"]),
        tag("div", "quote", finding["quote"]),
        marks(source.id) or "",
        link(source.url or "", tag("span", "where", f"{source.title} · {citations.location(source)}")),
        tag("div", "meta", t("studies.reviewer_says", reason=finding["reason"])) if finding["reason"] else "",
    ]
    return f'<div class="fn-finding">{"".join(parts)}</div>'
