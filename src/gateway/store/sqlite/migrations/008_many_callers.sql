-- Streamed text, on its way to `events`. There each session's rows have pages of their own, and a commit writes
-- whole pages. Here the rows of all sessions share the last page. So it has no index, and is kept short.
CREATE TABLE staged_events (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  id INTEGER NOT NULL,
  turn_id TEXT NOT NULL,
  name TEXT NOT NULL,
  data TEXT NOT NULL
) STRICT;

-- What an agent needs of a large entry once the model no longer sees it.
CREATE TABLE journal_gists (
  key INTEGER PRIMARY KEY REFERENCES journal ON DELETE CASCADE,
  gist TEXT NOT NULL
) STRICT;

-- Its requests, events, journal, screenshots and the pieces of its browser's storage.
ALTER TABLE sessions ADD COLUMN history_bytes INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET history_bytes =
  (SELECT coalesce(sum(length(CAST(request AS BLOB))), 0) FROM turns WHERE session = sessions.key)
  + (SELECT coalesce(sum(length(CAST(data AS BLOB))), 0) FROM events WHERE session = sessions.key AND name != 'text')
  + (SELECT coalesce(sum(length(CAST(entry AS BLOB))), 0) FROM journal WHERE session = sessions.key)
  + (SELECT coalesce(sum(length(sealed)), 0) FROM screenshots WHERE session = sessions.key)
  + (SELECT coalesce(sum(size), 0) FROM session_parts WHERE session = sessions.key);

CREATE TRIGGER part_adds_bytes AFTER INSERT ON session_parts
BEGIN
  UPDATE sessions SET history_bytes = history_bytes + new.size WHERE key = new.session;
END;

CREATE TRIGGER part_frees_bytes AFTER DELETE ON session_parts
BEGIN
  UPDATE sessions SET history_bytes = history_bytes - old.size WHERE key = old.session;
END;

-- The sum over each caller's sessions.
CREATE TABLE stored_bytes (
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  PRIMARY KEY (key_id, subject)
) STRICT, WITHOUT ROWID;
INSERT INTO stored_bytes
SELECT key_id, subject, sum(history_bytes + workspace_bytes) FROM sessions GROUP BY key_id, subject;

CREATE TRIGGER session_changes_bytes AFTER UPDATE OF history_bytes, workspace_bytes ON sessions
WHEN old.key_id != 'erased'
BEGIN
  INSERT INTO stored_bytes
  VALUES (old.key_id, old.subject, new.history_bytes + new.workspace_bytes - old.history_bytes - old.workspace_bytes)
  ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes;
END;

-- A session that is being erased has the key_id 'erased', which no caller has.
CREATE TRIGGER session_frees_bytes AFTER UPDATE OF key_id ON sessions
BEGIN
  UPDATE stored_bytes SET bytes = bytes - old.history_bytes - old.workspace_bytes
  WHERE key_id = old.key_id AND subject = old.subject;
  DELETE FROM stored_bytes WHERE key_id = old.key_id AND subject = old.subject AND bytes = 0;
END;
