"""Embedding at an OpenAI-compatible address."""

from collections.abc import Sequence

import numpy as np

from assistant.errors import FootnoteError
from assistant.llm.embeddings import EmbeddingClient
from assistant.outbound.door import Door
from assistant.search.encoders.encoder import Floats, unit
from assistant.search.encoders.layout import ModelUnavailable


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
            raise ModelUnavailable(str(error)) from error

    def word_matches(self, query: str, texts: Sequence[str]) -> None:
        return None
