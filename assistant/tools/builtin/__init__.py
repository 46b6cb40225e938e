"""The tools that come with Footnote. A new one is a function in its family's file, and a line below."""

from assistant.tools.builtin import (
    checking,
    counting,
    editing,
    everyday,
    memory,
    notes,
    planning,
    reading,
    tidying,
    weather,
    web,
)

# The most needed first: a small context gets only the head of the list.
TOOLS = (
    notes.search_notes,
    reading.read_full_note,
    web.web_search,
    counting.query_notes,
    counting.find_text,
    notes.list_notes,
    memory.recall,
    everyday.calculate,
    everyday.get_current_time,
    editing.add_tag,
    editing.create_note,
    editing.edit_note,
    tidying.move_note,
    tidying.trash_note,
    tidying.merge_notes,
    tidying.rename_tag,
    tidying.set_property,
    tidying.set_task,
    tidying.capture,
    counting.health,
    memory.remember,
    reading.related_notes,
    web.read_web_page,
    editing.summarize_note,
    weather.get_weather,
    planning.update_plan,
)
# For MCP clients, and for answers with no model. The agent has `query_notes`, and its answers are checked.
UNLISTED = (counting.tasks, checking.check)
