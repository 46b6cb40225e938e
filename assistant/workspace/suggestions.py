"""First questions for a folder. Each is tried, and offered only if the notes alone answer it."""

import re
from collections import Counter
from datetime import datetime

from assistant.claims.citations import Source
from assistant.locales import catalog, language, t
from assistant.react.no_model import best_sentences
from assistant.search.results import NoteSummary
from assistant.search.tables.reports import tasks
from assistant.text.languages import language_of
from assistant.text.sentences import sentences
from assistant.workspace.turn import Parts

# Each with the paths of its notes.
_Topics = dict[str, list[str]]

_QUESTIONS = 4
_RECENT_NOTES = 500
_TITLES_TRIED = 24
_TAGS_TRIED = 5
_PASSAGES = 5
_SENTENCES = 2
_CODES = {"English": "en", "Chinese": "zh"}
_TEMPLATE = re.compile(r"template|模板|模版", re.IGNORECASE)
_SENTENCE = re.compile(r"\w.{8,300}[.!?。！？]")
_NOT_PROSE = re.compile(r"[|{}<>=#`\[\]]|--|::|://|TODO")
# Words, with no date, markup or scope in them.
_TOPIC = re.compile(r"(?!.*\d{4})[^\W\d_][\w '’,，、&-]{1,29}")
_NO_TOPIC = re.compile(r"untitled|未命名|readme|index|contents|home$|inbox|todo", re.IGNORECASE)


def suggest(parts: Parts) -> list[str]:
    """About overdue tasks, about recent notes from different folders, and about a common tag."""
    today = datetime.now().astimezone().date()
    public = tasks(parts.index.copy(parts.index.private().others)).tasks
    overdue = [t("setup.ask_overdue")] * any(task.when(today) == "overdue" for task in public)
    return overdue + _about_notes(parts, _QUESTIONS - len(overdue))


def _about_notes(parts: Parts, count: int) -> list[str]:
    """In the interface's language, unless most notes are not, and the rest make no good question."""
    notes = [
        note
        for note in parts.index.notes(parts.index.private().others, _RECENT_NOTES).notes
        if not _TEMPLATE.search(" ".join((note.path, *note.tags)))
    ]
    openings = parts.index.openings([note.path for note in notes])
    own = [note for note in notes if _is_in_own_language(note.title, openings.get(note.path, ""))]
    own_tags = {tag: paths for tag, paths in _tags(own).items() if _is_in_own_language(tag)}
    questions = _questions(parts, own, own_tags, count)
    if questions or 2 * len(own) > len(notes):
        return questions
    return _questions(parts, notes, _tags(notes), count)


def _is_in_own_language(name: str, text: str | None = None) -> bool:
    """The interface's. A name in Latin letters is at home in any language."""
    codes = _CODES.get(language_of(name)), language() if text is None else _CODES.get(language_of(text))
    return codes in (("en", language()), (language(), language()))


def _questions(parts: Parts, notes: list[NoteSummary], tags: _Topics, count: int) -> list[str]:
    by_tag = _best(parts, "tag", tags, 1)
    return _best(parts, "title", _titles(parts, notes), count - len(by_tag)) + by_tag


def _titles(parts: Parts, notes: list[NoteSummary]) -> _Topics:
    """Of notes that open with sentences: each folder's newest, then each one's second, and so on."""
    seen: Counter[str] = Counter()

    def place_in_folder(note: NoteSummary) -> int:
        seen[folder := note.path.rpartition("/")[0]] += 1
        return seen[folder]

    named = [note for note in notes if _is_topic(note.title)]
    openings = parts.index.openings([note.path for note in named])
    prose = [
        note for note in named if sum(map(_reads_well, sentences(openings.get(note.path, "")))) >= _SENTENCES
    ]
    return {note.title: [note.path] for note in sorted(prose, key=place_in_folder)[:_TITLES_TRIED]}


def _tags(notes: list[NoteSummary]) -> _Topics:
    counts = Counter(tag for note in notes for tag in note.tags if _is_topic(tag))
    common = [tag for tag, count in counts.most_common(_TAGS_TRIED) if count > 1]
    return {tag: [note.path for note in notes if tag in note.tags] for tag in common}


def _is_topic(text: str) -> bool:
    return bool(_TOPIC.fullmatch(text)) and not _NO_TOPIC.match(text)


def _reads_well(text: str) -> bool:
    return bool(_SENTENCE.fullmatch(text)) and not _NOT_PROSE.search(text)


def _best(parts: Parts, kind: str, topics: _Topics, count: int) -> list[str]:
    """Those whose answer is all prose from their own notes come first."""
    grades: dict[str, float] = {}
    for topic, paths in topics.items():
        quoted = _quoted(parts, question := _worded(parts, kind, topic, paths))
        prose = [path for path, text in quoted if _reads_well(text) and not _TEMPLATE.search(path)]
        own = sum(path in paths for path in prose)
        if own >= _SENTENCES or (own and len(prose) == len(quoted) > _SENTENCES):
            grades[question] = (own + len(prose)) / (2 * len(quoted))
        if list(grades.values()).count(1) == count:
            break
    return sorted(grades, key=lambda question: -grades[question])[:count]


def _worded(parts: Parts, kind: str, topic: str, paths: list[str]) -> str:
    """With no wording in the notes' language, the topic asks by itself."""
    code = _CODES.get(language_of(" ".join(parts.index.openings(paths[:_PASSAGES]).values())))
    return catalog(code, "setup")[f"ask_{kind}"].format(topic=topic) if code else topic


def _quoted(parts: Parts, question: str) -> list[tuple[str, str]]:
    """The answer with no model: each sentence's note, and the sentence."""
    # Keywords alone, because the embedding model may still be on its way.
    found = parts.index.search(question, _PASSAGES, keyword_only=True)
    best = best_sentences(parts.index.term_weights(question), list(map(Source.of, found.hits)))
    quoted = [(source.path or "", text) for text, source in best]
    is_public = parts.index.private().reasons.keys().isdisjoint(path for path, _ in quoted)
    return quoted if found.relevant and is_public else []
