"""A cross-encoder reads the query beside each of the best passages. It is too slow for all but a few."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.config.settings import Settings
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.search.ranking.candidates import Candidate
from assistant.search.ranking.query import Query
from assistant.search.vectors.errors import ModelUnsupported

if TYPE_CHECKING:
    from assistant.search.vectors.bert import Bert
    from assistant.search.vectors.model_files import OnDownload

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
# With a smaller share of English notes, the default model is not worth its download.
_SOME = 0.05
_RETRY_SECONDS = 600

_log = logging.getLogger(__name__)


class Reranker:
    def __init__(self, settings: Settings) -> None:
        # Why the model could not be fetched or run.
        self.failure: FootnoteError | None = None
        self._settings = settings
        self._bert: Bert | None = None
        self._loading = threading.Lock()
        self._retry_at = 0.0
        name, embedding = settings.embedding.rerank_model, settings.embedding.model
        self.automatic = name.lower() == "auto"
        is_off = (embedding if self.automatic else name).lower() == "none"
        self._name = None if is_off else MODEL if self.automatic else name

    def fetch(self, languages: dict[str, int], on_download: "OnDownload") -> None:
        """The default only for English notes, and only if the user lets the embedding model be downloaded."""
        embedding = self._settings.embedding
        uses_hub = not (embedding.base_url or Path(embedding.model).expanduser().is_dir())
        is_english = languages.get("English", 0) > _SOME * sum(languages.values())
        if (not self.automatic or (uses_hub and is_english)) and time.monotonic() >= self._retry_at:
            self._load(on_download)
            self._retry_at = time.monotonic() + _RETRY_SECONDS

    def why_not(self, query: Query) -> str | None:
        """None if it can look at this query. It never waits for a download."""
        if self._name is None:
            return t("search.rerank_off")
        if self.automatic and query.language != "English":
            return t("search.rerank_english")
        if (bert := self._load(None)) is None:
            return str(self.failure or t("search.rerank_missing", model=self._name))
        return None if bert.multilingual or query.language == "English" else t("search.rerank_english")

    def logits(self, query: Query, candidates: Sequence[Candidate]) -> dict[Candidate, float]:
        """For the passages in a language that it reads. Above 0, it takes the passage to answer."""
        from assistant.search.vectors.bert import on_every_core
        from assistant.search.vectors.encoder import passage_text

        if (bert := self._bert) is None:
            return {}
        read = [c for c in candidates if bert.multilingual or c.row["language"] == "English"]
        texts = [passage_text(c.row["title"], c.row["heading"], c.row["text"]) for c in read]
        asked, *passages = bert.tokenize([query.subject, *texts])
        return dict(zip(read, on_every_core(lambda ids: bert.score(asked, ids), passages), strict=True))

    def close(self) -> None:
        self._bert = None

    def _load(self, on_download: "OnDownload | None") -> "Bert | None":
        if self._bert or not self._name:
            return self._bert

        from assistant.search.vectors.bert import Bert
        from assistant.search.vectors.model_files import model_folder

        cache = self._settings.cache_dir
        try:
            folder = model_folder(self._name, cache, on_download, self._settings.embedding.hub_url)
            with self._loading:
                bert = self._bert or Bert(self._name, folder, cache)
                if not bert.layout.scores_pairs:
                    raise ModelUnsupported("it is no cross-encoder")
                self._bert, self.failure = bert, None
        except FootnoteError as error:
            if on_download:
                _log.warning("Searches get no second look: %s", error)
            if isinstance(error, ModelUnsupported):
                self.failure = ModelUnsupported(t("search.rerank_unsupported", model=self._name))
            elif on_download:
                self.failure = FootnoteError(t("search.rerank_download_failed", model=self._name))
        return self._bert
