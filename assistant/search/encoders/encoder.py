"""What search needs from an embedding model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
# Bytes so far, and in all.
OnDownload = Callable[[int, int], None]


class Encoder(Protocol):
    multilingual: bool

    def query(self, text: str) -> Floats:
        """A unit vector."""

    def passages(self, texts: Sequence[str]) -> list[Floats]:
        """For each text, unit vectors: first the whole of it, then any for its parts."""

    def word_matches(self, query: str, texts: Sequence[str]) -> Floats | None:
        """For each text and query token, the cosine of the text's closest token. None if unknown."""


@dataclass(frozen=True)
class ActiveEncoder:
    """The model that search is using, for embedding other texts with it."""

    key: str
    encoder: Encoder
    remote: bool
    # A query vector's cosine to unrelated text.
    floor: Callable[[Floats], float]


def unit(vectors: NDArray[np.floating]) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled.astype(np.float32, copy=False)
