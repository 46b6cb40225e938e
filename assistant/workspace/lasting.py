"""A workspace for a program that stays open while its settings change."""

from contextlib import ExitStack
from dataclasses import replace

from assistant.config import Settings
from assistant.llm.client import ChatClient
from assistant.llm.presets import resolve_model
from assistant.memory.facts import Facts
from assistant.memory.recall import Recall
from assistant.tools.privacy import Privacy
from assistant.workspace.notion import Notion
from assistant.workspace.research import Research
from assistant.workspace.review import Review
from assistant.workspace.workspace import Workspace


class LastingWorkspace(Workspace):
    """It follows the folder and Notion, and goes on with interrupted research."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._replaced = ExitStack()
        self._embeds_remotely = settings.embedding.base_url is not None
        self.index.follow()
        self.research.resume_interrupted()
        self.notion.follow()

    def must_reopen(self, settings: Settings) -> bool:
        """The index would go on sending a folder that has become private to its embedding service."""
        changed = settings.private_folders != self.settings.private_folders
        return changed and self._embeds_remotely

    def reconfigure(self, settings: Settings) -> None:
        """Running turns and research end with the settings that they began with. The index keeps its own."""
        if settings == self.settings:
            return
        model = resolve_model(settings.llm)
        if self._client:
            self._replaced.callback(self._client.close)
        self._replaced.callback(self.research.close)
        privacy = Privacy(self.index, settings.private_folders)
        self.facts = Facts(self._state, self.index.encoder, privacy.covers)
        self.recall = Recall(self._state, self.history.past_turns, self.index.encoder, privacy.covers)
        self.parts = replace(
            self.parts, settings=settings, privacy=privacy, facts=self.facts, recall=self.recall
        )
        self.settings, self.model, self._client = settings, model, ChatClient(model) if model else None
        self.edits = Review(self.parts, self.history)
        self.research = Research(self.parts, self._state, self._client, self.edits, self._checked)
        self._replace_notion()

    def close(self) -> None:
        self.research.close()
        for run in list(self._runs.values()):
            run.stop()  # Before its client is closed, so that it ends as stopped and not as failed.
        self._replaced.close()
        super().close()

    def _replace_notion(self) -> None:
        """A sync that is cut short loses nothing, so it starts again with the new token."""
        state = self.notion.state
        self.notion.close()
        self.notion = Notion(self.parts, self._state, self.history, self.edits)
        self.notion.state = replace(state, running=False, progress=None)
        self.notion.follow()
        if state.running and self.notion.configured:
            self.notion.start()
