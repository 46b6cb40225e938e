"""Footnote: ask a folder of notes a question, and check every answer."""

import os
from typing import TYPE_CHECKING

from assistant.errors import FootnoteError, SettingsError

if TYPE_CHECKING:
    from assistant.workspace.workspace import Workspace

# onnxruntime reports to Microsoft unless this is set before it loads, which Chroma may also make it do.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = ["FootnoteError", "SettingsError", "Workspace"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `--help` and the page's first paint don't wait for it.
    if name == "Workspace":
        from assistant.workspace.workspace import Workspace

        return Workspace
    raise AttributeError(name)
