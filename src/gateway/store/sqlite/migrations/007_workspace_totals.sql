-- The sum of the sizes of a session's rows in `files`, and their count, so that no write has to add them up.
ALTER TABLE sessions ADD COLUMN workspace_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN workspace_entries INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET workspace_bytes = totals.bytes, workspace_entries = totals.entries
FROM (SELECT session, sum(size) AS bytes, count(*) AS entries FROM files GROUP BY session) AS totals
WHERE totals.session = sessions.key;
