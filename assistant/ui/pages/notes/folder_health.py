"""What may need mending in the notes: broken links, duplicates, empty notes, and orphans."""

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.html.figures import headline
from assistant.ui.pages.notes import address, fixes, groups, stale
from assistant.workspace import BrokenLink, Stale, Workspace

_Finding = BrokenLink | Stale | list[str] | str
_FIXES = {"duplicates": ("merge",), "empty": ("trash",), "orphans": ("merge", "trash")}


def draw(workspace: Workspace) -> None:
    if (fix := st.query_params.get("fix", "")) in fixes.FIXES:
        fixes.draw(workspace, fix)
        return
    fixes.forget_decided(workspace)
    found = workspace.health()
    kinds: dict[str, list[_Finding]] = {
        **({"stale": [*found.stale]} if found.stale else {}),
        "broken_links": [*found.broken_links],
        "duplicates": [*found.duplicates],
        "empty": [*found.empty],
        "orphans": [*found.orphans],
    }
    st.html(address.back_link(t("notes_page.back"), page=0))
    st.title(t("notes_page.folder_health"), anchor=False)
    totals = headline({_title(kind): _total(kind, len(rows)) for kind, rows in kinds.items()})
    listed = {kind: [(kind, row) for row in rows] for kind, rows in kinds.items() if rows}
    lists = groups.html(listed, _title, _with_fixes, health="folder")
    lead = tag("div", "meta", t("notes_page.folder_health_lead" if lists else "notes_page.all_well"))
    lead += "".join(tag("div", "notice", notice) for notice in found.notices)
    st.html(address.arrival() + totals + lead + lists)


def _title(kind: str) -> str:
    return t(f"tables.health_{kind}")


def _total(kind: str, count: int) -> str:
    return address.link(f"{count:,}", health="folder", group=kind, page=0) if count else "0"


def _with_fixes(row: tuple[str, _Finding]) -> str:
    kind, finding = row
    if isinstance(finding, Stale):
        own = address.link(html_text(finding.path), note=finding.path, page=0)
        return f'<div class="fn-row">{own}{stale.details(finding)}</div>'
    if isinstance(finding, BrokenLink):
        offers = fixes.link("relink", [finding.path], finding.target)
    else:
        offers = "".join(
            fixes.link(fix, [finding] if isinstance(finding, str) else finding) for fix in _FIXES[kind]
        )
    return f'<div class="fn-fixable">{_row(finding)}{offers}</div>'


def _row(finding: BrokenLink | list[str] | str) -> str:
    if isinstance(finding, BrokenLink):
        path, line, target = finding
        inner = tag("div", "row-text", target) + tag("div", "meta", t("ui.at_line", path=path, line=line))
        return address.link(inner, 'class="fn-row"', note=path, line=line, page=0)
    paths = [finding] if isinstance(finding, str) else finding
    links = "".join(address.link(html_text(path), note=path, page=0) for path in paths)
    return f'<div class="fn-row fn-paths">{links}</div>'
