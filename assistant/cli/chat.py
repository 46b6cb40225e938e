"""The interactive chat."""

import re
import sys
from collections.abc import Callable, Sequence

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import InMemoryHistory

from assistant.cli import edits, history, memory
from assistant.cli.output import describe, print_error, print_notice, show, tell
from assistant.cli.turns import print_answer, watch
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.workspace import ChangeSet, Run, Turn, Workspace, load_persona, one_line, persona_files

_LISTED = 15


class Chat:
    def __init__(self, workspace: Workspace, conversation: str | None, persona: str | None) -> None:
        self._workspace = workspace
        self._conversation = conversation and workspace.conversations.get(conversation).id
        self._persona = persona and load_persona(persona).id
        self._commands: dict[str, Callable[[str], None]] = {
            "/help": self._help,
            "/new": self._new,
            "/history": lambda _: history.print_conversations(workspace.conversations.recent(_LISTED)),
            "/resume": self._resume,
            "/rename": lambda title: workspace.conversations.rename(self._current(), title),
            "/delete": self._delete,
            "/persona": self._choose_persona,
            "/retry": self._retry,
            "/save": lambda _: self._propose(workspace.edits.save_answer),
            "/journal": lambda _: self._propose(workspace.edits.journal),
            "/review": lambda _: self._review(),
            "/undo": lambda _: self._again("undo", workspace.edits.undo),
            "/redo": lambda _: self._again("redo", workspace.edits.redo),
            "/capture": self._capture,
            "/overview": lambda topic: self._ask(f"/overview {topic}"),
            "/refresh": lambda note: self._ask(f"/refresh {note}"),
            "/memory": lambda _: memory.print_facts(workspace.facts.all()),
            "/sent": self._sent,
            "/reasoning": self._reasoning,
            "/status": self._status,
            "/multilingual": lambda _: workspace.index.use_multilingual_model(),
            "/quit": self._quit,
        }

    def run(self) -> None:
        self._workspace.index.follow()
        self._workspace.notion.follow()
        model = self._workspace.model
        tell(f"Footnote · {self._workspace.settings.notes_dir}", "bold")
        tell(f"{model.label if model else t('cli.no_model')} · {t('cli.welcome')}")
        if self._conversation:
            history.print_turns(self._workspace, self._conversation, last=2)
        read = self._prompt() if sys.stdin.isatty() and sys.stdout.isatty() else input
        while True:
            try:
                self._handle(read().strip())
            except KeyboardInterrupt:
                tell(t("cli.how_to_leave"))
            except EOFError:
                return
            except FootnoteError as error:
                print_error(str(error))

    def _prompt(self) -> Callable[[], str]:
        # Past questions are the input history, so deleting a conversation leaves no copy of them.
        asked, commands = InMemoryHistory(self._workspace.conversations.questions()), self._described()
        session: PromptSession[str] = PromptSession(
            history=asked,
            completer=WordCompleter(list(commands), sentence=True, meta_dict=commands),
            reserve_space_for_menu=4,
        )
        return lambda: session.prompt("\n› ", rprompt=self._progress, refresh_interval=1)

    def _progress(self) -> str:
        progress = self._workspace.index.progress
        return describe(progress) if progress else ""

    def _handle(self, line: str) -> None:
        name, rest, *_ = *line.split(maxsplit=1), "", ""
        if line.lower() in ("exit", "quit", "退出"):
            raise EOFError
        if name in self._commands:
            self._commands[name](rest.strip())
        elif re.fullmatch(r"/[^\W\d][\w-]*", name) and self._workspace.routines.expanded(line) == line:
            raise SettingsError(t("cli.unknown_slash", name=name))
        elif line:
            self._ask(line)

    def _ask(self, question: str) -> None:
        persona = None if self._conversation else self._persona
        self._follow(self._workspace.start(question, self._conversation, persona=persona))

    def _retry(self, question: str) -> None:
        standing = [position for position, turn in enumerate(self._turns()) if not turn.replaced]
        if not standing:
            raise SettingsError(t("cli.nothing_yet"))
        self._follow(self._workspace.ask_again(self._current(), standing[-1], question or None))

    def _follow(self, run: Run) -> None:
        self._conversation = run.conversation
        watch(run, self._workspace)
        print_answer(run.turn, in_all=self._workspace.history.spent(run.conversation))
        edits.review(self._workspace, run.conversation)

    def _propose(self, propose: Callable[[str], object]) -> None:
        propose(self._current())
        self._review()

    def _again(self, command: str, run: Callable[[], ChangeSet]) -> None:
        with edits.offering_part(command):
            edits.print_decision(run())

    def _capture(self, text: str) -> None:
        edits.review(self._workspace, self._workspace.tidying.capture(text).conversation)

    def _review(self) -> None:
        if not self._workspace.edits.pending(self._current()):
            tell(t("cli.nothing_pending"))
        edits.review(self._workspace, self._current())

    def _choose_persona(self, name: str) -> None:
        if not name:
            show("\n".join(persona_files()))
            return
        persona = load_persona(name)
        self._persona, self._conversation = persona.id, None
        tell(f"{t('cli.new_conversation')} {persona.name}. {persona.hint}")

    def _sent(self, _: str) -> None:
        requests = self._workspace.sent(self._current(), len(self._turns()) - 1)
        before: Sequence[object] = []
        for number, sent in enumerate(requests, 1):
            tell(
                t("cli.sent_to", number=number, total=len(requests), host=sent.host, model=sent.model), "bold"
            )
            # A round's request extends the one before it.
            repeated = len(before) if sent.messages[: len(before)] == before else 0
            if repeated:
                tell(t("cli.sent_again", count=repeated))
            for message in sent.messages[repeated:]:
                show(message["role"], "bold")
                show("\n".join([message["content"] or "", *map(str, message.get("tool_calls", ()))]))
            before = sent.messages if sent.round_num else before
        if not requests:
            tell(t("cli.sent_nothing"), "bold")

    def _current(self) -> str:
        if self._conversation is None:
            raise SettingsError(t("cli.nothing_yet"))
        return self._conversation

    def _turns(self) -> list[Turn]:
        if not (turns := self._workspace.turns(self._current())):
            raise SettingsError(t("cli.nothing_yet"))
        return turns

    def _help(self, _: str) -> None:
        for name, purpose in self._described().items():
            show(f"{name:<15} {purpose}")

    def _described(self) -> dict[str, str]:
        """Its own commands, and then the routines."""
        own = {name: t(f"cli.slash_{name[1:]}") for name in self._commands}
        routines = {
            f"/{r.name}": one_line(r.problem or r.request, 60) for r in self._workspace.routines.all()
        }
        return own | routines | own

    def _new(self, _: str) -> None:
        self._conversation = None
        tell(t("cli.new_conversation"))

    def _resume(self, conversation: str) -> None:
        others = [c.id for c in self._workspace.conversations.recent(2) if c.id != self._conversation]
        if not (conversation or others):
            raise SettingsError(t("cli.no_conversations"))
        self._conversation = self._workspace.conversations.get(conversation or others[0]).id
        history.print_turns(self._workspace, self._conversation, last=2)

    def _delete(self, conversation: str) -> None:
        self._workspace.conversations.delete(conversation := conversation or self._current())
        tell(t("cli.deleted", id=conversation))
        if conversation == self._conversation:
            self._conversation = None

    def _reasoning(self, _: str) -> None:
        rounds = [r for turn in self._turns()[-1:] for r in turn.rounds if r.reasoning]
        for trace in rounds:
            show(t("cli.round", number=trace.round_num), "bold")
            show(trace.reasoning.strip())
        if not rounds:
            tell(t("cli.no_reasoning"))

    def _status(self, _: str) -> None:
        status = self._workspace.index.status()
        show(t("cli.index_totals", notes=status.notes, chunks=status.chunks, embedded=status.embedded))
        show(t("cli.web_on") if self._workspace.settings.tavily_key else t("cli.web_off"))
        if state := self._workspace.context(self._conversation):
            used = f"{'≈' if state.estimated else ''}{state.used:,}"
            show(t("cli.context", used=used, budget=state.budget, turns=state.compressed_turns))
            if state.summary:
                show(state.summary, "dim")
        for notice in status.notices:
            print_notice(notice)

    def _quit(self, _: str) -> None:
        raise EOFError
