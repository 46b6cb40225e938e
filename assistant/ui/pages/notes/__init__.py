"""The Notes page: finding notes, reading them, and the health of their index."""
