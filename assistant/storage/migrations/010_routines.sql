-- The result of a scheduled routine, until someone opens it.
ALTER TABLE conversations ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;

-- The last due time of each routine that a process has taken, on the local clock.
CREATE TABLE routine_runs (name TEXT PRIMARY KEY, due TEXT NOT NULL) WITHOUT ROWID;

-- Recall is made from the events, and its terms now join both Chinese scripts.
DELETE FROM recall;
DELETE FROM recall_progress;
