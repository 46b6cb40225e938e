"""How much of a query each of some texts holds, word for word."""

import math
import re
from collections.abc import Sequence

from assistant.errors import SettingsError
from assistant.search.query import FILLER, FILLER_RUNS, MAX_QUERY_LENGTH
from assistant.search.terms import is_unspaced, terms_of
from assistant.texts import t

_MOST_TERMS = 200
# Words about the talk itself, as in "what did we say about the boiler earlier".
_CHAT_FILLER = frozenset(
    terms_of(
        "talk discuss mention say said told ask earlier ago just remember user can will not"
    ).words.split()
)
_CHAT_FILLER_RUNS = re.compile("我们|之前|以前|刚才|上次|聊过|说过|提到|讨论|关于|记得|用户|[我你]")
_CHARACTER_SHARE = 0.25
# No text has it, so it can't tell them apart. It still shows that the query is about something else.
_ABSENT_SHARE = 0.5


def searchable(text: str) -> str:
    """Its terms, each between spaces."""
    return f" {terms_of(text).all} "


def without_subject(fact: str) -> str:
    """Every fact is about "the user", which makes any two look alike."""
    return re.sub(r"(?i)\b(the )?user(['’]s)?\b|用户", " ", fact)


def check_query(query: str) -> str:
    if len(query) > MAX_QUERY_LENGTH:
        raise SettingsError(t("search.long_query", limit=MAX_QUERY_LENGTH, length=len(query)))
    return query.strip()


def coverages(query: str, texts: Sequence[str]) -> list[float]:
    """For each `searchable` text, the share of the query that it holds. Rare terms weigh more."""
    held, total = [0.0] * len(texts), 0.0
    for term in wanted_terms(query):
        spaced = f" {term} "
        holders = [at for at, text in enumerate(texts) if spaced in text]
        # As if there were more texts: among a handful, every word would look common.
        weight = math.log(1 + (len(texts) + 10) / max(len(holders), 1))
        if is_unspaced(term) and len(term) == 1:
            weight *= _CHARACTER_SHARE
        if not holders:
            # Most pairs of characters only straddle two words.
            weight *= _ABSENT_SHARE / 2 if is_unspaced(term) and len(term) == 2 else _ABSENT_SHARE
        total += weight
        for at in holders:
            held[at] += weight
    return [weight / total if total else 0 for weight in held]


def wanted_terms(query: str) -> list[str]:
    terms = terms_of(_CHAT_FILLER_RUNS.sub(" ", FILLER_RUNS.sub(" ", query))).all.split()
    wanted = [term for term in terms if term not in FILLER and term not in _CHAT_FILLER]
    return list(dict.fromkeys(wanted or terms_of(query).all.split()))[:_MOST_TERMS]
