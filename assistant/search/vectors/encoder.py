"""What search needs from an embedding model, how one fails, and the model of an OpenAI-compatible service."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from assistant.errors import FootnoteError
from assistant.llm.embeddings import EmbeddingClient
from assistant.outbound.door import Door
from assistant.vault.markdown.inline import readable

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


class ModelUnavailable(FootnoteError):
    """The embedding model can't be had or run. Search goes on by keywords, and says why."""


class ModelUnsupported(ModelUnavailable):
    """Trying again won't help: the setting has to change."""


class ModelRefused(ModelUnsupported):
    """The hub answered, and does not serve it."""


class _ServiceFailed(ModelUnavailable):
    pass


class RemoteEncoder:
    # Nearly every hosted model is.
    multilingual = True

    def __init__(self, name: str, base_url: str, api_key: str | None, door: Door) -> None:
        self._client = EmbeddingClient(name, base_url, api_key, door)

    def query(self, text: str) -> Floats:
        vector: Floats = self.passages([text])[0][0]
        return vector

    def passages(self, texts: Sequence[str]) -> list[Floats]:
        try:
            return [unit(np.array([vector], np.float32)) for vector in self._client.embed(texts)]
        except FootnoteError as error:
            raise _ServiceFailed(str(error)) from error

    def word_matches(self, query: str, texts: Sequence[str]) -> None:
        return None


def passage_text(title: str, heading: str, text: str) -> str:
    """What is embedded: a first line that says where the chunk stands, then the chunk."""
    body = readable(text)
    for known in (title, heading.rpartition(" > ")[2]):
        body = body.removeprefix(f"{known}\n")
    return f"{title} > {heading}\n{body}" if heading else f"{title}\n{body}"


def unit(vectors: NDArray[np.floating]) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled.astype(np.float32, copy=False)


def for_the_log(error: FootnoteError) -> str:
    """A service's refusal may quote the query or the passage that it was sent."""
    return "the embedding service failed" if isinstance(error, _ServiceFailed) else str(error)
