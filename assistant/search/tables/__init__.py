"""Going through the whole folder: exact text, SQL, tasks and health."""
