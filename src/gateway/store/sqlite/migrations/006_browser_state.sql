-- What a browser's pages held, in sections that change apart from its storage and from each other.
CREATE TABLE page_states (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  section TEXT NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (session, section)
) STRICT;

-- Pieces of a browser's large storage. A profile and its sessions share them, and the last holder erases one.
CREATE TABLE state_parts (
  key INTEGER PRIMARY KEY,
  sealed BLOB NOT NULL
) STRICT;

CREATE TABLE session_parts (
  session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  number INTEGER NOT NULL,
  part INTEGER NOT NULL,
  size INTEGER NOT NULL,
  PRIMARY KEY (session, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX session_parts_by_part ON session_parts (part);

CREATE TABLE profile_parts (
  profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE,
  part INTEGER NOT NULL,
  number INTEGER NOT NULL,
  size INTEGER NOT NULL,
  PRIMARY KEY (profile, part)
) STRICT, WITHOUT ROWID;
CREATE INDEX profile_parts_by_part ON profile_parts (part);

CREATE TRIGGER session_releases_part AFTER DELETE ON session_parts
WHEN NOT EXISTS (SELECT 1 FROM session_parts WHERE part = old.part)
  AND NOT EXISTS (SELECT 1 FROM profile_parts WHERE part = old.part)
BEGIN
  DELETE FROM state_parts WHERE key = old.part;
END;

CREATE TRIGGER profile_releases_part AFTER DELETE ON profile_parts
WHEN NOT EXISTS (SELECT 1 FROM session_parts WHERE part = old.part)
  AND NOT EXISTS (SELECT 1 FROM profile_parts WHERE part = old.part)
BEGIN
  DELETE FROM state_parts WHERE key = old.part;
END;
