CREATE TABLE tasks (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  created_ms INTEGER NOT NULL,
  next_fire_ms INTEGER NOT NULL, -- 0 if it has no schedule
  scheduled_run INTEGER NOT NULL DEFAULT 0, -- the last that the schedule began
  UNIQUE (key_id, subject, name)
) STRICT;
CREATE INDEX tasks_by_time ON tasks (next_fire_ms) WHERE next_fire_ms != 0;

CREATE TABLE task_versions (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  task INTEGER REFERENCES tasks ON DELETE SET NULL,
  version INTEGER NOT NULL,
  label TEXT NOT NULL, -- of its seal
  created_ms INTEGER NOT NULL,
  sealed BLOB NOT NULL,
  UNIQUE (task, version)
) STRICT;

CREATE TABLE batches (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  batch_id TEXT NOT NULL UNIQUE,
  key_id TEXT NOT NULL, -- 'loading' until all its rows are there, and 'erased' while they go
  subject TEXT NOT NULL,
  task_version INTEGER NOT NULL, -- the key of one
  task_name TEXT NOT NULL,
  version INTEGER NOT NULL,
  concurrency INTEGER NOT NULL,
  begins_alone INTEGER NOT NULL,
  max_cost_usd REAL NOT NULL, -- below 0 for no limit
  spent_usd REAL NOT NULL DEFAULT 0,
  bytes INTEGER NOT NULL,
  stop_status TEXT NOT NULL DEFAULT '',
  error TEXT NOT NULL DEFAULT 'null',
  created_ms INTEGER NOT NULL,
  ended_ms INTEGER NOT NULL DEFAULT 0,
  details TEXT NOT NULL,
  idempotency_key TEXT,
  request_hash TEXT
) STRICT;
CREATE INDEX batches_by_key ON batches (key_id, key);
CREATE INDEX batches_by_end ON batches (ended_ms);
CREATE INDEX batches_by_idempotency_key ON batches (idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE runs (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id TEXT NOT NULL UNIQUE,
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  task_version INTEGER NOT NULL,
  task_name TEXT NOT NULL,
  version INTEGER NOT NULL,
  batch INTEGER NOT NULL, -- 0 for a single run
  position INTEGER NOT NULL,
  status TEXT NOT NULL,
  due_ms INTEGER NOT NULL DEFAULT 0,
  holder TEXT NOT NULL DEFAULT '', -- the replica that last claimed it
  revision INTEGER NOT NULL DEFAULT 0,
  is_cancelled INTEGER NOT NULL DEFAULT 0,
  allowance_usd REAL NOT NULL DEFAULT -1,
  session INTEGER NOT NULL DEFAULT 0,
  approval_id TEXT NOT NULL DEFAULT '',
  error TEXT NOT NULL,
  created_ms INTEGER NOT NULL,
  ended_ms INTEGER NOT NULL,
  idempotency_key TEXT,
  request_hash TEXT,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX rows_by_status ON runs (batch, status, position);
CREATE INDEX rows_in_order ON runs (batch, position) WHERE batch != 0;
CREATE INDEX runs_by_key ON runs (key_id, key) WHERE batch = 0;
CREATE INDEX runs_by_end ON runs (ended_ms) WHERE batch = 0;
CREATE INDEX running_runs ON runs (holder) WHERE status = 'running';
CREATE INDEX waiting_runs ON runs (key_id, approval_id) WHERE status = 'waiting';
CREATE INDEX runs_by_approval ON runs (approval_id) WHERE approval_id != '';
CREATE INDEX runs_by_session ON runs (session) WHERE session != 0 AND ended_ms = 0;
CREATE INDEX runs_by_idempotency_key ON runs (idempotency_key) WHERE idempotency_key IS NOT NULL;

-- The webhooks' outbox, and its history.
CREATE TABLE deliveries (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  delivery_id TEXT NOT NULL UNIQUE,
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  status TEXT NOT NULL,
  due_ms INTEGER NOT NULL,
  created_ms INTEGER NOT NULL,
  attempts TEXT NOT NULL,
  sealed BLOB NOT NULL
) STRICT;
CREATE INDEX deliveries_by_key ON deliveries (key_id, key);
CREATE INDEX deliveries_by_age ON deliveries (created_ms);
CREATE INDEX pending_deliveries ON deliveries (due_ms) WHERE status = 'pending';
