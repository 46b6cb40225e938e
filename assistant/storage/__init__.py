"""The data folder: SQLite, `state.db` and its event store, the private list, and backups."""
