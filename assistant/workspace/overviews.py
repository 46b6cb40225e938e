"""Making an overview, and refreshing it. The agent writes; code keeps the record."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from assistant.claims import overview as notation
from assistant.claims.citations import Source
from assistant.claims.export import inert
from assistant.claims.overview import Footnoter, Overview, overview_in, quotable, quoted, stands
from assistant.claims.refresh import next_number, refreshed
from assistant.claims.stale import Notes
from assistant.claims.statements import statements_in
from assistant.claims.verdicts import Checked, Evidence
from assistant.edits.front_matter import Value
from assistant.edits.records import Edit
from assistant.edits.splices import NoteText
from assistant.errors import SettingsError
from assistant.locales import t
from assistant.outbound.secrets import blanked
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.prompts import prompt
from assistant.search.tables.results import Stale
from assistant.text.lines import one_line
from assistant.tools.builtin.overviews import gather_notes, review_overview
from assistant.vault.context import app_of
from assistant.vault.names import is_markdown
from assistant.workspace.turn import Errand, Parts

if TYPE_CHECKING:
    from assistant.workspace.edits import Edits

_COMMAND = re.compile(r"/(overview|refresh)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_LONGEST_TOPIC = 200


class Overviews:
    def __init__(self, parts: Parts, edits: "Edits", is_remote: bool | None) -> None:
        """`is_remote` says where the chat model is, and is None if there is none."""
        self._parts, self._index, self._edits = parts, parts.index, edits
        self._is_remote, self._notes = is_remote, Notes(parts.index, remote=False)

    def stale(self, path: str) -> Stale | None:
        """None unless the note is an overview. It has no `sources` if it holds."""
        if not (is_markdown(path) and (overview := self._read(path))):
            return None
        return self._notes.judged(path, overview)

    def errand_for(self, question: str) -> Errand | None:
        """If it is `/overview TOPIC` or `/refresh NOTE`."""
        if not (command := _COMMAND.fullmatch(question)):
            return None
        name, words = command[1].lower(), " ".join((command[2] or "").split())
        if not 0 < len(words) <= _LONGEST_TOPIC * (1 if name == "overview" else 10):
            raise SettingsError(t(f"overviews.{name}_usage", limit=_LONGEST_TOPIC))
        self._index.catch_up(keyword_only=True)
        errand = self._making(words) if name == "overview" else self._refreshing(words)
        if self._is_remote is None and not errand.needless:
            raise SettingsError(t("overviews.needs_model"))
        return errand

    def propose(
        self,
        conversation: str,
        question: str,
        answer: str,
        checked: Checked,
        notes: Iterable[str],
        *,
        path: str | None = None,
        read: set[str] | None = None,
    ) -> Edit:
        """`notes` are the marks of all that it drew on. With `read`, the question is an overview's topic."""
        question, notes = inert(one_line(question, 2000)), list(notes)
        footnoter = Footnoter(answer, checked, self._quoter(), flags_uncited=read is not None)
        body, cited = footnoter.whole(), footnoter.checked.sources.values()
        evidence = "\n".join(f"{source.title} {source.text}" for source in cited if source.path)
        topic = question if read is not None else notation.topic_of(question, evidence)
        on_topic = self._notes.on_topic(topic or question, self._parts.user_data.now().covers(notes))
        known = self._notes.known(on_topic, topic or question)
        wrote = (notation.sign(statement.text) for statement in statements_in(body) if statement.ids)
        title = f"# {one_line(question)}"
        cites = [notation.record(known, wrote), "\n".join(footnoter.definitions)]
        text = "\n\n".join([title, body.strip(), *cites * bool(on_topic or footnoter.definitions)]).rstrip()
        about: dict[str, Value] = {
            "question": question,
            **({"topic": topic} if topic not in ("", question) else {}),
        }
        if read is not None:
            about["notes_read"] = f"{sum(entry.path in read for entry in on_topic)} / {len(on_topic)}"
        name = t("overviews.name", topic=question) if read is not None else question
        return self._edits.propose_note(
            conversation, name, text, notes, path=path, about=about | _today(), revises=read is not None
        )

    def _making(self, topic: str) -> Errand:
        def finish(log: transcript.Log, ended: ev.TurnEnded) -> Iterator[ev.Event]:
            read, checked = _read_in(log), notation.without_overviews(Checked(ended.citations, ended.claims))
            seen = Notes(self._index, bool(self._is_remote)).on_topic(topic, not self._is_remote)
            count = sum(entry.path in read for entry in seen)
            yield ev.Noticed(t("overviews.read", read=count, count=len(seen), topic=topic))
            if any(claim.evidence for claim in checked.claims):
                self.propose(
                    _conversation(log), topic, ended.answer, checked, transcript.drawn_on(log), read=read
                )
            else:
                yield ev.Noticed(t("overviews.nothing_cited"))
            yield _ending(ended, checked)

        return Errand(gather_notes, {"topic": topic}, prompt("overview", topic=topic), finish)

    def _refreshing(self, name: str) -> Errand:
        if len(paths := self._index.resolver().find(name.removeprefix("@"))) != 1:
            raise SettingsError(
                t("explain.ambiguous", paths="; ".join(paths[:10]))
                if paths
                else t("overviews.no_note", name=name)
            )
        if (stale := self.stale(path := paths[0])) is None:
            raise SettingsError(t("overviews.not_one", path=path))
        if stale.sources and self._is_remote and (reason := self._index.private().reasons.get(path)):
            raise SettingsError(t("notes_page.ask_private", reason=reason))

        def finish(log: transcript.Log, ended: ev.TurnEnded) -> Iterator[ev.Event]:
            checked = notation.without_overviews(Checked(ended.citations, ended.claims))
            self._index.catch_up(keyword_only=True)
            self._refresh(path, log, ended.answer, checked)
            yield _ending(ended, checked)

        needless = "" if stale.sources else t("overviews.holds", path=path)
        return Errand(review_overview, {"filename": path}, prompt("refresh"), finish, needless)

    def _refresh(self, path: str, log: transcript.Log, answer: str, checked: Checked) -> None:
        read, marks = _read_in(log), transcript.drawn_on(log)
        is_private = path in self._index.private().reasons or self._parts.user_data.now().covers(marks)

        def change(data: bytes) -> tuple[bytes, dict[str, Value]]:
            note = NoteText(path, data)
            if not (overview := overview_in(note.text, app_of(self._index.root))):
                raise SettingsError(t("overviews.not_one", path=path))
            stale = self._notes.judged(path, overview)
            # A new note that did not fit stays new, and so is read by the next refresh.
            new = {source.path for source in stale.sources if source.change == "new"}
            on_topic = self._notes.on_topic(overview.topic, is_private)
            seen = [entry for entry in on_topic if entry.path not in new - read]
            footnoter = Footnoter(
                answer, checked, self._quoter(), flags_uncited=True, first=next_number(overview)
            )
            known = self._notes.known(seen, overview.topic)
            text = refreshed(
                overview, stale, footnoter, known, lambda own: self._edits.linked(path, own, is_private)
            )
            about = _today()
            if before := re.match(r"\d+", "".join(note.header.properties.get("notes_read", ()))):
                count = int(before[0]) + len((new & read).difference(stale.added))
                about["notes_read"] = f"{min(count, len(on_topic))} / {len(on_topic)}"
            return note.rewritten(text), about

        self._edits.propose_refresh(_conversation(log), path, change, is_private)

    def _read(self, path: str) -> Overview | None:
        note = self._index.read(path)
        return overview_in("\n".join(note.lines), note.scan.app)

    def _quoter(self) -> Callable[[Source, Evidence, str], list[str]]:
        """No secret is copied: away from its label or its column, nothing would show it to be one."""

        @cache
        def now(path: str) -> tuple[str, list[str], frozenset[str], list[str]]:
            digest, text = self._index.texts([path]).get(path, ("", ""))
            secrets = self._index.masks([path])
            return digest, text.split("\n"), secrets, quotable(text, secrets)

        def quotes(source: Source, evidence: Evidence, text: str) -> list[str]:
            digest, lines, secrets, standing = now(evidence.path or source.path or "")
            own = quoted(blanked(" ".join(text.split()), secrets))
            if stands(own, standing) or digest != source.digest or not evidence.start_line:
                return [own]
            # The model saw a part of the line, or the values that a query made of it.
            whole = [
                quoted(blanked(line, secrets)) for line in lines[evidence.start_line - 1 : evidence.end_line]
            ]
            return [next((line for line in standing if part in line), part) for part in whole if part]

        return quotes


def _ending(ended: ev.TurnEnded, checked: Checked) -> ev.TurnEnded:
    """After the proposal, which is known as the turn's own by its time."""
    return replace(ended, citations=checked.citations, claims=checked.claims, at=datetime.now(UTC))


def _read_in(log: transcript.Log) -> set[str]:
    """The notes that the last turn showed to the model."""
    return {s.path for s in transcript.source_book(transcript.last_turn(log)).by_id.values() if s.path}


def _conversation(log: transcript.Log) -> str:
    return transcript.of_kind(log, ev.TurnStarted)[-1].conversation


def _today() -> dict[str, Value]:
    return {"checked": datetime.now().astimezone().date().isoformat()}
