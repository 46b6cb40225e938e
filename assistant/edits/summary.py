"""Many edits in a few words, with like ones folded together."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from assistant.edits.records import AND_PRIVATE, MEND, Edit
from assistant.locales import t

# Each action, by the name of its phrase. Any other is an edit of the text.
_ACTIONS = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "tag": r"add (?P<what>#.*)",
        "retag": r"retag (?P<what>.*)",
        "untag": r"untag (?P<what>.*)",
        "summary": r"set summary: .*",
        "set": r"set (?P<what>.*)",
        "unset": r"unset (?P<what>.*)",
        "create": r"create(?: private)?",
        "links": MEND,
        **{f"task_{status}": f"task {status}" for status in ("done", "cancelled", "open")},
        **{name: name for name in ("move", "trash", "merge", "merged", "capture", "relink")},
    }.items()
}
# Up to so many edits are shown one by one, and so many wordings of one kind are told apart.
_FEW = 3
# One of these says too little of another to stand for it.
_EACH_ITS_OWN = ("text", "create", "merge", "capture")

_Phrase = tuple[str, str]


@dataclass(frozen=True)
class Group:
    label: str
    edits: tuple[Edit, ...]
    # There are many, and the first shows what all of them do.
    is_folded: bool


def groups_of(edits: Sequence[Edit]) -> list[Group]:
    """The few come first, so that the odd one stands out."""
    phrases = {edit.id: tuple(dict.fromkeys(map(_phrase, edit.actions))) for edit in edits}
    wordings = Counter(name for name, _ in {phrase for own in phrases.values() for phrase in own})
    often = Counter(phrase for own in phrases.values() for phrase in own)
    groups: dict[tuple[_Phrase, ...], list[Edit]] = {}
    for edit in edits:
        # Sixty notes that each get another tag are one chore too.
        own = (
            (name, what if wordings[name] <= _FEW or often[name, what] > _FEW else "")
            for name, what in phrases[edit.id]
        )
        groups.setdefault(tuple(dict.fromkeys(own)), []).append(edit)
    found = [
        Group(
            t("summary.and").join(_worded(phrase, like) for phrase in key),
            tuple(like),
            len(like) > _FEW and not any(name in _EACH_ITS_OWN for name, _ in key),
        )
        for key, like in groups.items()
    ]
    return sorted(found, key=lambda group: group.is_folded)


def summary_of(edits: Sequence[Edit]) -> str:
    """Such as "add #docs to 60 notes; 1 text edit"."""
    groups = sorted(groups_of(edits), key=lambda group: (group.edits[0].kind == "links", -len(group.edits)))
    return t("summary.between").join(group.label for group in groups)


def is_worded(edit: Edit) -> bool:
    """Whether it has text that someone wrote for it, which may be wrong."""
    return any(_phrase(action)[0] in ("text", "create", "summary", "set") for action in edit.actions)


def _phrase(action: str) -> _Phrase:
    for name, pattern in _ACTIONS.items():
        if found := pattern.fullmatch(action.removesuffix(AND_PRIVATE)):
            return name, found.groupdict().get("what", "")
    return "text", ""


def _worded(phrase: _Phrase, edits: Sequence[Edit]) -> str:
    name, what = phrase
    is_vague = not what and "what" in _ACTIONS.get(name, re.compile("")).groupindex
    first = edits[0]
    return t(
        f"summary.{name}",
        count=len(edits),
        what=t(f"summary.any_{name}") if is_vague else what,
        path=first.path,
        to=first.moved_to,
    )
