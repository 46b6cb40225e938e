"""Tools for earlier conversations and lasting facts."""

from typing import Annotated

from assistant.claims.citations import Source
from assistant.locales import t
from assistant.memory.matching import without_subject
from assistant.privacy.view import View
from assistant.search.filters import make_filters
from assistant.tools.builtin.notes import Since
from assistant.tools.tool import Result, Sources, ToolError, tool

_RECALLED = 5
# The share of a fact's words that must be the user's own, once notes or pages have had their say.
_OWN_WORDS = 0.7


@tool(timeout=60)
def recall(
    view: View,
    /,
    query: Annotated[str, "Empty for the latest turns"] = "",
    since: Since = "",
    until: str = "",
) -> Result:
    """Search earlier turns and past conversations: chat, not notes."""
    days = make_filters(since=since, until=until)
    lead = "From earlier chat, not from notes. An answer may have been wrong, and its edits decided since."
    found, is_more = view.recall(query, _RECALLED, days.since, days.until)
    if not found:
        lead = f"Nothing matches those words, so here are the latest turns. {lead}"
        found, is_more = view.recall("", _RECALLED, days.since, days.until)
    if not found:
        return Result("There is no earlier chat to recall.", status="empty")
    more = "There is more: ask with other words or dates." if is_more else ""
    passages = (
        Source(
            turn.title,
            turn.text,
            conversation=turn.conversation,
            date=f"{turn.at.astimezone():%Y-%m-%d %H:%M}",
        )
        for turn in found
    )
    return Result(lead, tuple(passages), more)


@tool(writes=True)
def remember(
    view: View,
    sources: Sources,
    /,
    fact: Annotated[str, "One short sentence, in the user's own words"],
    replaces: Annotated[int, "The number of a memory that this outdates"] = 0,
) -> Result:
    """Keep a lasting fact or preference that the user told you about themselves."""
    outdated = view.fact(replaces)
    if replaces and outdated is None:
        raise ToolError(f"There is no memory {replaces}.")
    typed, alike = view.exposure.share_typed(without_subject(fact)), view.similar_facts(fact)
    # Else a note could have any memory removed, in exchange for something that the user said.
    fair = outdated is None or outdated in alike
    confirmed = (typed >= _OWN_WORDS and fair) or not (view.in_view() or sources)
    saved = view.remember(fact, confirmed, replaces or None)
    replacing = (t("tools.memory_replaces", fact=outdated.text),) if outdated else ()
    if not saved.confirmed:
        text = (
            f"Memory {saved.id} came after notes or pages were read. It is not used, and replaces nothing,"
            " until the user confirms it on the Memory page. Say so."
        )
        return Result(text, notices=(t("tools.memory_waits", id=saved.id, fact=saved.text), *replacing))
    text = f"Remembered as memory {saved.id}."
    for old in [] if replaces else alike:
        text += f"\nIf this outdates memory {old.id} ({old.text}), call again with replaces={old.id}."
    return Result(text, notices=(t("tools.remembered", id=saved.id, fact=saved.text), *replacing))
