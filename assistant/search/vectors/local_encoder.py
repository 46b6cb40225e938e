"""Embedding on this machine."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from assistant.locales import t
from assistant.search.vectors.bert import Bert, on_every_core
from assistant.search.vectors.encoder import Floats, unit
from assistant.search.vectors.model_files import unsupported
from assistant.text.sentences import sentences

# A model with a window this small was trained on sentences, and blurs a paragraph.
_SENTENCE_MODEL_WINDOW = 128
# A vector read from the first token keeps the topic and loses what is said in passing. A model this
# shallow is quick enough to embed each sentence as well.
_FEW_LAYERS = 6
_SHORTEST_PART = 16
_MOST_QUERY_TOKENS = 64


class LocalEncoder:
    def __init__(self, name: str, folder: Path, cache_dir: Path) -> None:
        self.bert = Bert(name, folder, cache_dir)
        self.multilingual, layout = self.bert.multilingual, self.bert.layout
        if layout.scores_pairs:
            raise unsupported(name, t("search.why_cross_encoder"))
        self._blurs = layout.max_tokens <= _SENTENCE_MODEL_WINDOW
        self.embeds_sentences = self._blurs or (layout.pooling == "cls" and layout.layers <= _FEW_LAYERS)
        prompts = [layout.query_prompt.rstrip(), layout.passage_prompt.rstrip()]
        self._query_prompt, self._passage_prompt = self.bert.tokenize(prompts)
        self._last_query: tuple[str, list[int]] = "", []

    def query(self, text: str) -> Floats:
        return self.bert.embed(self._query_tokens(text), self._query_prompt)

    def passages(self, texts: Sequence[str], with_sentences: bool = True) -> list[Floats]:
        if self._blurs:  # The whole is the mean of the sentences, which thus come at no cost.
            parts = self._embedded(self._parts(texts))
            return [own if len(own) == 1 else np.vstack([unit(own.mean(axis=0)), own]) for own in parts]
        wholes = self._embedded([[ids] for ids in self.bert.tokenize(texts)])
        if not with_sentences:
            return wholes
        return [
            np.array([*whole, *parts]) for whole, parts in zip(wholes, self.sentences(texts), strict=True)
        ]

    def sentences(self, texts: Sequence[str]) -> list[Floats]:
        """Each text's. It has no rows if the text is one sentence, or the model has no need of them."""
        split = self._parts(texts) if self.embeds_sentences else [[] for _ in texts]
        return self._embedded([parts if len(parts) > 1 else [] for parts in split])

    def word_matches(self, query: str, texts: Sequence[Sequence[int]]) -> Floats | None:
        """For each text, as tokens, and each token of the query: the cosine of the text's closest token.

        They come from the word table, with no run of the model. A multilingual table aligns its languages.
        """
        asked = list(dict.fromkeys(self._query_tokens(query)))[:_MOST_QUERY_TOKENS]
        tokens = [ids or [0] for ids in texts]
        if not asked or not tokens:
            return None
        rows = {token: row for row, token in enumerate(set(chain.from_iterable(tokens)))}
        cosines = unit(self.bert.word_vectors(list(rows))) @ unit(self.bert.word_vectors(asked)).T
        return np.array([cosines[list(map(rows.__getitem__, ids))].max(axis=0) for ids in tokens])

    def _query_tokens(self, text: str) -> list[int]:
        """A search needs them twice."""
        if (last := self._last_query)[0] != text:
            last = self._last_query = text, self.bert.tokenize([text])[0]
        return last[1]

    def _embedded(self, groups: list[list[list[int]]]) -> list[Floats]:
        """A matrix for each group, with a row for each of its runs of tokens."""
        runs = chain.from_iterable(groups)
        vectors = iter(on_every_core(lambda ids: self.bert.embed(ids, self._passage_prompt), runs))
        return [np.array(list(islice(vectors, len(group))), np.float32) for group in groups]

    def _parts(self, texts: Sequence[str]) -> list[list[list[int]]]:
        split = [list(sentences(text)) for text in texts]
        tokens = iter(self.bert.tokenize(list(chain.from_iterable(split))))
        return [self._joined(list(islice(tokens, len(own)))) for own in split]

    def _joined(self, tokens: list[list[int]]) -> list[list[int]]:
        """Sentences, the short ones joined to a neighbour and the long ones cut to the window."""
        room = self.bert.layout.max_tokens - 2 - len(self._passage_prompt)
        parts: list[list[int]] = [[]]
        for ids in tokens:
            if len(parts[-1]) < _SHORTEST_PART:
                parts[-1] += ids
            else:
                parts.append(ids)
        if len(parts) > 1 and len(parts[-1]) < _SHORTEST_PART / 2:
            tail = parts.pop()
            parts[-1] += tail
        return [ids[start : start + room] for ids in parts for start in range(0, len(ids) or 1, room)]
