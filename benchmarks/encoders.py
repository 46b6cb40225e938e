"""Check the encoder against sentence-transformers: python -m benchmarks.encoders PYTHON NOTES MODEL..."""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np

from assistant.config.settings import load_settings
from assistant.search.vectors.local_encoder import LocalEncoder
from assistant.search.vectors.model_files import model_folder
from assistant.vault.markdown.inline import readable
from benchmarks.sets import spread

_TEXTS = 12
_LONGEST = 1200
# Runs in the other environment, so that this one needs no torch.
_REFERENCE = """
import json, sys
from sentence_transformers import SentenceTransformer
for line in sys.stdin:
    name, texts = json.loads(line)
    vectors = SentenceTransformer(name, device="cpu").encode(texts, batch_size=1, normalize_embeddings=True)
    print(json.dumps(vectors.tolist()))
"""


def sample_texts(notes: Path) -> list[str]:
    """Passages, and their first words as stand-ins for queries."""
    files = spread(sorted(notes.rglob("*.md")), _TEXTS)
    passages = [readable(file.read_text(encoding="utf-8", errors="replace"))[:_LONGEST] for file in files]
    return passages + [passage[:60].strip() for passage in passages]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has sentence-transformers")
    parser.add_argument("notes", type=Path, help="a folder to take texts from")
    parser.add_argument("models", nargs="+", help="hub names or folders")
    args = parser.parse_args()

    texts, cache = sample_texts(args.notes), load_settings().cache_dir
    jobs, ours = [], []
    for name in args.models:
        folder = model_folder(name, cache, None, None)
        encoder = LocalEncoder(name, folder, cache)
        ours.append(np.array([encoder.query(text) for text in texts]))
        jobs.append(json.dumps([name, [encoder.bert.layout.query_prompt + text for text in texts]]))
    done = subprocess.run(
        [args.python, "-c", _REFERENCE], input="\n".join(jobs), stdout=subprocess.PIPE, text=True, check=True
    )
    for name, vectors, line in zip(args.models, ours, done.stdout.splitlines(), strict=True):
        reference = np.array(json.loads(line))
        cosines = (vectors * reference).sum(axis=1)
        # Some models give every text nearly the same vector, which would hide a fault.
        unrelated = (reference @ reference.T)[np.triu_indices(len(texts), 1)].mean()
        print(
            f"{name}: cosine {cosines.mean():.4f}, lowest {cosines.min():.4f}, between texts {unrelated:.2f}"
        )


if __name__ == "__main__":
    main()
