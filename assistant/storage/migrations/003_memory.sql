CREATE TABLE switches (name TEXT PRIMARY KEY, is_on INTEGER NOT NULL);

CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    at TEXT NOT NULL,
    conversation TEXT REFERENCES conversations ON DELETE SET NULL,
    notes TEXT NOT NULL,
    confirmed INTEGER NOT NULL,
    replaces INTEGER REFERENCES facts ON DELETE SET NULL
);

CREATE TABLE facts_vectors (
    record INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    model TEXT NOT NULL,
    vectors BLOB NOT NULL,
    PRIMARY KEY (record, model)
);

-- Terms are a plain column, since an FTS5 index keeps the words of deleted rows in its segments.
CREATE TABLE recall (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number INTEGER NOT NULL,
    place INTEGER NOT NULL,
    at TEXT NOT NULL,
    notes TEXT NOT NULL,
    text TEXT NOT NULL,
    terms TEXT NOT NULL,
    UNIQUE (conversation, number, place)
);

CREATE TABLE recall_vectors (
    record INTEGER NOT NULL REFERENCES recall ON DELETE CASCADE,
    model TEXT NOT NULL,
    vectors BLOB NOT NULL,
    PRIMARY KEY (record, model)
);

CREATE TABLE recall_progress (
    conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    last_event INTEGER NOT NULL
);
