"""Embedding on this machine, with a BERT-family model on onnxruntime."""

import hashlib
import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from filelock import FileLock
from numpy.typing import NDArray
from tokenizers import Tokenizer

from assistant.locales import t
from assistant.search.vectors.encoder import Floats, unit
from assistant.search.vectors.model_files import Layout, read_layout, unsupported
from assistant.search.vectors.weights import map_weights, release
from assistant.text.sentences import sentences

# A model with a window this small was trained on sentences, and blurs a paragraph.
_SENTENCE_MODEL_WINDOW = 128
# A vector read from the first token keeps the topic and loses what is said in passing. A model this
# shallow is quick enough to embed each sentence as well.
_FEW_LAYERS = 6
_SHORTEST_PART = 16
_MULTILINGUAL_VOCABULARY = 100_000
_MOST_THREADS = 8
_MOST_QUERY_TOKENS = 64

# Raise it when `onnx_graph.py` changes, so that cached graphs are built again.
_GRAPH_VERSION = 3
# The system maps a row's neighbours along with it, so a large word table would soon be resident as a whole.
_ROWS_BETWEEN_RELEASES = 20_000

_log = logging.getLogger(__name__)


class LocalEncoder:
    def __init__(self, name: str, folder: Path, cache_dir: Path) -> None:
        layout = read_layout(name, folder)
        for file in ("model.safetensors", "tokenizer.json"):
            if not (folder / file).exists():
                raise unsupported(name, t("search.why_missing", file=file))
        try:
            self.bert = _Bert(layout, cache_dir)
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


class _Bert:
    """Runs one text at a time, on the caller's thread: no padding, and no text affects another's vector."""

    def __init__(self, layout: Layout, cache_dir: Path) -> None:
        self.layout = layout
        self._weights = map_weights(layout.folder / "model.safetensors")
        self._dense = [(map_weights(path / "model.safetensors"), tanh) for path, tanh in layout.dense]
        self._rows_read = 0
        with ThreadPoolExecutor(1) as pool:
            session = pool.submit(self._open_session, cache_dir)
            self._tokenizer = Tokenizer.from_file(layout.folder / "tokenizer.json").compile()
            self._session = session.result()
        release(self._weights)
        self.vocabulary_size = len(self._weights["embeddings.word_embeddings.weight"])
        marked = self._tokenizer.encode("", padding=None, truncation=None).ids
        self._open, self._close = marked[:1], marked[1:]

    def tokenize(self, text: str) -> list[int]:
        text = text.lower() if self.layout.lower_case else text
        return self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        ).ids

    def word_vectors(self, ids: Sequence[int]) -> Floats:
        self._rows_read += len(ids)
        if self._rows_read > _ROWS_BETWEEN_RELEASES:
            self._rows_read = 0
            release(self._weights)
        return self._weights["embeddings.word_embeddings.weight"][ids].astype(np.float32, copy=False)

    def states(self, ids: Sequence[int]) -> Floats:
        """One row for the opening mark, each token that fits the model's window, and the closing mark."""
        ids = [*self._open, *ids[: self.layout.max_tokens - 2], *self._close]
        positions = self._weights["embeddings.position_embeddings.weight"][self.layout.first_position :]
        embedded = self.word_vectors(ids) + positions[: len(ids)]
        if (segments := self._weights.get("embeddings.token_type_embeddings.weight")) is not None:
            embedded += segments[0]
        inputs = {"embedded": embedded[None]}
        if self.layout.family == "mpnet":
            table = self._weights["encoder.relative_attention_bias.weight"].astype(np.float32)
            inputs["bias"] = np.ascontiguousarray(table[_distance_buckets(len(ids))].transpose(2, 0, 1)[None])
        states: Floats = self._session.run(None, inputs)[0][0]
        return states

    def pool(self, states: Floats, prompt_tokens: int = 0) -> Floats:
        if self.layout.pooling == "cls":
            vector = states[0]
        else:
            kept = states[prompt_tokens + 1 :] if prompt_tokens and not self.layout.pool_prompt else states
            vector = kept.max(axis=0) if self.layout.pooling == "max" else kept.mean(axis=0)
        for layer, tanh in self._dense:
            vector = layer["linear.weight"] @ vector + layer.get("linear.bias", 0)
            vector = np.tanh(vector) if tanh else vector
        return unit(vector)

    def _open_session(self, cache_dir: Path) -> Any:
        source = (self.layout.folder / "model.safetensors").resolve()
        stat = source.stat()
        identity = f"{_GRAPH_VERSION} {source} {stat.st_size} {stat.st_mtime_ns}"
        path = cache_dir / "graphs" / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.onnx"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()  # On Windows, and in releases before 1.29.
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            except Exception as error:  # Missing or torn; onnxruntime's errors share no narrower base.
                if path.exists():
                    _log.warning("Building the model's graph again: %r", error)
                from assistant.search.vectors.onnx_graph import build_graph

                path.write_bytes(build_graph(self.layout, self._weights))
                return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _distance_buckets(length: int) -> NDArray[np.int64]:
    """MPNet's 32 buckets: 16 for each direction, exact up to 8 tokens and logarithmic up to 128."""
    offsets = np.arange(length)[None, :] - np.arange(length)[:, None]
    distance = np.abs(offsets)
    far = 8 + (np.log2(np.maximum(distance, 8) / 8) * 2).astype(np.int64)
    buckets: NDArray[np.int64] = np.where(distance < 8, distance, np.minimum(far, 15)) + 16 * (offsets > 0)
    return buckets
