"""Notion: a mirror of the shared pages in the notes folder, and journal records sent back."""
