CREATE TABLE sessions (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT NOT NULL UNIQUE,
  key_id TEXT NOT NULL,
  settings TEXT NOT NULL,
  created_ms INTEGER NOT NULL,
  updated_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_key ON sessions (key_id, key);

-- Apart from sessions, whose row every commit rewrites.
CREATE TABLE browser_states (
  session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  sealed BLOB NOT NULL
) STRICT;

CREATE TABLE turns (
  key INTEGER PRIMARY KEY,
  turn_id TEXT NOT NULL UNIQUE,
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  created_ms INTEGER NOT NULL,
  idempotency_key TEXT,
  request_hash TEXT,
  start_event INTEGER,
  done_event INTEGER,
  progress TEXT NOT NULL DEFAULT '{}',
  request TEXT NOT NULL
) STRICT;
CREATE INDEX turns_by_session ON turns (session);
CREATE INDEX turns_unfinished ON turns (session) WHERE done_event IS NULL;
CREATE INDEX turns_by_idempotency_key ON turns (idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE events (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  id INTEGER NOT NULL,
  turn_id TEXT NOT NULL,
  name TEXT NOT NULL,
  data TEXT NOT NULL,
  PRIMARY KEY (session, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE journal (
  key INTEGER PRIMARY KEY,
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  turn_id TEXT NOT NULL,
  kind TEXT NOT NULL,
  call_id TEXT NOT NULL,
  entry TEXT NOT NULL
) STRICT;
CREATE INDEX journal_by_session ON journal (session);
-- The last line of defence for "an action runs at most once".
CREATE UNIQUE INDEX journal_calls ON journal (session, call_id) WHERE kind = 'call';

CREATE TABLE files (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  path TEXT NOT NULL,
  kind INTEGER NOT NULL, -- 0 for a file, 1 for a folder, 2 for a link
  mode INTEGER NOT NULL,
  content TEXT NOT NULL, -- a file's SHA-256, which names its blob, or a link's target
  size INTEGER NOT NULL,
  modified_ms INTEGER NOT NULL,
  PRIMARY KEY (session, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX files_by_blob ON files (session, content) WHERE kind = 0;
