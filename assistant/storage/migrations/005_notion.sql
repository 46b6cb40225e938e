-- What the mirror in each NOTION_FOLDER has written. A file that differs from its digest is the user's.
CREATE TABLE notion_pages (
    folder TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    source TEXT,
    path TEXT,
    digest TEXT,
    -- NULL while the page has to be read again.
    version TEXT,
    -- Recorded before a write, so that the sync after a kill recognises its own file.
    next_path TEXT,
    next_digest TEXT,
    failures INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (folder, id)
);

-- Notion has no idempotency key, so each attempt to create a page is recorded before it is sent.
CREATE TABLE notion_journals (
    parent TEXT NOT NULL,
    digest TEXT NOT NULL,
    title TEXT NOT NULL,
    -- The ids of the subpages that had this title before, separated by spaces.
    namesakes TEXT NOT NULL,
    -- Unix time. 0 once Notion has answered.
    in_flight_since REAL NOT NULL,
    page TEXT,
    PRIMARY KEY (parent, digest)
);
