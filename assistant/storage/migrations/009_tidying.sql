-- An edit changes a note's `text`, or is a `move` of a file or a folder, or mends the `links` that moves break.
ALTER TABLE edits ADD COLUMN kind TEXT NOT NULL DEFAULT 'text' CHECK (kind IN ('text', 'links', 'move'));
ALTER TABLE edits ADD COLUMN moved_to TEXT;
-- Of a note that goes to the trash because another takes in its text. `before` is then the text that was taken.
ALTER TABLE edits ADD COLUMN merged_into TEXT;
-- What a new daily note began as, so that a capture still goes in if the app makes the note first.
ALTER TABLE edits ADD COLUMN template BLOB;
ALTER TABLE edits ADD COLUMN warnings TEXT NOT NULL DEFAULT '[]';
-- When its first change was proposed, and its last.
ALTER TABLE edits ADD COLUMN first_at TEXT NOT NULL DEFAULT '';
ALTER TABLE edits ADD COLUMN last_at TEXT NOT NULL DEFAULT '';
DROP INDEX edits_pending;
CREATE UNIQUE INDEX edits_pending ON edits (conversation, path, kind) WHERE status = 'pending';
CREATE INDEX edits_pending_moves ON edits (conversation) WHERE status = 'pending' AND kind = 'move';
CREATE INDEX edits_by_path ON edits (path);

-- What an approval, an undo or a redo does to the folder. The rows go when it has finished.
CREATE TABLE steps (
    position INTEGER PRIMARY KEY,
    edit TEXT NOT NULL,
    path TEXT NOT NULL,
    moved_to TEXT,
    before BLOB,
    after BLOB,
    -- If one such step fails, all of them are taken back.
    together INTEGER NOT NULL,
    new_folders INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT 'to do' CHECK (state IN ('to do', 'done', 'conflict', 'not done')),
    problem TEXT NOT NULL DEFAULT ''
);
INSERT INTO steps (edit, path, before, after, together, new_folders)
    SELECT id, path, before, after, 0, new_folders FROM edits WHERE status = 'applying' ORDER BY position;
INSERT INTO steps (edit, path, before, after, together, state)
    SELECT id, path, after, before, 1,
           iif(EXISTS (SELECT 1 FROM change_sets WHERE progress = 'reverting'), 'done', 'to do')
    FROM edits WHERE status = 'undoing' ORDER BY position;
UPDATE edits SET status = 'applied' WHERE status = 'undoing';

-- The date that a note had from its file time before Footnote wrote it. It holds while the note has these bytes.
CREATE TABLE kept_dates (
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    date TEXT NOT NULL,
    PRIMARY KEY (path, digest)
) WITHOUT ROWID;
