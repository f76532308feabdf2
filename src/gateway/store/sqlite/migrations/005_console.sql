CREATE TABLE screenshots (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  call_id TEXT NOT NULL,
  sealed BLOB NOT NULL,
  UNIQUE (session, call_id)
) STRICT;

-- Sandboxes that have ended, with the last of what they printed.
CREATE TABLE sandboxes (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  sandbox_id TEXT NOT NULL UNIQUE,
  session INTEGER REFERENCES sessions ON DELETE CASCADE,
  kind TEXT NOT NULL,
  started_ms INTEGER NOT NULL,
  ended_ms INTEGER NOT NULL,
  ending TEXT NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX sandboxes_by_session ON sandboxes (session);
