"""What search needs from an embedding model, and the model of an OpenAI-compatible service."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from assistant.config.settings import Settings
from assistant.errors import FootnoteError
from assistant.search.vectors.errors import ServiceFailed
from assistant.vault.markdown.inline import readable

Floats = NDArray[np.float32]


class Encoder(Protocol):
    multilingual: bool

    def query(self, text: str) -> Floats:
        """A unit vector."""

    def passages(self, texts: Sequence[str], with_sentences: bool = True) -> list[Floats]:
        """For each text, unit vectors: first the whole of it, then any for its sentences."""


@dataclass(frozen=True)
class ActiveEncoder:
    """The model that search is using, for embedding other texts with it."""

    key: str
    encoder: Encoder
    remote: bool
    # A query vector's cosine to unrelated text.
    floor: Callable[[Floats], float]


class RemoteEncoder:
    # Nearly every hosted model is.
    multilingual = True

    def __init__(self, name: str, settings: Settings) -> None:
        from assistant.llm.embeddings import EmbeddingClient
        from assistant.outbound.door import Door

        service = settings.embedding
        self._client = EmbeddingClient(name, str(service.base_url), service.api_key, Door(settings))

    def query(self, text: str) -> Floats:
        vector: Floats = self.passages([text])[0][0]
        return vector

    def passages(self, texts: Sequence[str], with_sentences: bool = True) -> list[Floats]:
        try:
            return [unit(np.array([vector], np.float32)) for vector in self._client.embed(texts)]
        except FootnoteError as error:
            raise ServiceFailed(str(error)) from error


def passage_text(title: str, heading: str, text: str) -> str:
    """What is embedded: a first line that says where the chunk stands, then the chunk."""
    body = readable(text)
    for known in (title, heading.rpartition(" > ")[2]):
        body = body.removeprefix(f"{known}\n")
    return f"{title} > {heading}\n{body}" if heading else f"{title}\n{body}"


def unit(vectors: NDArray[np.floating]) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled.astype(np.float32, copy=False)
