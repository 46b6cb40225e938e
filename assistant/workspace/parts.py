"""What every turn in a workspace shares."""

from dataclasses import dataclass

from assistant.config import Settings
from assistant.llm.tokens import TokenCounter
from assistant.outbound.door import Door
from assistant.privacy.keeper import Keeper
from assistant.search.index import NoteIndex


@dataclass(frozen=True)
class Parts:
    settings: Settings
    index: NoteIndex
    # The door in, and the door out.
    keeper: Keeper
    door: Door
    counter: TokenCounter
