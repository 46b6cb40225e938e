CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
-- While this row is there, the tables hold only part of the folder: so many files, of so many, since when.
INSERT OR REPLACE INTO meta VALUES ('partly read', '[0, 0, null]');
DELETE FROM meta WHERE key = 'folder';

-- Embeddings are dear to make, so they outlive their chunks and changes to the tables below.
CREATE TABLE IF NOT EXISTS vectors (
    model TEXT NOT NULL,
    key INTEGER NOT NULL,
    in_chroma INTEGER NOT NULL DEFAULT 0,
    width INTEGER NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (model, key)
);
CREATE INDEX IF NOT EXISTS vectors_by_state ON vectors (model, in_chroma, key);

-- What a local model adds once every passage has its vector: those of its sentences, and its tokens.
CREATE TABLE IF NOT EXISTS details (
    model TEXT NOT NULL,
    key INTEGER NOT NULL,
    tokens BLOB,
    sentences BLOB NOT NULL,
    UNIQUE (key, model),
    FOREIGN KEY (model, key) REFERENCES vectors (model, key) ON DELETE CASCADE
);
CREATE INDEX IF NOT EXISTS details_with_tokens ON details (model, key) WHERE tokens IS NOT NULL;
-- A file of format 4 or less has the sentences after the whole in `vectors`. They are moved, not embedded again.
INSERT INTO details SELECT model, key, NULL, substr(data, width + 1) FROM vectors WHERE length(data) > width;
UPDATE vectors SET data = substr(data, 1, width) WHERE length(data) > width;
UPDATE details SET tokens = NULL;

DROP TABLE IF EXISTS chunk_terms;
DROP TABLE IF EXISTS note_terms;
DROP TABLE IF EXISTS chunk_vocabulary;
DROP TABLE IF EXISTS structure;
DROP TABLE IF EXISTS links;
DROP TABLE IF EXISTS names;
DROP TABLE IF EXISTS labels;
DROP TABLE IF EXISTS chunks;
DROP TABLE IF EXISTS notes;
DROP TABLE IF EXISTS skipped;

CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL UNIQUE,
    -- NULL if it is the path as it stands.
    folded_path TEXT,
    -- A hash of the file's state when it was read. NULL, here and in `skipped`, means: look at it again.
    -- 0 means: read it again, even if its bytes are the same.
    stamp INTEGER,
    digest TEXT NOT NULL,
    title TEXT NOT NULL,
    -- The title that its chunks are embedded with. A rename keeps it, and so embeds nothing.
    embedded_title TEXT NOT NULL,
    name_terms TEXT NOT NULL,
    aliases TEXT NOT NULL,
    tags TEXT NOT NULL,
    date TEXT NOT NULL,
    date_from_file INTEGER NOT NULL,
    -- Of a note for a week, a month or a quarter.
    last_date TEXT,
    modified TEXT NOT NULL,
    private INTEGER NOT NULL,
    language TEXT NOT NULL,
    warnings TEXT NOT NULL,
    -- Scanned pages that are still to be read.
    waiting INTEGER NOT NULL
);
CREATE INDEX notes_by_date ON notes (date);
CREATE INDEX notes_private ON notes (private) WHERE private = 1;
CREATE INDEX notes_waiting ON notes (waiting) WHERE waiting;

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    key INTEGER NOT NULL,
    heading TEXT NOT NULL,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    page INTEGER,
    -- The name of its sheet, and the lines above that.
    sheet TEXT,
    above INTEGER,
    -- Of its entry in a log.
    day TEXT,
    text TEXT NOT NULL
);
CREATE INDEX chunks_by_note ON chunks (note);
CREATE INDEX chunks_by_day ON chunks (day, note) WHERE day IS NOT NULL;
CREATE INDEX chunks_by_key ON chunks (key);
-- Tokens spell out the text, so they go when it does.
CREATE TRIGGER forget_tokens AFTER DELETE ON chunks BEGIN
    UPDATE details SET tokens = NULL WHERE key = old.key;
END;

-- Tags (name '#') and properties, folded, for filters.
CREATE TABLE labels (note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE, name TEXT, value TEXT);
CREATE INDEX labels_by_note ON labels (note);
CREATE INDEX labels_by_value ON labels (name, value, note);

-- What a note is called, as terms. `head` is the first two, to look mentions up by.
CREATE TABLE names (
    note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    head TEXT,
    words TEXT,
    PRIMARY KEY (note, words)
) WITHOUT ROWID;
CREATE INDEX names_by_head ON names (head);

CREATE TABLE links (
    note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    target TEXT NOT NULL,
    wiki INTEGER NOT NULL,
    resolved INTEGER
);
CREATE INDEX links_from ON links (note);
CREATE INDEX links_to ON links (resolved);

-- What `search/tables` copies its rows from: JSON, as `vault/structure.py` gives it.
CREATE TABLE structure (
    note INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE,
    words INTEGER NOT NULL,
    rows TEXT NOT NULL
);

-- `kind` is 'waiting' until its pictures are read, 'blank' if it has no words, and else 'failed'.
CREATE TABLE skipped (path TEXT PRIMARY KEY, stamp INTEGER, reason TEXT NOT NULL, kind TEXT NOT NULL);

CREATE VIRTUAL TABLE chunk_terms USING fts5 (names, words, pairs, tokenize = "ascii tokenchars '+#._'");
CREATE VIRTUAL TABLE note_terms USING fts5 (names, words, pairs, tokenize = "ascii tokenchars '+#._'", content = '');
CREATE VIRTUAL TABLE chunk_vocabulary USING fts5vocab (chunk_terms, row);

-- Merging less often speeds up the first reading of a folder.
INSERT INTO chunk_terms (chunk_terms, rank) VALUES ('automerge', 8);
INSERT INTO note_terms (note_terms, rank) VALUES ('automerge', 8);
