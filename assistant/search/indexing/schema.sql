CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
-- While this row is there, the tables hold only part of the folder: so many files, of so many.
INSERT OR REPLACE INTO meta VALUES ('partly read', '[0, 0]');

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
    folded_path TEXT NOT NULL,
    -- The file's state when it was read. NULL, here and in `skipped`, means: look at it again next time.
    stamp TEXT,
    digest TEXT NOT NULL,
    title TEXT NOT NULL,
    -- The title that its chunks are embedded with. A rename keeps it, and so embeds nothing.
    embedded_title TEXT NOT NULL,
    name_terms TEXT NOT NULL,
    aliases TEXT NOT NULL,
    tags TEXT NOT NULL,
    date TEXT NOT NULL,
    date_from_file INTEGER NOT NULL,
    modified TEXT NOT NULL,
    private INTEGER NOT NULL,
    language TEXT NOT NULL,
    warnings TEXT NOT NULL
);
CREATE INDEX notes_by_date ON notes (date);
CREATE INDEX notes_by_language ON notes (language);
CREATE INDEX notes_private ON notes (private);
CREATE INDEX notes_by_folded_path ON notes (folded_path);

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    key INTEGER NOT NULL,
    heading TEXT NOT NULL,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    page INTEGER,
    text TEXT NOT NULL
);
CREATE INDEX chunks_by_note ON chunks (note, key);
CREATE INDEX chunks_by_key ON chunks (key, note);

-- Tags (name '#') and properties, folded, for filters.
CREATE TABLE labels (note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE, name TEXT, value TEXT);
CREATE INDEX labels_by_note ON labels (note);
CREATE INDEX labels_by_value ON labels (name, value, note);

-- What a note is called, as terms. `head` is the first two, to look mentions up by.
CREATE TABLE names (note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE, head TEXT, words TEXT);
CREATE INDEX names_by_note ON names (note);
CREATE INDEX names_by_head ON names (head, words, note);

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

CREATE TABLE skipped (path TEXT PRIMARY KEY, stamp TEXT, reason TEXT NOT NULL);

CREATE VIRTUAL TABLE chunk_terms USING fts5 (names, words, pairs, tokenize = "ascii tokenchars '+#._'");
CREATE VIRTUAL TABLE note_terms USING fts5 (names, words, pairs, tokenize = "ascii tokenchars '+#._'", content = '');
CREATE VIRTUAL TABLE chunk_vocabulary USING fts5vocab (chunk_terms, row);

-- Merging less often speeds up the first reading of a folder.
INSERT INTO chunk_terms (chunk_terms, rank) VALUES ('automerge', 8);
INSERT INTO note_terms (note_terms, rank) VALUES ('automerge', 8);
