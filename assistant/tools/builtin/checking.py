"""Checking a text against the notes, for another assistant."""

from functools import partial

from assistant.claims.drafts import PASSAGES_TRIED, check_text, notes_like, without_guesses
from assistant.claims.verdicts import tally
from assistant.locales import t
from assistant.privacy.view import View
from assistant.search.filters import Filters
from assistant.search.results import Hit
from assistant.text.lines import one_line
from assistant.tools.tool import Result, tool


@tool(timeout=300, mcp=True)
def check(view: View, /, text: str) -> Result:
    """Check each sentence of a text, such as your own answer, against the user's notes. It is backed if its
    words, names and numbers match some lines, doubtful if those say otherwise, and else uncited."""

    def search(sentence: str, hidden: frozenset[str] = frozenset()) -> list[Hit]:
        found = view.search(sentence, PASSAGES_TRIED, Filters(hidden=hidden), PASSAGES_TRIED)
        return view.widened(found.hits, PASSAGES_TRIED)

    own = notes_like(text, search, view.read)
    no_evidence = view.inspect(lambda index, _: index.by_model()) | own
    claims = without_guesses(check_text(text, partial(search, hidden=no_evidence))).claims
    lines = [tally(claims) or "The text has no sentence to check."]
    lines += (t("claims.is_a_note", path=one_line(path)) for path in sorted(own))
    # What went wrong comes first, in case the list is cut.
    for claim in sorted(claims, key=lambda claim: ("doubtful", "uncited", "backed").index(claim.verdict)):
        places = ", ".join(dict.fromkeys(f"{line.path}:{line.start_line}" for line in claim.evidence))
        facts = (claim.verdict, one_line(claim.text), claim.reason * (claim.verdict == "doubtful"), places)
        lines.append("- " + " | ".join(filter(None, facts)))
    return Result("\n".join(lines))
