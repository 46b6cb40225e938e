"""What a round did, in plain words.

A tool's words are `doing_NAME` and `did_NAME` in `chat.toml`, and `none_NAME` if it can come back empty. They
may use `{subject}` and `{count}`. A tool that has none is called by its name.
"""

import re
from collections.abc import Sequence

from assistant.locales import catalog, language, t
from assistant.workspace import ToolTrace, one_line

# The arguments that say what a call is about.
_SUBJECTS = (
    "query",
    "pattern",
    "filename",
    "url",
    "location",
    "expression",
    "fact",
    "topic",
    "claim",
    "finding",
)
_SUBJECT_LENGTH = 48
_STEPS_NAMED = 2
_MISHAPS = ("error", "denied", "stopped")
_TOTAL = re.compile(r"\d+ of (\d+) matching")


def in_words(calls: Sequence[ToolTrace]) -> str:
    """What went wrong comes first, in case the list is cut."""
    steps = list(dict.fromkeys(map(_step, sorted(calls, key=lambda call: call.status not in _MISHAPS))))
    if len(steps) > _STEPS_NAMED + 1:
        steps[_STEPS_NAMED:] = [t("chat.more_steps", count=len(steps) - _STEPS_NAMED)]
    return t("chat.between_steps").join(steps)


def _step(call: ToolTrace) -> str:
    texts, given = catalog(language(), "chat"), {key.lower(): value for key, value in call.arguments.items()}
    subject = next((str(given[name]) for name in _SUBJECTS if given.get(name)), "")
    if "filename" in given:
        subject = subject.rpartition("/")[2].removesuffix(".md")
    name = "verdict" if call.name == "record_debate" and given.get("verdict") else call.name
    name = "latest_chats" if name == "recall" and not subject else name
    name = "overview" if name == "query_notes" and not str(given.get("sql") or "").strip() else name
    table = call.sources[0].table if call.sources else None
    if table and table.behind:
        name, table = "sum", table.behind
    if f"did_{name}" not in texts:
        name, subject = "other", call.name.replace("_", " ")
    total = _TOTAL.match(call.result)
    facts = {
        "subject": one_line(subject, _SUBJECT_LENGTH) or "…",
        "count": table.total if table else int(total[1]) if total else len(call.sources),
    }
    if call.status == "empty" and f"none_{name}" in texts:
        return t(f"chat.none_{name}", **facts)
    if call.status in ("ok", "empty"):
        return t(f"chat.did_{name}", **facts)
    return t(f"chat.step_{call.status}", doing=t(f"chat.doing_{name}", **facts))
