CREATE TABLE replicas (
  replica_id TEXT COLLATE "C" PRIMARY KEY,
  instance_id TEXT NOT NULL,
  url TEXT NOT NULL,
  certificate TEXT NOT NULL,
  state BIGINT NOT NULL, -- 0 while it serves, 1 while it drains, 2 once it has left its sessions
  room BIGINT NOT NULL,
  jwt_digest TEXT NOT NULL,
  expires_at TIMESTAMPTZ NOT NULL,
  application_name TEXT NOT NULL DEFAULT current_setting('application_name')
);

-- Those that can own a session or a browser. What names any other replica is free.
CREATE VIEW owners AS SELECT replica_id FROM replicas WHERE state < 2;

ALTER TABLE sessions
  ADD replica TEXT COLLATE "C" NOT NULL DEFAULT '',
  ADD epoch BIGINT NOT NULL DEFAULT 0,
  ADD last_commit BIGINT NOT NULL DEFAULT 0; -- its number within the epoch
ALTER TABLE reservations ADD replica TEXT COLLATE "C" NOT NULL DEFAULT '';

CREATE TABLE browser_homes (
  browser_id TEXT COLLATE "C" PRIMARY KEY,
  replica TEXT COLLATE "C" NOT NULL
);

-- The row stays locked until the commit, so whoever claims the session next reads all that was written.
-- With no epoch, any epoch passes.
CREATE FUNCTION require_lease(session BIGINT, holder TEXT, held_epoch BIGINT) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  holds BOOLEAN;
BEGIN
  SELECT replica = holder AND epoch = coalesce(held_epoch, epoch)
    AND (holder = '' OR holder IN (SELECT replica_id FROM owners))
  INTO holds FROM sessions WHERE key = session FOR NO KEY UPDATE;
  IF NOT holds THEN
    RAISE SQLSTATE 'GB001';
  END IF;
END $$;

-- A commit whose answer was lost is sent again, and must not be made twice. The usual case takes one statement.
CREATE FUNCTION begin_commit(session BIGINT, holder TEXT, held_epoch BIGINT, number BIGINT)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE sessions SET last_commit = number
  WHERE key = session AND replica = holder AND epoch = held_epoch AND last_commit < number
    AND holder IN (SELECT replica_id FROM owners);
  IF NOT FOUND THEN
    PERFORM require_lease(session, holder, held_epoch);
    IF number > 0 AND EXISTS (SELECT FROM sessions WHERE key = session AND last_commit >= number) THEN
      RAISE SQLSTATE 'GB003';
    END IF;
  END IF;
END $$;

CREATE FUNCTION require_unused_idempotency_key(caller_key TEXT, sender TEXT, sent_key TEXT, since_ms BIGINT)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended(caller_key || sender || sent_key, 0));
  IF EXISTS (
    SELECT FROM turns t JOIN sessions s ON s.key = t.session
    WHERE idempotency_key = sent_key AND s.key_id = caller_key AND t.subject = sender AND t.created_ms > since_ms
  ) THEN
    RAISE SQLSTATE 'GB002';
  END IF;
END $$;

-- Each replica keeps the keys in memory, and reads them again when this has changed.
INSERT INTO facts VALUES ('keys_version', '1');

CREATE FUNCTION note_key_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE facts SET value = CAST(value AS BIGINT) + 1 WHERE name = 'keys_version';
  RETURN NULL;
END $$;
CREATE TRIGGER keys_change AFTER INSERT OR UPDATE OR DELETE ON keys EXECUTE FUNCTION note_key_change();
