"""Checking a text of the user's against the notes: by code, and then by the chat model if that is to read."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

from assistant.claims.citations import Citation
from assistant.claims.drafts import PASSAGES_TRIED, check_text, notes_like, without_guesses
from assistant.claims.verdicts import Checked, Claim
from assistant.llm.client import ChatClient, Clearance
from assistant.llm.cost import Spent
from assistant.locales import t
from assistant.privacy.view import TurnedPrivate
from assistant.react import events as ev
from assistant.react import second_reader
from assistant.search.filters import Filters
from assistant.search.results import Hit
from assistant.storage.database import Database
from assistant.storage.events import record_spending
from assistant.text.lines import plain_ends, storable
from assistant.vault.notes import marks_private
from assistant.workspace.turn import Parts


@dataclass(frozen=True)
class TextCheck:
    claims: tuple[Claim, ...]
    citations: tuple[Citation, ...]
    notices: tuple[str, ...]
    spent: Spent

    @property
    def checked(self) -> Checked:
        return Checked(self.citations, self.claims)


def check(
    parts: Parts, state: Database, client: ChatClient | None, text: str, file: Path | None, remote: bool
) -> TextCheck:
    """What a model wrote is no evidence, nor is a note for itself. That stays home if it is private."""
    index, text = parts.index, plain_ends(storable(text))
    index.catch_up()
    private = (parts.user_data.now() if remote else parts.user_data.standing()).private
    visible = private.others if remote else Filters()
    pasted = notes_like(
        text, lambda line: index.search(line, PASSAGES_TRIED, Filters(), keyword_only=True).hits, index.read
    )
    own = pasted | (named := _paths_in(index.root, file))
    is_private = marks_private(text) or any(p not in index.paths() or p in private.reasons for p in own)
    filters = Filters(hidden=index.by_model() | own).seen_as(visible)
    keyword_only = is_private and parts.settings.embedding.base_url is not None

    def search(sentence: str) -> list[Hit]:
        hits = index.search(sentence, PASSAGES_TRIED, filters, keyword_only=keyword_only).hits
        return index.widened(hits, PASSAGES_TRIED)

    reading = second_reader.Reading(check_text(text, search))
    if client and parts.settings.reads_again(client.model.local):
        if is_private and not client.model.local:
            reading = reading._replace(problem=t("claims.not_read", reason=t("claims.text_is_private")))
        else:
            reading = _read_again(parts, client, reading.checked)
            with state.write() as db:
                record_spending(db, "check", ev.encode(ev.CheckFinished(reading.spent))[1])
    citations, claims = without_guesses(reading.checked)
    unnamed = sorted(pasted - named - visible.hidden)
    notices = (*(t("claims.is_a_note", path=path) for path in unnamed), *filter(None, [reading.problem]))
    return TextCheck(claims, _masked(parts, citations) if remote else citations, notices, reading.spent)


def _read_again(parts: Parts, client: ChatClient, checked: Checked) -> second_reader.Reading:
    """A remote model gets no sentence whose nearest passages are private: it may be a copy of them."""
    user_data, remote = parts.user_data, not client.model.local
    marks = {c.id: user_data.marks([c.source.path or ""]) for c in checked.citations if c.source}
    standing = user_data.now() if remote else None
    allowed = {number: own for number, own in marks.items() if not (standing and standing.covers(own))}
    places = second_reader.chosen(checked, allowed, client.model.context_tokens)
    if not places:
        return second_reader.Reading(checked)
    sent = {
        mark for place in places for number in checked.claims[place].citations for mark in allowed[number]
    }

    def renew() -> None:
        if remote and user_data.now().covers(sent):
            raise TurnedPrivate

    clearance = Clearance("claims", user_data.secrets(sent), renew)
    return second_reader.read_again(client, checked, places, clearance, threading.Event(), "uncited")


def _masked(parts: Parts, citations: tuple[Citation, ...]) -> tuple[Citation, ...]:
    """With dots over each secret, so that the evidence keeps its place in the text."""

    def dotted(citation: Citation) -> Citation:
        assert citation.source
        text = citation.source.text
        for secret in {*parts.user_data.secrets([citation.source.path or ""]), *parts.settings.masks}:
            text = text.replace(secret, "•" * len(secret))
        return replace(citation, source=replace(citation.source, text=text))

    return tuple(map(dotted, citations))


def _paths_in(root: Path, file: Path | None) -> set[str]:
    """The file's own, if it is in the notes folder."""
    is_inside = file and file.resolve().is_relative_to(root.resolve())
    return {file.resolve().relative_to(root.resolve()).as_posix()} if file and is_inside else set()
