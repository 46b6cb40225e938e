-- A command has printed the diff, so `footnote approve` may write it.
ALTER TABLE edits ADD COLUMN printed INTEGER NOT NULL DEFAULT 0;
-- The user took it out of the review in the page.
ALTER TABLE edits ADD COLUMN unticked INTEGER NOT NULL DEFAULT 0;
-- The notes folder was empty when it was proposed, so an empty folder is no sign of a missing drive.
ALTER TABLE edits ADD COLUMN in_empty_folder INTEGER NOT NULL DEFAULT 0;
CREATE INDEX edits_pending_new ON edits (conversation, path) WHERE status = 'pending' AND before IS NULL;

-- Both versions of a file while it is being overwritten, to mend it after a kill.
ALTER TABLE notion_pages ADD COLUMN old_data BLOB;
ALTER TABLE notion_pages ADD COLUMN next_data BLOB;

-- Turns that no model gets again. One states a fact that is forgotten, or that is paused while memory is off.
-- Or it follows a recall of a conversation that is deleted.
CREATE TABLE withheld_turns (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number INTEGER NOT NULL,
    cause TEXT NOT NULL CHECK (cause IN ('forgotten', 'paused', 'deleted')),
    PRIMARY KEY (conversation, number, cause)
);
-- How often text was erased from its events, which otherwise never change.
ALTER TABLE conversations ADD COLUMN erasures INTEGER NOT NULL DEFAULT 0;
