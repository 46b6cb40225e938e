"""Why a search is less than it could be, in words for the user."""

from pathlib import Path

from assistant.search import catalog, model_choice
from assistant.search.follower import Follower
from assistant.search.store import IndexFile
from assistant.search.upkeep import Upkeep
from assistant.texts import t


def on_keywords(file: IndexFile, upkeep: Upkeep, follower: Follower | None, root: Path) -> list[str]:
    notices = [follower.failure] if follower and follower.failure else []
    if upkeep.rebuilt:
        notices.append(t("search.rebuilt"))
    with file.database().read() as db:
        if not (file.memo(db, catalog.totals)[0] or upkeep.partly_read()):
            notices.append(t("search.empty_folder", path=root))
    return notices


def on_meaning(
    file: IndexFile, upkeep: Upkeep, follower: Follower | None, foreign_question: bool
) -> list[str]:
    serving = upkeep.embedders()[0]
    if serving is None:
        return [] if upkeep.automatic else [t("search.keyword_only", why=t("search.model_off"))]
    notices = [upkeep.substitution] if upkeep.substitution else []
    done, total = serving.coverage()
    if failure := upkeep.failure:
        notices.append(str(failure) if serving.encoder and done else t("search.keyword_only", why=failure))
    elif done < total:
        notices.append(
            t("search.filling" if follower else "search.left_to_embed", count=total - done, total=total)
        )
    if could_switch(file, upkeep, foreign_question):
        notices.append(t("search.offer_multilingual"))
    return notices


def could_switch(file: IndexFile, upkeep: Upkeep, foreign_question: bool) -> bool:
    filling = upkeep.embedders()[1]
    if not (upkeep.automatic and filling and model_choice.reads_english_only(filling.name)):
        return False
    with file.database().read() as db:
        return foreign_question or model_choice.many_foreign(file.memo(db, model_choice.note_languages))
