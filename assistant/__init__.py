"""Footnote: ask a folder of notes a question, and check every answer."""

from typing import TYPE_CHECKING

from assistant.errors import FootnoteError, SettingsError

if TYPE_CHECKING:
    from assistant.workspace.workspace import Workspace

__all__ = ["FootnoteError", "SettingsError", "Workspace"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `--help` and the page's first paint don't wait for it.
    if name == "Workspace":
        from assistant.workspace.workspace import Workspace

        return Workspace
    raise AttributeError(name)
