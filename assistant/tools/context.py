"""What the tools of one turn work with."""

from dataclasses import dataclass, field

from assistant.config import Settings
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.tools.sources import SourceBook


@dataclass(frozen=True)
class ToolContext:
    settings: Settings
    index: NoteIndex
    # Which notes the reader of the results may see.
    visible: Filters
    # The most that one result may cost.
    result_tokens: int
    sources: SourceBook = field(default_factory=SourceBook)
    # Everything the user has typed in this conversation.
    user_words: tuple[str, ...] = ()
