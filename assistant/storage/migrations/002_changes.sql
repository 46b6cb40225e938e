-- An approval, a rejection or an undo. It is stored as 'started' before any note is touched.
CREATE TABLE change_sets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT REFERENCES conversations ON DELETE SET NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('approved', 'rejected', 'undone')),
    reason TEXT NOT NULL,
    undoes INTEGER REFERENCES change_sets,
    progress TEXT NOT NULL CHECK (progress IN ('started', 'reverting', 'finished'))
);
CREATE INDEX change_sets_by_conversation ON change_sets (conversation, id);
CREATE INDEX change_sets_unfinished ON change_sets (id) WHERE progress != 'finished';

-- An applied edit outlives its conversation. `before` is NULL for a new note.
CREATE TABLE edits (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    change_set INTEGER REFERENCES change_sets,
    path TEXT NOT NULL,
    status TEXT NOT NULL
        CHECK (status IN ('pending', 'applying', 'applied', 'rejected', 'conflict', 'undoing', 'undone')),
    problem TEXT NOT NULL DEFAULT '',
    new_folders INTEGER NOT NULL DEFAULT 0,
    actions TEXT NOT NULL,
    diff TEXT NOT NULL,
    before BLOB,
    after BLOB
);
CREATE UNIQUE INDEX edits_pending ON edits (conversation, path) WHERE status = 'pending';
CREATE INDEX edits_by_change_set ON edits (change_set, conversation);

CREATE TRIGGER edits_leave_with_their_conversation BEFORE DELETE ON conversations BEGIN
    DELETE FROM edits WHERE conversation = OLD.id AND status IN ('pending', 'rejected', 'conflict');
    DELETE FROM change_sets WHERE conversation = OLD.id AND undoes IS NULL
        AND NOT EXISTS (SELECT 1 FROM edits WHERE change_set = change_sets.id);
END;
