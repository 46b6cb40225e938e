"""Running a BERT-family model on onnxruntime, for embedding and for the second look alike."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnxruntime
from filelock import FileLock
from numpy.typing import NDArray

from assistant.locales import t
from assistant.search.vectors.encoder import Floats, unit
from assistant.search.vectors.model_files import read_layout, unsupported
from assistant.search.vectors.tokenizer import Tokenizer
from assistant.search.vectors.weights import map_weights, release, widened

_MULTILINGUAL_VOCABULARY = 100_000
_MOST_THREADS = 8
# Raise it when `onnx_graph.py` or `tokenizer.py` changes what it stores, so that both are built again.
_CACHE_VERSION = 5
# The system maps a row's neighbours along with it, so a large word table would soon be resident as a whole.
_ROWS_BETWEEN_RELEASES = 20_000

T = TypeVar("T")
R = TypeVar("R")
_log = logging.getLogger(__name__)


def on_every_core(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))


class Bert:
    """Runs one text at a time, on the caller's thread: no padding, and no text affects another's vector."""

    def __init__(self, name: str, folder: Path, cache_dir: Path) -> None:
        self.layout = read_layout(name, folder)
        weights, pieces = files = folder / "model.safetensors", folder / "tokenizer.json"
        for file in files:
            if not file.exists():
                raise unsupported(name, t("search.why_missing", file=file.name))
        try:
            self._weights = map_weights(weights)
            self._dense = [(map_weights(path / weights.name), tanh) for path, tanh in self.layout.dense]
            with ThreadPoolExecutor(1) as pool:
                session = pool.submit(self._open_session, _made_from(weights, cache_dir, ".onnx"))
                self._tokenizer = Tokenizer(pieces, _made_from(pieces, cache_dir, ".db"))
                self._session = session.result()
        except Exception as error:  # The tokenizer and the runtime raise plain exceptions.
            raise unsupported(name, t("search.why_files", reason=repr(error)[:200])) from error
        release(self._weights)
        self._rows_read = 0
        self.multilingual = len(self._weights["embeddings.word_embeddings.weight"]) > _MULTILINGUAL_VOCABULARY

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return self._tokenizer.encode([text.lower() for text in texts] if self.layout.lower_case else texts)

    def word_vectors(self, ids: Sequence[int]) -> Floats:
        self._rows_read += len(ids)
        if self._rows_read > _ROWS_BETWEEN_RELEASES:
            self._rows_read = 0
            release(self._weights)
        return widened(self._weights["embeddings.word_embeddings.weight"][ids])

    def embed(self, ids: Sequence[int], prompt: Sequence[int] = ()) -> Floats:
        states = self.states([*prompt, *ids])
        if self.layout.pooling == "cls":
            vector = states[0]
        else:
            kept = states[len(prompt) + 1 :] if prompt and not self.layout.pool_prompt else states
            vector = kept.max(axis=0) if self.layout.pooling == "max" else kept.mean(axis=0)
        for layer, tanh in self._dense:
            vector = self._linear(layer, "linear", vector)
            vector = np.tanh(vector) if tanh else vector
        return unit(vector)

    def score(self, query: Sequence[int], passage: Sequence[int]) -> float:
        """A cross-encoder's logit that the passage answers the query."""
        first = [*query[: self.layout.max_tokens // 4], *self._tokenizer.closing]
        state = self.states([*first, *passage], second_from=1 + len(first))[0]
        pooled = np.tanh(self._linear(self._weights, "pooler.dense", state))
        return float(self._linear(self._weights, "classifier", pooled)[0])

    def states(self, ids: Sequence[int], second_from: int | None = None) -> Floats:
        """A row for the opening mark, and for each token after it if the pooling reads them."""
        ids = [*self._tokenizer.opening, *ids[: self.layout.max_tokens - 2], *self._tokenizer.closing]
        positions = self._weights["embeddings.position_embeddings.weight"][self.layout.first_position :]
        embedded = self.word_vectors(ids) + widened(positions[: len(ids)])
        if (segments := self._weights.get("embeddings.token_type_embeddings.weight")) is not None:
            embedded[:second_from] += widened(segments[0])
            if second_from:
                embedded[second_from:] += widened(segments[1])
        inputs = {"embedded": embedded[None]}
        if self.layout.family == "mpnet":
            table = widened(self._weights["encoder.relative_attention_bias.weight"])
            inputs["bias"] = np.ascontiguousarray(table[_distance_buckets(len(ids))].transpose(2, 0, 1)[None])
        states: Floats = self._session.run(None, inputs)[0][0]
        return states

    @staticmethod
    def _linear(weights: dict[str, NDArray[Any]], name: str, vector: Floats) -> Floats:
        bias = weights.get(f"{name}.bias")
        return widened(weights[f"{name}.weight"]) @ vector + (0 if bias is None else widened(bias))

    def _open_session(self, path: Path) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()  # On Windows, and in releases before 1.29.
        with FileLock(path.with_suffix(".lock")):
            try:
                return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            except Exception as error:  # Missing or torn; onnxruntime's errors share no narrower base.
                if path.exists():
                    _log.warning("Building the model's graph again: %r", error)
                from assistant.search.vectors.onnx_graph import save_graph

                save_graph(self.layout, self._weights, path)
                return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _made_from(source: Path, cache_dir: Path, suffix: str) -> Path:
    """Where to keep what is built from this file."""
    status = source.stat()
    identity = f"{_CACHE_VERSION} {source.resolve()} {status.st_size} {status.st_mtime_ns}"
    (cache_dir / "graphs").mkdir(parents=True, exist_ok=True)
    return cache_dir / "graphs" / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}{suffix}"


def _distance_buckets(length: int) -> NDArray[np.int64]:
    """MPNet's 32 buckets: 16 for each direction, exact up to 8 tokens and logarithmic up to 128."""
    offsets = np.arange(length)[None, :] - np.arange(length)[:, None]
    distance = np.abs(offsets)
    far = 8 + (np.log2(np.maximum(distance, 8) / 8) * 2).astype(np.int64)
    buckets: NDArray[np.int64] = np.where(distance < 8, distance, np.minimum(far, 15)) + 16 * (offsets > 0)
    return buckets
