"""Answering with no chat model: the best sentences from the notes, cited."""

import re
import threading
from collections.abc import Iterator, Sequence

from assistant.claims.citations import Citation, Source
from assistant.locales import t
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.agent import search_first
from assistant.react.small_talk import is_small_talk
from assistant.text.sentences import sentences
from assistant.text.terms import term_set
from assistant.tools.toolbox import Toolbox
from assistant.vault.markdown.inline import prose, readable

_SENTENCES = 3
_SHORTEST = 25
_LONGEST = 600
_PROPERTY = re.compile(r"^[ \t]*[\w-]+::? \S.*$", re.MULTILINE)
_MARKDOWN = re.compile(r"[\\`*\[\]<>$~]|(?<![^\W_])_|_(?![^\W_])")


def answer_without_model(
    toolbox: Toolbox, question: str, log: transcript.Log, stop: threading.Event
) -> Iterator[ev.Event]:
    if is_small_talk(question):
        yield ev.TurnEnded("answered", t("react.extract_courtesy"))
        return
    yield ev.RoundStarted(1)
    yield from search_first(toolbox, question, log, stop, 1, "")
    found = transcript.of_kind(log, ev.ToolFinished)[-1]
    if found.status == "error":
        yield ev.TurnEnded("failed", error=found.result.removeprefix("Error: "))
        return
    best = best_sentences(toolbox.reader.user_data.index.term_weights(question[:2000]), found.sources)
    lead = (
        "react.extract_found"
        if found.status == "ok"
        else "react.extract_near"
        if best
        else "react.extract_none"
    )
    lines = "\n".join(
        f"- {_MARKDOWN.sub(lambda m: chr(92) + m[0], text)} [{source.id}]" for text, source in best
    )
    text = "\n\n".join(filter(None, [t(lead), lines, t("react.extract_no_model")]))
    # They are copied from their passages, so there is nothing to check.
    cited = {source.id: Citation(source.id, source) for _, source in best}
    yield ev.TurnEnded("answered", text, tuple(cited[number] for number in sorted(cited)))


def best_sentences(weights: dict[str, float], passages: Sequence[Source]) -> list[tuple[str, Source]]:
    """By the rarity of the question's terms in each, with a lean towards the better passages."""
    total = sum(weights.values()) or 1

    def share(terms: set[str]) -> float:
        return sum(weight for term, weight in weights.items() if term in terms) / total

    scored: dict[str, tuple[float, Source]] = {}
    for rank, source in enumerate(passages):
        before = place = term_set(f"{source.title} {source.heading}")
        # Properties are quoted only for what they add to the title, as in "rating: 7".
        facts = [line for line in _PROPERTY.findall(source.text) if share(term_set(line) - place)]
        for sentence in (*_sentences(prose(source.text)), *map(readable, facts)):
            terms = term_set(sentence)
            score = share(terms) + 0.5 * share(terms | before | place) + 0.8 / (1 + rank)
            if terms - place:
                scored.setdefault(sentence, (score, source))
            before = terms
    best = sorted(scored, key=lambda sentence: -scored[sentence][0])[:_SENTENCES]
    quoted = [(s if len(s) <= _LONGEST else s[:_LONGEST] + "…", scored[s][1]) for s in best]
    return quoted or [(source.title, source) for source in passages[:1]]


def _sentences(text: str) -> list[str]:
    """Lines wrapped by hand are joined, and so is a fragment to what follows it."""
    text = re.sub(r"(?<=[a-z,;]) *\n(?=[A-Za-z(])", " ", text)
    found: list[str] = []
    for sentence in sentences(readable(text)):
        if found and (len(found[-1].encode()) < _SHORTEST or found[-1].endswith((":", "："))):
            found[-1] += f" {sentence}"
        elif any(char.isalnum() for char in sentence):
            found.append(sentence)
    return found
