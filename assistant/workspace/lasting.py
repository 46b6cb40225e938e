"""A workspace for a program that stays open while its settings change."""

from contextlib import ExitStack
from dataclasses import replace

from assistant.config import Settings
from assistant.workspace.notion import Notion
from assistant.workspace.workspace import Workspace


class LastingWorkspace(Workspace):
    """It follows the folder and Notion, and goes on with interrupted research."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._replaced = ExitStack()
        self.index.follow()
        self.research.resume_interrupted()
        self.notion.follow()

    def reconfigure(self, settings: Settings) -> None:
        """Running turns and research end with the settings that they began with. The index keeps its own."""
        if settings == self.settings:
            return
        client, research, notion = self._client, self.research, self.notion
        self._configure(settings)
        if client:
            self._replaced.callback(client.close)
        self._replaced.callback(research.close)
        self._take_over(notion)

    def close(self) -> None:
        self.research.close()
        for run in self._runs:
            run.stop()  # Before its client is closed, so that it ends as stopped and not as failed.
        self._replaced.close()
        super().close()

    def _take_over(self, old: Notion) -> None:
        """A sync that is cut short loses nothing, so it starts again with the new token."""
        state = old.state
        old.close()
        self.notion.state = replace(state, running=False, progress=None)
        self.notion.follow()
        if state.running and self.notion.configured:
            self.notion.start()
