"""The one door for every front end: `Workspace`, and the types and functions that go with it.

To export a name, import it below. It is loaded when it is first used, so that `--help` and the page's first
paint don't wait for the rest. Of this package's modules, front ends import only `documents`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assistant.claims.citations import YEARS, Citation, Source, markers
    from assistant.claims.drafts import MAX_CHARACTERS
    from assistant.claims.verdicts import Checked, Claim, Evidence, tally
    from assistant.edits.diff import with_marked_words
    from assistant.edits.records import ChangeSet, Edit, with_whole_merges
    from assistant.edits.summary import Group, groups_of, summary_of
    from assistant.edits.undo import Blocked
    from assistant.errors import Problem, Unreadable
    from assistant.llm.cost import Spent
    from assistant.llm.presets import NO_MODEL, Model, preset_for, providers
    from assistant.memory.conversations import Conversation, UnknownConversation
    from assistant.memory.facts import Fact, Facts
    from assistant.notion.pages import Page, Report
    from assistant.react import events
    from assistant.react.prompts import DEFAULT_PERSONA, load_persona, persona_files
    from assistant.react.trace import RoundTrace, ToolTrace, Turn, thought_in
    from assistant.research.runs import ResearchRun, Stage, UnknownRun
    from assistant.routines.files import Routine
    from assistant.search.filters import Filters, make_filters
    from assistant.search.index import MAX_HITS, NoteIndex
    from assistant.search.private_notes import Reason
    from assistant.search.results import Hit, IndexStatus, NoteSummary, Progress, SearchResult
    from assistant.search.scope import Offer, offers
    from assistant.search.tables.copy import COLUMNS
    from assistant.search.tables.results import (
        WHEN,
        BrokenLink,
        Match,
        Place,
        Stale,
        StaleSentence,
        Table,
        Task,
        Value,
    )
    from assistant.search.unread import LeftOut
    from assistant.search.vectors.chroma import ChromaUnreachable
    from assistant.storage.backup import restore_command, write_backup
    from assistant.storage.restore import UPLOAD_MB, Contents, Holdings, Restored, restore_backup
    from assistant.text.decoding import decode
    from assistant.text.lines import one_line
    from assistant.text.terms import term_set
    from assistant.tools.builtin.planning import steps_in
    from assistant.tools.tool import Tool
    from assistant.vault.chunks import columns_in
    from assistant.vault.formats import Sheet
    from assistant.vault.links import Attachment, Attachments, is_image
    from assistant.vault.markdown.header import TAG_KEYS
    from assistant.vault.markdown.inline import (
        Link,
        name_and_label,
        readable,
        split_target,
        tags_in,
        without_bookkeeping,
    )
    from assistant.vault.names import format_of, is_markdown, is_picture, percent_decoded
    from assistant.vault.notes import Note
    from assistant.vault.places import place_of
    from assistant.workspace.access import Tries, is_from_another_account
    from assistant.workspace.background import Run
    from assistant.workspace.checking import TextCheck
    from assistant.workspace.doctor import check_services, diagnose
    from assistant.workspace.excerpts import excerpt_of, matches, opening_of, task_words
    from assistant.workspace.export import Debate, answer_markdown, debate_in, debates_in
    from assistant.workspace.folder import Folder
    from assistant.workspace.mcp_calls import MCP_TOOLS, McpCalls
    from assistant.workspace.models import Choice
    from assistant.workspace.privacy import traffic
    from assistant.workspace.research import Actor, Research
    from assistant.workspace.sent import Sent
    from assistant.workspace.setup import Setup, has_unusable_model, read_setup
    from assistant.workspace.tidying import Chore, Tidying
    from assistant.workspace.usage import DayOfUse
    from assistant.workspace.workspace import LongRunningWorkspace, Workspace
else:  # Hidden from mypy, which would take any misspelt name for an export.
    import ast
    from functools import cache
    from pathlib import Path

    @cache
    def _homes() -> dict[str, str]:
        """The module of each name above."""
        tree = ast.parse(Path(__file__).read_bytes())
        lines = next(node for node in tree.body if isinstance(node, ast.If)).body
        return {name.name: line.module for line in lines for name in line.names}

    def __getattr__(name: str) -> object:
        if name not in _homes():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(_homes()[name], fromlist=[name]), name)
