"""Embeddings from an OpenAI-compatible address."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from assistant.errors import FootnoteError
from assistant.llm.sdk import keep_plain_headers, open_sdk
from assistant.locales import t
from assistant.outbound.door import Door
from assistant.text.lines import one_line, without_key

# DashScope takes no more in one request.
_BATCH = 10
_SECONDS = 30


class EmbeddingClient:
    def __init__(self, model: str, base_url: str, api_key: str | None, door: Door) -> None:
        self._url, self._door = base_url, door
        self._model, self._key = model, api_key or ""
        self._host = urlsplit(base_url).hostname
        self._sdk = open_sdk(base_url.removesuffix("/embeddings"), self._key, keep_plain_headers)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [
            vector for at in range(0, len(texts), _BATCH) for vector in self._request(texts[at : at + _BATCH])
        ]

    def _request(self, texts: Sequence[str]) -> list[list[float]]:
        import openai

        inputs = self._door.send(self._url, "embedding", [text.strip() or "-" for text in texts])
        try:
            reply: Any = self._sdk.with_options(max_retries=2, timeout=_SECONDS).embeddings.create(
                model=self._model, input=inputs, encoding_format="float"
            )
            vectors = [
                list(map(float, item.embedding)) for item in sorted(reply.data, key=lambda i: i.index or 0)
            ]
        except openai.APIError as error:
            raise self._failure(error.message) from None
        except (AttributeError, TypeError, ValueError):
            vectors = []
        if len(vectors) != len(texts) or not all(vectors):
            raise self._failure(t("llm.no_embeddings"))
        return vectors

    def _failure(self, reason: str) -> FootnoteError:
        reason = one_line(without_key(reason, self._key or ""), 300)
        return FootnoteError(t("llm.embedding_failed", host=self._host, reason=reason))
