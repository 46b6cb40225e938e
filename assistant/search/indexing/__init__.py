"""Keeping `index.db` in line with the notes folder."""
