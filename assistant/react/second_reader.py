"""The chat model as a second reader: one fresh request, with nothing but some sentences and their lines."""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import json_repair

from assistant.claims.lines import Line, lines_of
from assistant.claims.matching import MOST_LINES
from assistant.claims.verdicts import Checked, Claim, Verdict, evidence_of, with_citations
from assistant.errors import FootnoteError
from assistant.llm.client import ChatClient, Clearance
from assistant.llm.cost import Spent
from assistant.llm.failures import ModelError, Stopped
from assistant.llm.messages import UserMessage
from assistant.llm.tokens import estimate_tokens
from assistant.locales import language, t
from assistant.react.prompts import prompt
from assistant.text.dates import with_weekday
from assistant.text.lines import one_line

_MOST_SENTENCES = 80
_LONGEST_REPLY = 40_000
_LANGUAGES = {"en": "English", "zh": "Chinese"}


class Reading(NamedTuple):
    checked: Checked
    spent: Spent = Spent()
    # For the user: why the verdicts by code stand.
    problem: str = ""


def instructions() -> str:
    today = f"{datetime.now().astimezone():%A %Y-%m-%d}"
    return prompt("second_reader", language=_LANGUAGES[language()], today=today)


def chosen(checked: Checked, allowed: Iterable[int], context_tokens: int) -> tuple[int, ...]:
    """The sentences that cite only `allowed` sources, as far as they fit. No reading mends a false quote."""
    sources, room = checked.sources, context_tokens // 2
    may_send, sent, places = sources.keys() & set(allowed), set[int](), []
    for place, claim in enumerate(checked.claims):
        if claim.citations and may_send.issuperset(claim.citations) and claim.fault != "quote":
            new = (sources[number].text for number in claim.citations if number not in sent)
            if (cost := estimate_tokens(" ".join([claim.text, *new])) * 5 // 4 + 20) <= room:
                room -= cost
                sent.update(claim.citations)
                places.append(place)
    return tuple(places[:_MOST_SENTENCES])


def request_text(checked: Checked, places: Sequence[int]) -> str:
    parts, last = list[str](), None
    for number, line in enumerate(_lines(checked, places), 1):
        if (source := line.source) is not last:
            about = (source.title, source.heading, with_weekday(source.date), source.query)
            parts.append(f"\nSource {source.id}: {one_line(' | '.join(filter(None, about)), 2000)}")
        parts.append(f"L{number} {' '.join(line.text.split())}")
        last = source
    for number, claim in enumerate((checked.claims[place] for place in places), 1):
        parts.append(
            "\n" * (number == 1) + f"S{number} (cites {', '.join(map(str, claim.citations))}) {claim.text}"
        )
    return "\n".join(parts).strip()


def read_again(
    client: ChatClient,
    checked: Checked,
    places: Sequence[int],
    clearance: Clearance,
    stop: threading.Event,
    unsupported: Verdict = "doubtful",
) -> Reading:
    """`unsupported` is the verdict for a sentence that its lines neither show nor contradict."""
    try:
        reply = client.complete(
            instructions(), [UserMessage(request_text(checked, places))], stop, (), clearance
        )
    except (Stopped, ModelError) as error:
        reason = t("claims.stopped") if isinstance(error, Stopped) else error
        return Reading(checked, client.spent(client.unfinished(error)), t("claims.not_read", reason=reason))
    except FootnoteError as error:
        return Reading(checked, problem=t("claims.not_read", reason=error))
    claims, lines = list(checked.claims), _lines(checked, places)
    for entry in _entries(reply.content):
        if 1 <= (number := next(iter(_numbers(entry.get("sentence"))), 0)) <= len(places):
            place = places[number - 1]
            claims[place] = _as_read(checked.claims[place], entry, lines, unsupported)
    read = sum(claims[place].by == "model" for place in places)
    problem = ""
    # Those that did not fit, or may not be sent, have passed by their words alone too.
    if read < len(places) or any(claim.verdict == "backed" and claim.by == "code" for claim in claims):
        problem = t("claims.partly_read" if read else "claims.not_read", reason=t("claims.unusable"))
    return Reading(with_citations(claims, checked.citations), client.spent(reply), problem)


def _as_read(claim: Claim, entry: dict[str, Any], lines: Sequence[Line], unsupported: Verdict) -> Claim:
    """The verdict by code stands where the reader gives none, or says "backed" of lines that don't exist."""
    named = [lines[number - 1] for number in _numbers(entry.get("lines")) if 1 <= number <= len(lines)]
    evidence = evidence_of([line for line in named if line.source.id in claim.citations][:MOST_LINES])
    said, reason = str(entry.get("verdict")).strip().lower(), one_line(str(entry.get("reason") or ""), 240)
    if said == "backed" and evidence:
        return replace(claim, verdict="backed", evidence=evidence, by="model", fault=None, detail="")
    if said in ("contradicted", "unsupported"):
        verdict = "doubtful" if said == "contradicted" else unsupported
        detail = reason or t(f"claims.{said}")
        return replace(
            claim,
            verdict=verdict,
            evidence=evidence or claim.evidence,
            by="model",
            fault="meaning",
            detail=detail,
        )
    return claim


def _entries(reply: str) -> list[dict[str, Any]]:
    """Each object by itself, so that one which is broken or cut off spoils no other."""
    objects = (json_repair.loads(text) for text in re.findall(r"\{[^{}]{1,2000}\}", reply[:_LONGEST_REPLY]))
    return [entry for entry in objects if isinstance(entry, dict)]


def _numbers(value: object) -> list[int]:
    return list(dict.fromkeys(map(int, re.findall(r"\d{1,6}", str(value)))))


def _lines(checked: Checked, places: Sequence[int]) -> list[Line]:
    sources = checked.sources
    cited = {number for place in places for number in checked.claims[place].citations}
    return [line for number in sorted(cited) for line in lines_of(sources[number])]
