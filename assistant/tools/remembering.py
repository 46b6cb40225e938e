"""Tools for earlier conversations and lasting facts."""

from typing import Annotated

from assistant.memory.recall import Recalled
from assistant.memory.wording import without_subject
from assistant.search.filters import make_filters
from assistant.texts import t
from assistant.tools.context import ToolContext
from assistant.tools.notes import Since, Until
from assistant.tools.outbound import share_typed
from assistant.tools.sources import Source
from assistant.tools.tool import Result, ToolError, tool

_RECALLED = 5
# The share of a fact's words that must be the user's own, once notes or pages have had their say.
_OWN_WORDS = 0.7


@tool(timeout=60)
def recall(
    context: ToolContext,
    query: Annotated[str, "Empty for the latest turns"] = "",
    since: Since = "",
    until: Until = "",
) -> Result:
    """Search what was said in earlier turns and past conversations. This is chat, not notes."""
    days, parts = make_filters(since=since, until=until), context.parts

    def search(words: str) -> list[Recalled]:
        return parts.recall.search(
            words,
            _RECALLED + 1,
            since=days.since,
            until=days.until,
            conversation=None if parts.facts.enabled else context.conversation,
            hidden=context.hidden,
            keyword_only=context.keyword_only,
        )

    lead = "From earlier chat, not from notes. An answer may have been wrong, and its edits decided since."
    if not (found := search(query)):
        lead, found = f"Nothing matches those words, so here are the latest turns. {lead}", search("")
    if not found:
        return Result("There is no earlier chat to recall.", status="empty")
    more = "There is more: ask with other words or dates." if found[_RECALLED:] else ""
    del found[_RECALLED:]
    context.footprint.notes.update(note for turn in found for note in turn.notes)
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
    context: ToolContext,
    fact: Annotated[str, "One short sentence, in the user's own words"],
    replaces: Annotated[int, "The number of a memory that this outdates"] = 0,
) -> Result:
    """Keep a lasting fact or preference that the user told you about themselves, for later conversations."""
    facts = context.parts.facts
    outdated = next(
        (old for old in facts.all() if old.id == replaces and not context.hidden(old.notes)), None
    )
    if replaces and outdated is None:
        raise ToolError(f"There is no memory {replaces}.")
    notes = context.parts.privacy.recorded(context.in_view())
    typed = share_typed(context, without_subject(fact))
    alike = facts.similar(fact, hidden=context.hidden, keyword_only=context.keyword_only)
    # Else a note could have any memory removed, in exchange for something that the user said.
    fair = outdated is None or outdated in alike
    confirmed = (typed >= _OWN_WORDS and fair) or not (notes or context.sources.by_id)
    context.footprint.commit()
    saved = facts.add(fact, context.conversation, notes, confirmed, replaces or None)
    replacing = (t("tools.memory_replaces", fact=outdated.text),) if outdated else ()
    if not saved.confirmed:
        text = (
            f"Memory {saved.id} came after notes or pages were read. It is not used, and replaces nothing,"
            " until the user confirms it on the Memory page. Say so."
        )
        return Result(text, notices=(t("tools.memory_waits", id=saved.id, fact=saved.text), *replacing))
    text = f"Remembered as memory {saved.id}."
    for old in [] if replaces else alike:
        context.footprint.notes.update(old.notes)
        text += f"\nIf this outdates memory {old.id} ({old.text}), call again with replaces={old.id}."
    return Result(text, notices=(t("tools.remembered", id=saved.id, fact=saved.text), *replacing))
