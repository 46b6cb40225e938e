"""Score search on a labelled set in the BEIR layout: python -m benchmarks.quality SET WORK"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from math import log2
from pathlib import Path
from statistics import fmean

from assistant import FootnoteError, Workspace
from assistant.config.settings import ModelSettings, load_settings
from benchmarks.sets import LabelledSet, Question, every_other, mixed, read_set, spread, write_notes

_CUTOFF = 10
# Enough passages to come from ten different notes.
_PASSAGES = 40


def ndcg(ranking: Sequence[str], grades: dict[str, int]) -> float:
    found = [grades.get(name, 0) for name in dict.fromkeys(ranking)]
    ideal = sorted(grades.values(), reverse=True)
    actual, best = (
        sum(grade / log2(place + 1) for place, grade in enumerate(order[:_CUTOFF], 1))
        for order in (found, ideal)
    )
    return actual / best


def score(labelled: LabelledSet, work: Path, article: str, most: int) -> dict[str, float]:
    questions = spread(labelled.questions, most)
    notes = work / "notes"
    ids = write_notes(labelled.documents, notes)
    settings = load_settings(notes, {"FOOTNOTE_DATA_DIR": str(work / "data")})
    with Workspace(replace(settings, llm=ModelSettings())) as workspace:
        _update(workspace)
        figures = {}
        for label, rerank in (("nDCG@10", False), ("with the second look", True)):
            results = [workspace.index.search(q.text, _PASSAGES, rerank=rerank) for q in questions]
            rankings = ([ids[hit.path] for hit in result.hits] for result in results)
            if not all(result.no_second_look for result in results):
                figures[label] = fmean(map(ndcg, rankings, (q.grades for q in questions)))
        if labelled_answers := [question for question in questions if question.answers]:
            figures["answer held"] = fmean(_holds_answer(workspace, q) for q in labelled_answers)

        kept = set(write_notes(every_other(labelled.documents, article), notes).values())
        _update(workspace)
        present = [workspace.index.search(q.text).relevant for q in questions if kept.issuperset(q.grades)]
        absent = [not workspace.index.search(q.text).relevant for q in questions if kept.isdisjoint(q.grades)]
    if present and absent:
        figures["relevant, balanced"] = (fmean(present) + fmean(absent)) / 2
        figures |= {"when present": fmean(present), "when absent": fmean(absent)}
    return figures


def _update(workspace: Workspace) -> None:
    workspace.index.update()
    if (status := workspace.index.status()).to_embed:
        raise FootnoteError(" ".join(status.notices))


def _holds_answer(workspace: Workspace, question: Question) -> bool:
    run = workspace.start(question.text)
    run.wait()
    # The answer is Markdown, with its signs escaped.
    text = run.turn.answer.replace("\\", "").casefold()
    return any(answer.casefold() in text for answer in question.answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "set", type=Path, help="holds corpus.jsonl, queries.jsonl and qrels.tsv, or each as .gz"
    )
    parser.add_argument("work", type=Path, help="for notes and indexes; keep it to skip embedding next time")
    parser.add_argument(
        "--mix", type=Path, metavar="SET", help="a translation that supplies half the articles"
    )
    parser.add_argument(
        "--article", default=".*", metavar="REGEX", help="the start of an id that names its article"
    )
    parser.add_argument("--queries", type=int, default=300, help="at most this many, evenly spread (300)")
    args = parser.parse_args()

    labelled, name = read_set(args.set), args.set.resolve().name
    if args.mix:
        labelled, name = (
            mixed(labelled, read_set(args.mix), args.article),
            f"{name}+{args.mix.resolve().name}",
        )
    try:
        figures = score(labelled, args.work / name, args.article, args.queries)
    except FootnoteError as error:
        raise SystemExit(str(error)) from None
    print(f"{name}: " + "; ".join(f"{label} {value:.3f}" for label, value in figures.items()))


if __name__ == "__main__":
    main()
