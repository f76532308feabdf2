-- All that another gateway needs to go on with the turn. Null once it has ended, or where it must not go on.
ALTER TABLE turns ADD COLUMN sealed BLOB;
ALTER TABLE turns ADD COLUMN standing TEXT NOT NULL DEFAULT '{}';

CREATE INDEX sessions_by_age ON sessions (updated_ms);

CREATE TABLE facts (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE recordings (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  recording_id TEXT NOT NULL UNIQUE,
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  site TEXT NOT NULL,
  digest TEXT NOT NULL, -- of the intent's pattern, the context and the instructions
  created_ms INTEGER NOT NULL,
  used_ms INTEGER NOT NULL,
  uses INTEGER NOT NULL,
  sealed BLOB NOT NULL,
  UNIQUE (key_id, subject, site, digest)
) STRICT;
CREATE INDEX recordings_by_age ON recordings (used_ms);
