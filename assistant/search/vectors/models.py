"""A folder's embedding model: choosing it, fetching it, filling its vectors, and why any are missing.

The parts that need numpy are imported when a model is first used, so that a search by keywords does without.
"""

import logging
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from assistant.config.settings import Settings
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search import catalog
from assistant.search.indexing.progress import Reporter
from assistant.search.indexing.store import IndexFile, get_meta, set_meta
from assistant.search.indexing.survey import partly_read
from assistant.search.vectors.errors import ModelRefused, for_the_log
from assistant.storage.private_list import PrivateList

if TYPE_CHECKING:
    from assistant.search.vectors.embedder import Embedder

ENGLISH = "ibm-granite/granite-embedding-30m-english"
MULTILINGUAL = "ibm-granite/granite-embedding-107m-multilingual"
# Older and a little weaker, for a mirror that carries only the best-known models.
STAND_INS = {
    ENGLISH: "intfloat/e5-small-v2",
    MULTILINGUAL: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# A share of notes in other languages that is more than a stray quotation or a wrong guess.
_MANY = 0.05
# How long a command embeds before it answers, and how many chunks a search has the time for.
_ONE_SHOT_SECONDS, _FEW_CHUNKS = 3.0, 200

_log = logging.getLogger(__name__)


class Embedders(NamedTuple):
    """The model that answers searches, and the one to fill. They differ during a switch."""

    serving: "Embedder | None" = None
    filling: "Embedder | None" = None


class Models:
    def __init__(
        self,
        settings: Settings,
        file: IndexFile,
        private_list: PrivateList,
        reporter: Reporter,
        closing: threading.Event,
    ) -> None:
        # Why search by meaning is off or behind.
        self.failure: FootnoteError | None = None
        self.automatic = settings.embedding.model.lower() == "auto"
        self._settings, self._file, self._private_list = settings, file, private_list
        self._reporter, self._closing = reporter, closing
        self._on_download = partial(reporter.report, "downloading")
        self._substitution = ""
        self._embedders: dict[str, Embedder] = {}
        if settings.embedding.base_url and self.automatic:
            raise SettingsError(t("search.remote_needs_model"))

    def embed_all(self) -> int:
        """Downloads the model if need be. Returns how many chunks were embedded."""
        return self._embed(one_shot=False)

    def embed_briefly(self, only_if_few: bool) -> None:
        """For a few seconds at most, with no download. Chroma is left behind, since a scan does as well."""
        if (filling := self.embedders().filling) is None:
            return
        stages = (filling.coverage("embedding"), filling.coverage("refining"))
        left = [total - done for done, total in stages]
        if only_if_few and next(filter(None, left), 0) > _FEW_CHUNKS:
            self._load(filling)
        elif any(left) or self.failure:
            self._embed(one_shot=True)

    def serving(self) -> "Embedder | None":
        """Loaded, if it has any vectors to search."""
        serving = self.embedders().serving
        if serving and not serving.encoder and serving.coverage()[0]:
            self._load(serving)
        return serving

    def embedders(self) -> Embedders:
        name = self._settings.embedding.model
        if name.lower() == "none":
            return Embedders()
        names: tuple[str, str] | None = (name, name)
        if self.automatic:
            with self._file.database().read() as db:
                names = _stored_choice(db)
                # Until the folder has been read, there is nothing to choose by.
                can_choose = self._file.memo(db, catalog.totals)[0] and not partly_read(db)
            if names is None and can_choose:
                with self._file.database().write() as db:
                    names = _choose(db, self._settings.lang)
        return Embedders(*map(self._embedder, names or ()))

    def want_multilingual(self) -> None:
        """The present model goes on serving until the new one has embedded everything."""
        if not self.automatic:
            raise SettingsError(t("search.model_is_set"))
        with self._file.database().write() as db:
            set_meta(db, "wanted model", MULTILINGUAL)
            if _stored_choice(db) is None:
                set_meta(db, "serving model", MULTILINGUAL)

    def could_switch(self, foreign_question: bool) -> bool:
        filling = self.embedders().filling
        if not (self.automatic and filling and filling.name in (ENGLISH, STAND_INS.get(ENGLISH))):
            return False
        with self._file.database().read() as db:
            return foreign_question or _many_foreign(self._file.memo(db, catalog.languages))

    def notices(self, foreign_question: bool, following: bool) -> Iterator[str]:
        """Why search by meaning is less than it could be."""
        if (serving := self.embedders().serving) is None:
            if not self.automatic:
                yield t("search.keyword_only", why=t("search.model_off"))
            return
        if self._substitution:
            yield self._substitution
        done, total = serving.coverage()
        if failure := self.failure:
            yield str(failure) if serving.encoder and done else t("search.keyword_only", why=failure)
        elif done < total:
            yield t(
                "search.filling" if following else "search.left_to_embed", count=total - done, total=total
            )
        if self.could_switch(foreign_question):
            yield t("search.offer_multilingual")

    def close(self) -> None:
        """Lets go of the models: each holds hundreds of megabytes."""
        embedders, self._embedders = self._embedders, {}
        for embedder in embedders.values():
            embedder.vectors.close()

    def _embed(self, one_shot: bool) -> int:
        serving, filling = self.embedders()
        if serving is None or filling is None:
            return 0
        counts = Counter[str]()
        try:
            filling.load(None if one_shot else self._on_download)
            deadline = time.monotonic() + (_ONE_SHOT_SECONDS if one_shot else float("inf"))
            before = {stage: filling.coverage(stage) for stage in ("embedding", "refining")}
            with closing(filling.fill(mirror=not one_shot)) as steps:
                for stage, size in steps:
                    self.failure = None
                    if size:
                        counts[stage] += size
                        done, total = before[stage]
                        self._reporter.report(stage, min(done + counts[stage], total), total)
                    # A caller in a hurry leaves the work to whoever is already at it.
                    if (one_shot and size is None) or self._closing.is_set() or time.monotonic() > deadline:
                        return counts["embedding"]
            if filling is not serving:
                with self._file.database().write() as db:
                    set_meta(db, "serving model", filling.name)
            self.failure = None
        except FootnoteError as error:
            self._fail(error)
            if isinstance(error, ModelRefused) and self._substitute(filling.name):
                return self._embed(one_shot)
        finally:
            self._reporter.finish("downloading", "embedding", "refining")
        return counts["embedding"]

    def _load(self, embedder: "Embedder") -> None:
        try:
            embedder.load()
        except FootnoteError as error:
            self._fail(self.failure or error)

    def _fail(self, error: FootnoteError) -> None:
        if str(error) != str(self.failure):  # A followed folder tries again every minute.
            _log.warning("Search by meaning is off or behind: %s", for_the_log(error))
        self.failure = error

    def _substitute(self, model: str) -> bool:
        """Only once the stand-in is in hand: a network that refuses everything changes nothing."""
        if not (self.automatic and (stand_in := STAND_INS.get(model))):
            return False
        try:
            self._embedder(stand_in).load(self._on_download)
        except FootnoteError as error:
            _log.warning("The stand-in for %s can't be had either: %s", model, error)
            return False
        with self._file.database().write() as db:
            db.execute("UPDATE meta SET value = ? WHERE key LIKE '% model' AND value = ?", (stand_in, model))
        self._substitution = t("search.stand_in", model=model, stand_in=stand_in)
        return True

    def _embedder(self, name: str) -> "Embedder":
        from assistant.search.vectors.embedder import Embedder

        return self._embedders.get(name) or self._embedders.setdefault(
            name, Embedder(name, self._file, self._settings, self._private_list)
        )


def _many_foreign(languages: dict[str, int]) -> bool:
    total = sum(languages.values())
    return total - languages.get("English", 0) > _MANY * total


def _stored_choice(db: sqlite3.Connection) -> tuple[str, str] | None:
    serving = get_meta(db, "serving model")
    return (serving, get_meta(db, "wanted model") or serving) if serving else None


def _choose(db: sqlite3.Connection, interface_language: str) -> tuple[str, str]:
    if (stored := _stored_choice(db)) is not None:
        return stored
    model = (
        ENGLISH if interface_language == "en" and not _many_foreign(catalog.languages(db)) else MULTILINGUAL
    )
    set_meta(db, "serving model", model)
    return model, model
