CREATE TABLE keys (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  key_id TEXT NOT NULL UNIQUE,
  terms TEXT NOT NULL,
  created_ms INTEGER NOT NULL,
  hash TEXT NOT NULL,
  previous_hash TEXT NOT NULL,
  previous_until_ms INTEGER NOT NULL
) STRICT;

CREATE TABLE profiles (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  name TEXT NOT NULL,
  created_ms INTEGER NOT NULL,
  updated_ms INTEGER NOT NULL,
  sealed BLOB,
  UNIQUE (key_id, subject, name)
) STRICT;

ALTER TABLE sessions ADD COLUMN subject TEXT NOT NULL DEFAULT '';
-- Null once the profile is deleted, so that a session cannot bring it back.
ALTER TABLE sessions ADD COLUMN profile INTEGER REFERENCES profiles ON DELETE SET NULL;
CREATE INDEX sessions_by_subject ON sessions (key_id, subject, key);
CREATE INDEX sessions_by_profile ON sessions (profile) WHERE profile IS NOT NULL;

-- Who sent the turn: a key may send one to a subject's session.
ALTER TABLE turns ADD COLUMN subject TEXT NOT NULL DEFAULT '';

CREATE TABLE session_secrets (
  session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  sealed BLOB NOT NULL
) STRICT;

CREATE TABLE approvals (
  approval_id TEXT PRIMARY KEY,
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  resolved INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX approvals_by_session ON approvals (session);

CREATE TABLE usage (
  key INTEGER PRIMARY KEY,
  day TEXT NOT NULL,
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  model TEXT NOT NULL,
  model_calls INTEGER NOT NULL,
  input_tokens INTEGER NOT NULL,
  output_tokens INTEGER NOT NULL,
  cache_read_tokens INTEGER NOT NULL,
  cache_write_tokens INTEGER NOT NULL,
  cost_usd REAL NOT NULL,
  unconfirmed_tokens INTEGER NOT NULL,
  unconfirmed_usd REAL NOT NULL,
  UNIQUE (day, key_id, subject, model)
) STRICT;

-- The most that each model call under way can cost. Those that a crash leaves count as unconfirmed usage.
CREATE TABLE reservations (
  key INTEGER PRIMARY KEY,
  day TEXT NOT NULL,
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  model TEXT NOT NULL,
  tokens INTEGER NOT NULL,
  usd REAL NOT NULL
) STRICT;

CREATE TABLE audit (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  number INTEGER NOT NULL, -- within its kind
  entry TEXT NOT NULL,
  UNIQUE (kind, number)
) STRICT;
