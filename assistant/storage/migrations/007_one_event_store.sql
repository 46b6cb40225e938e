ALTER TABLE studies RENAME TO research_runs;

-- Each event belongs to a conversation or to a research run. In a run, `actor` is the role whose turn it is
-- part of, or 'board' for a finding.
CREATE TABLE all_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT REFERENCES conversations ON DELETE CASCADE,
    run TEXT REFERENCES research_runs ON DELETE CASCADE,
    actor TEXT NOT NULL DEFAULT '',
    kind TEXT NOT NULL,
    data TEXT NOT NULL,
    CHECK ((conversation IS NULL) != (run IS NULL))
);
INSERT INTO all_events (id, conversation, kind, data) SELECT id, conversation, kind, data FROM events;
INSERT INTO all_events (run, actor, kind, data) SELECT study, actor, kind, data FROM study_entries ORDER BY id;
DROP TABLE events;
DROP TABLE study_entries;
ALTER TABLE all_events RENAME TO events;
CREATE INDEX events_by_conversation ON events (conversation, id);
CREATE INDEX events_by_run ON events (run, id) WHERE run IS NOT NULL;
