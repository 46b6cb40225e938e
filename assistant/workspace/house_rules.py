"""The file in which the user says how their notes are kept. It goes with every turn."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from assistant.config.settings import Settings
from assistant.errors import Unreadable
from assistant.llm.tokens import estimate_tokens
from assistant.locales import t
from assistant.privacy.view import Reader
from assistant.react import events as ev
from assistant.react.prompts import prompt
from assistant.search.index import NoteIndex
from assistant.vault.names import is_markdown
from assistant.vault.walk import why_left_out

MAX_CHARACTERS = 20_000
# Of the room that the model has for a conversation.
_SHARE = 0.3
_USUAL_NAMES = ("agents.md", "claude.md")


class HouseRules(NamedTuple):
    path: str
    # Why the model does not get them, for the user. It is empty if it does.
    obstacle: str = ""
    is_private: bool = False


def house_rules(settings: Settings, index: NoteIndex, remote: bool) -> HouseRules | None:
    """By the files as they are now. It does not wait for the folder to be read."""
    if (named := settings.house_rules) and named.lower() == "off":
        return None
    paths = [named] if named else _usual(settings)
    # One of the two is often a link to the other, and a link is not followed.
    if not (path := next((own for own in paths if not why_left_out(index.root, own)), None)):
        reason = paths and why_left_out(index.root, paths[0])
        return (
            HouseRules(paths[0], t("workspace.rules_unread", path=paths[0], reason=reason)) if paths else None
        )
    try:
        if not is_markdown(path):
            raise Unreadable(t("workspace.rules_not_text"))
        note, private = index.read(path), index.private()
    except Unreadable as error:
        return HouseRules(path, t("workspace.rules_unread", path=path, reason=error))
    if remote and (note.private or private.includes(path)):
        return HouseRules(path, t("workspace.rules_private", path=path), is_private=True)
    if sum(map(len, note.lines)) > MAX_CHARACTERS:
        return HouseRules(path, t("workspace.rules_too_long", path=path, limit=MAX_CHARACTERS))
    return HouseRules(path)


def rules_for_model(
    settings: Settings, index: NoteIndex, reader: Reader, room: int
) -> Iterator[ev.Reminded | ev.Noticed]:
    """Their text, or a notice of why it is not sent."""
    if not (rules := house_rules(settings, index, reader.remote)) or rules.is_private:
        return  # To keep them private is the user's own choice, and needs no notice.
    if rules.obstacle:
        yield ev.Noticed(rules.obstacle)
        return
    note = (view := reader.view()).read(rules.path)
    text = settings.without_keys("\n".join(note.lines).strip()).replace("</footnote", "‹/footnote")
    if estimate_tokens(text) > room * _SHARE:
        yield ev.Noticed(t("workspace.rules_overflow", path=rules.path))
    elif text:
        yield ev.Reminded(
            prompt("house_rules", path=rules.path, text=text), view.recorded(), is_house_rules=True
        )


def _usual(settings: Settings) -> list[str]:
    names: list[str] = []
    with suppress(OSError):  # Whatever reads the folder next reports it.
        names = sorted(file.name for file in settings.notes_dir.glob("[AaCc]*.[Mm][Dd]"))
    return [name for usual in _USUAL_NAMES for name in names if name.lower() == usual]
