CREATE TABLE mcp_clients (
  key INTEGER PRIMARY KEY,
  key_id TEXT NOT NULL,
  subject TEXT NOT NULL,
  name TEXT NOT NULL,
  can_elicit INTEGER NOT NULL,
  session INTEGER REFERENCES sessions ON DELETE SET NULL,
  UNIQUE (key_id, subject, name)
) STRICT;
CREATE INDEX mcp_clients_by_session ON mcp_clients (session);
