"""Embedding on this machine."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from assistant.search.encoders.bert import Bert
from assistant.search.encoders.encoder import Floats, unit
from assistant.search.encoders.layout import read_layout, unsupported
from assistant.search.passages import sentences
from assistant.texts import t

# A model with a window this small was trained on sentences, and blurs a paragraph.
_SENTENCE_MODEL_WINDOW = 128
# A vector read from the first token keeps the topic and loses what is said in passing. A model this
# shallow is quick enough to embed each sentence as well.
_FEW_LAYERS = 6
_SHORTEST_PART = 16
_MULTILINGUAL_VOCABULARY = 100_000
_MOST_THREADS = 8
_MOST_QUERY_TOKENS = 64


class LocalEncoder:
    def __init__(self, name: str, folder: Path, cache_dir: Path) -> None:
        layout = read_layout(name, folder)
        for file in ("model.safetensors", "tokenizer.json"):
            if not (folder / file).exists():
                raise unsupported(name, t("search.why_missing", file=file))
        try:
            self.bert = Bert(layout, cache_dir)
        except Exception as error:  # The tokenizer and the runtime raise plain exceptions.
            raise unsupported(name, t("search.why_files", reason=repr(error)[:200])) from error
        self.multilingual = self.bert.vocabulary_size > _MULTILINGUAL_VOCABULARY
        self._query_prompt = self.bert.tokenize(layout.query_prompt.rstrip())
        self._passage_prompt = self.bert.tokenize(layout.passage_prompt.rstrip())

    def query(self, text: str) -> Floats:
        return self._embed(self._query_prompt, self.bert.tokenize(text))

    def passages(self, texts: Sequence[str]) -> list[Floats]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            return list(pool.map(self._passage, texts))

    def word_matches(self, query: str, texts: Sequence[str]) -> Floats | None:
        """From the word table alone, with no run of the model. A multilingual table aligns its languages."""
        asked = list(dict.fromkeys(self.bert.tokenize(query)))[:_MOST_QUERY_TOKENS]
        tokens = [self.bert.tokenize(text) or [0] for text in texts]
        if not asked or not tokens:
            return None
        distinct, places = np.unique(np.concatenate(tokens), return_inverse=True)
        cosines = unit(self.bert.word_vectors(distinct.tolist())) @ unit(self.bert.word_vectors(asked)).T
        starts = np.cumsum([0, *map(len, tokens[:-1])])
        best: Floats = np.maximum.reduceat(cosines[places], starts)
        return best

    def _embed(self, prompt: list[int], ids: list[int]) -> Floats:
        return self.bert.pool(self.bert.states(prompt + ids), len(prompt))

    def _passage(self, text: str) -> Floats:
        layout = self.bert.layout
        blurs = layout.max_tokens <= _SENTENCE_MODEL_WINDOW
        if not (blurs or (layout.pooling == "cls" and layout.layers <= _FEW_LAYERS)):
            return self._whole(text)[None]
        parts = np.array([self._embed(self._passage_prompt, ids) for ids in self._parts(text)])
        if len(parts) == 1:
            return parts
        return np.vstack([unit(parts.mean(axis=0)) if blurs else self._whole(text), parts])

    def _whole(self, text: str) -> Floats:
        return self._embed(self._passage_prompt, self.bert.tokenize(text))

    def _parts(self, text: str) -> list[list[int]]:
        """Sentences as tokens, the short ones joined to a neighbour and the long ones cut to the window."""
        room = self.bert.layout.max_tokens - 2 - len(self._passage_prompt)
        parts: list[list[int]] = [[]]
        for sentence in sentences(text):
            ids = self.bert.tokenize(sentence)
            if len(parts[-1]) < _SHORTEST_PART:
                parts[-1] += ids
            else:
                parts.append(ids)
        if len(parts) > 1 and len(parts[-1]) < _SHORTEST_PART / 2:
            tail = parts.pop()
            parts[-1] += tail
        return [ids[start : start + room] for ids in parts for start in range(0, len(ids) or 1, room)]
