"""Labelled sets in the BEIR layout, and notes folders made from them."""

import csv
import gzip
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    text: str


@dataclass(frozen=True)
class Question:
    text: str
    # By document id.
    grades: dict[str, int]
    answers: tuple[str, ...]


@dataclass(frozen=True)
class LabelledSet:
    documents: list[Document]
    questions: list[Question]


def read_set(folder: Path) -> LabelledSet:
    grades: dict[str, dict[str, int]] = {}
    labels = _lines(folder, "qrels.tsv", "qrels/test.tsv")
    for row in csv.DictReader(labels, delimiter="\t"):
        if grade := int(row["score"]):
            grades.setdefault(row["query-id"], {})[row["corpus-id"]] = grade
    corpus, queries = (map(json.loads, _lines(folder, f"{name}.jsonl")) for name in ("corpus", "queries"))
    return LabelledSet(
        [Document(row["_id"], row.get("title", ""), row["text"]) for row in corpus],
        [
            Question(row["text"], grades[row["_id"]], tuple(row.get("answers", ())))
            for row in queries
            if row["_id"] in grades
        ],
    )


def every_other(documents: Sequence[Document], article: str, unit: int = 1) -> list[Document]:
    """Half the articles, in alternating runs of `unit`. An id's match for `article` names its article."""
    names = [found[0] if (found := re.match(article, d.id)) else d.id for d in documents]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return [d for d, name in zip(documents, names, strict=True) if numbers[name] // unit % 2 == 0]


def mixed(first: LabelledSet, translation: LabelledSet, article: str) -> LabelledSet:
    """The first set's questions, with half its articles swapped for their translations."""
    # In runs of two, so that removing every other article later takes as much of each language.
    swapped = {d.id: d for d in every_other(translation.documents, article, unit=2)}
    return replace(first, documents=[swapped.get(d.id, d) for d in first.documents])


def write_notes(documents: Iterable[Document], root: Path) -> dict[str, str]:
    """Makes `root` hold just these, named as a person would name them. Returns their ids by path."""
    ids = {}
    for document in documents:
        file = root / _file_name(document.id) / f"{_file_name(document.title) or 'note'}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        parts = [f"# {document.title}", document.text] if document.title else [document.text]
        file.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        ids[file.relative_to(root).as_posix()] = document.id
    for file in list(root.glob("*/*.md")):
        if file.relative_to(root).as_posix() not in ids:
            file.unlink()
    return ids


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count`, from all over the sequence."""
    count = min(count, len(items))
    return [items[step * len(items) // count] for step in range(count)]


def _file_name(text: str) -> str:
    return re.sub(r"[^\w ,.()'&+-]", " ", text)[:70].strip(". ")


def _lines(folder: Path, *names: str) -> list[str]:
    for file in (folder / f"{name}{suffix}" for name in names for suffix in ("", ".gz")):
        if file.exists():
            with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
                return [line for line in map(str, lines) if line.strip()]
    raise SystemExit(f"{folder} has no {names[0]}")
