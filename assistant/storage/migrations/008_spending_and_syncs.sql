-- What each reply cost. It has no text and names no conversation, so it stays when that is deleted.
-- `charge` is a JSON array: the time, the provider, the model, the tokens, the cost, and what was spent aside.
CREATE TABLE spending (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    purpose TEXT NOT NULL,
    charge TEXT NOT NULL
);
INSERT INTO spending (purpose, charge)
SELECT
    CASE WHEN run IS NULL THEN 'conversation' ELSE 'run' END,
    json_extract(data, '$.at', '$.reply.provider', '$.reply.model', '$.reply.usage', '$.cost', '$.spent')
FROM events
WHERE CASE WHEN json_valid(data) THEN
    coalesce(json_extract(data, '$.reply.usage'), json_extract(data, '$.spent.usage')) GLOB '*[1-9]*'
END
ORDER BY id;

-- How the last sync of each NOTION_FOLDER ended, as JSON.
CREATE TABLE notion_syncs (folder TEXT PRIMARY KEY, outcome TEXT NOT NULL);
-- Notion's version of a page that is in conflict, so that the user gets exactly what they were shown.
ALTER TABLE notion_pages ADD COLUMN theirs BLOB;
