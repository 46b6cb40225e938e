"""Deep research: a planner, four researchers, a reviewer and a writer, each a turn of the one agent."""
