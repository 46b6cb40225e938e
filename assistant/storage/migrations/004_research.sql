CREATE TABLE studies (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    status TEXT NOT NULL,
    stage TEXT NOT NULL,
    error TEXT,
    created_at TEXT NOT NULL,
    spent TEXT NOT NULL,
    report TEXT
);

-- Each agent's events under its own name, and the blackboard's entries under 'board'.
CREATE TABLE study_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study TEXT NOT NULL REFERENCES studies ON DELETE CASCADE,
    actor TEXT NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX study_entries_by_study ON study_entries (study, id);
