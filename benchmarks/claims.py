"""Score the check of sentences on labelled claims: python -m benchmarks.claims FILE... [--model]

Each file has a JSON object on each line, with `passage`, `claim` and `supported`, and may be gzipped.
"""

import argparse
import gzip
import json
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from assistant.claims.citations import Source
from assistant.claims.statements import statements_in
from assistant.claims.verdicts import Checked, check_answer
from assistant.claims.wording import is_unspaced_text

Reader = Callable[[Checked], Checked]


def passes(passage: str, claim: str, read: Reader) -> bool:
    """As an answer in which each sentence cites the passage."""
    ends = [statement.end for statement in statements_in(claim)]
    answer = " [1]".join(claim[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True))
    source = Source("", passage, id=1, path="note.md", start_line=1, end_line=passage.count("\n") + 1)
    return {claim.verdict for claim in read(check_answer(answer, {1: source})).claims} == {"backed"}


def score(rows: Sequence[dict[str, Any]], read: Reader) -> str:
    started = time.perf_counter()
    passed = [passes(row["passage"], row["claim"], read) for row in rows]
    milliseconds = (time.perf_counter() - started) * 1000 / len(rows)
    true = [row for row in rows if row["supported"]]
    kept = fmean(result for row, result in zip(rows, passed, strict=True) if row["supported"])
    report = f"passes {kept:.3f} of the true"
    if false := [not result for row, result in zip(rows, passed, strict=True) if not row["supported"]]:
        report = f"balanced accuracy {(kept + fmean(false)) / 2:.3f}; {report}"
        report += f", catches {fmean(false):.3f} of the false"
    # In the same script, and far along the list, so that it is seldom about the same thing.
    scripts = [[row for row in true if is_unspaced_text(row["claim"]) == kind] for kind in (False, True)]
    true = [row for rows in scripts for row in rows]
    others = [row for rows in scripts for row in (*rows[len(rows) // 2 :], *rows[: len(rows) // 2])]
    caught = fmean(
        not passes(other["passage"], row["claim"], read) for row, other in zip(true, others, strict=True)
    )
    return f"{report}, and {caught:.3f} beside the wrong passage; {milliseconds:.1f} ms a claim"


def _second_reader() -> Reader:
    from assistant.config.settings import load_settings
    from assistant.llm.client import ChatClient, Clearance
    from assistant.outbound.door import Door
    from assistant.react.second_reader import chosen, read_again
    from assistant.workspace.models import configured_model

    settings = load_settings()
    if not (model := configured_model(settings)):
        raise SystemExit("No chat model is configured. Set LLM_PROVIDER, LLM_MODEL and LLM_API_KEY.")
    ask = partial(
        read_again, ChatClient(model, Door(settings)), clearance=Clearance("claims"), stop=threading.Event()
    )

    def read(checked: Checked) -> Checked:
        if not (places := chosen(checked, [1], model.context_tokens)):
            return checked
        reading = ask(checked, places)
        if reading.problem:
            print(reading.problem)
        return reading.checked

    return read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--model", action="store_true", help="add the configured chat model as second reader")
    parser.add_argument("--limit", type=int, help="score only the first so many claims of each file")
    args = parser.parse_args()
    read: Reader = _second_reader() if args.model else lambda checked: checked
    for file in args.files:
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        print(f"{file.name}: {score([json.loads(line) for line in data.splitlines()][: args.limit], read)}")


if __name__ == "__main__":
    main()
