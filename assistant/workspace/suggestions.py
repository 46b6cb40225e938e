"""First questions for a folder. Each is tried, and offered only if the notes alone answer it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from assistant.react.extractive import best_sentences
from assistant.search.languages import language_of
from assistant.search.results import Hit, NoteSummary
from assistant.texts import catalog
from assistant.tools.context import Parts
from assistant.tools.sources import Source

_QUESTIONS = 4
_RECENT_NOTES = 500
_TRIES = 40
_PASSAGES = 5
_SENTENCES = 2
_CODES = {"English": "en", "Chinese": "zh"}
_TEMPLATE = re.compile(r"template|模板|模版|\{\{|<%", re.IGNORECASE)
_SENTENCE = re.compile(r"\w.{8,300}[.!?。！？]")
_NOT_PROSE = re.compile(r"[|{}<>=#`\[\]]|--|://|TODO")
# Words, with no date, markup or scope in them.
_TOPIC = re.compile(r"(?!.*\d{4})[^\W\d_][\w '’,，、&-]{1,39}")
_NO_TOPIC = re.compile(r"untitled|未命名|readme|index|contents|home$|inbox|todo", re.IGNORECASE)


def suggest(parts: Parts) -> list[str]:
    """About recent notes from different folders, and about a common tag."""
    notes = [
        note
        for note in parts.index.notes(parts.privacy.public, _RECENT_NOTES).notes
        if not _TEMPLATE.search(" ".join((note.path, *note.tags)))
    ]
    by_tag = list(islice(_about_tags(parts, notes), 1))
    by_title = islice(_about_titles(parts, notes), _QUESTIONS - len(by_tag))
    return list(dict.fromkeys([*by_title, *by_tag]))


def _about_titles(parts: Parts, notes: list[NoteSummary]) -> Iterator[str]:
    seen: Counter[str] = Counter()

    def place_in_folder(note: NoteSummary) -> int:
        seen[folder := note.path.rpartition("/")[0]] += 1
        return seen[folder]

    topics = [note for note in notes if _is_topic(note.title)]
    openings = parts.index.openings([note.path for note in topics])
    prose = [note for note in topics if re.search(r"\w{3}(\. |\.$|。)", openings.get(note.path, ""))]
    for note in sorted(prose or topics, key=place_in_folder)[:_TRIES]:
        if question := _question(parts, "title", note.title, [note.path]):
            yield question


def _about_tags(parts: Parts, notes: list[NoteSummary]) -> Iterator[str]:
    counts = Counter(tag for note in notes for tag in note.tags if _is_topic(tag))
    for tag, count in counts.most_common(_TRIES // 3):
        paths = [note.path for note in notes if tag in note.tags]
        if count > 1 and (question := _question(parts, "tag", tag, paths)):
            yield question


def _is_topic(text: str) -> bool:
    return bool(_TOPIC.fullmatch(text)) and not _NO_TOPIC.match(text)


def _question(parts: Parts, kind: str, topic: str, paths: Collection[str]) -> str | None:
    language = language_of(" ".join(parts.index.openings(list(paths)[:5]).values()))
    # With no wording in the notes' language, the topic asks by itself.
    wording = catalog(_CODES[language], "setup")[f"ask_{kind}"] if language in _CODES else "{topic}"
    question = wording.format(topic=topic)
    # Keywords alone, because the embedding model may still be on its way.
    found = parts.index.search(question, _PASSAGES, keyword_only=True)
    if not found.relevant or parts.privacy.covers(hit.path for hit in found.hits[:1]):
        return None
    best = best_sentences(parts.index.term_weights(question), list(map(_source, found.hits)))
    sound = all(
        source.path in paths and not _TEMPLATE.search(source.text) and not _NOT_PROSE.search(text)
        for text, source in best
    )
    return (
        question if sound and sum(bool(_SENTENCE.fullmatch(text)) for text, _ in best) >= _SENTENCES else None
    )


def _source(hit: Hit) -> Source:
    return Source(title=hit.title, text=hit.text, path=hit.path, heading=hit.heading)
