"""Checking a text against the notes, for another assistant."""

from assistant.claims.drafts import PASSAGES_TRIED, check_text, without_guesses
from assistant.claims.verdicts import tally
from assistant.privacy.view import View
from assistant.search.filters import Filters
from assistant.search.results import Hit
from assistant.text.lines import one_line
from assistant.tools.tool import Result, tool


@tool(timeout=300, mcp=True)
def check(view: View, /, text: str) -> Result:
    """Check each sentence of a text, such as your own answer, against the user's notes. It is backed if its
    words, names and numbers match some lines, doubtful if those say otherwise, and else uncited."""

    def search(sentence: str) -> list[Hit]:
        return view.widened(
            view.search(sentence, PASSAGES_TRIED, Filters(), PASSAGES_TRIED).hits, PASSAGES_TRIED
        )

    claims = without_guesses(check_text(text, search)).claims
    lines = [tally(claims) or "The text has no sentence to check."]
    # What went wrong comes first, in case the list is cut.
    for claim in sorted(claims, key=lambda claim: ("doubtful", "uncited", "backed").index(claim.verdict)):
        places = ", ".join(dict.fromkeys(f"{line.path}:{line.start_line}" for line in claim.evidence))
        facts = (claim.verdict, one_line(claim.text), claim.reason * (claim.verdict == "doubtful"), places)
        lines.append("- " + " | ".join(filter(None, facts)))
    return Result("\n".join(lines))
