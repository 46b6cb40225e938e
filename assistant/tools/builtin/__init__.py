"""The tools that come with Footnote. A new one is a function in its family's file, and a line below."""

from assistant.tools.builtin import editing, everyday, memory, notes, planning, weather, web

# The most needed first: a small context gets only the head of the list.
TOOLS = (
    notes.search_notes,
    notes.read_full_note,
    web.web_search,
    notes.list_notes,
    memory.recall,
    everyday.calculate,
    everyday.get_current_time,
    editing.add_tag,
    editing.create_note,
    editing.edit_note,
    memory.remember,
    notes.related_notes,
    web.read_web_page,
    editing.summarize_note,
    weather.get_weather,
    planning.update_plan,
)
