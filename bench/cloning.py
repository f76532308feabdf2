"""Fills a gateway's database with copies of its one session, whatever tables and columns that has."""

import sqlite3
from contextlib import closing
from pathlib import Path

COPIES_A_COMMIT = 5000


def _column(db: sqlite3.Connection, query: str, *parameters: object) -> list:
    return [row[0] for row in db.execute(query, parameters)]


def _session_columns(db: sqlite3.Connection) -> dict[str, str]:
    """For each table that holds a part of a session, the column with the session's key."""
    referring = db.execute(
        """SELECT t.name, f."from" FROM sqlite_schema t, pragma_foreign_key_list(t.name) f
           WHERE t.type = 'table' AND f."table" = 'sessions'"""
    )
    return {"sessions": "key"} | dict(referring)


def _unique_ids(db: sqlite3.Connection, table: str) -> list[str]:
    """The columns that are a unique index by themselves, such as turn_id."""
    return _column(
        db,
        """SELECT min(c.name) FROM pragma_index_list(?) i, pragma_index_info(i.name) c
           WHERE i."unique" GROUP BY i.name HAVING count(*) = 1""",
        table,
    )


def _copying_statement(db: sqlite3.Connection, table: str, session_column: str, ids: set[str]) -> str:
    columns = db.execute("SELECT name, type, pk FROM pragma_table_info(?)", [table]).fetchall()
    has_simple_key = sum(pk > 0 for _, _, pk in columns) == 1
    values = []
    for name, kind, pk in columns:
        if name == session_column:
            values.append("copies.key")
        elif pk and has_simple_key and kind == "INTEGER":
            values.append("NULL")
        elif name in ids:
            # Scrambled, so that the copies spread through an index as random ids do.
            cut = f"instr(original.{name}, '_')"
            scrambled = "printf('%08x', copies.key * 2654435761 % 4294967296)"
            values.append(
                f"substr(original.{name}, 1, {cut}) || {scrambled} || substr(original.{name}, {cut} + 9)"
            )
        else:
            values.append(f'original."{name}"')
    return f"""
        WITH RECURSIVE copies(key) AS (SELECT :first UNION ALL SELECT key + 1 FROM copies WHERE key < :last)
        INSERT INTO {table} SELECT {", ".join(values)}
        FROM copies CROSS JOIN temp.original_{table} original"""


def fill_with_copies(file: Path, sessions: int) -> int:
    """Returns the count of events that the database then holds."""
    with closing(sqlite3.connect(file)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
        # Or the original's last tokens would be in no copy.
        db.executescript("INSERT INTO events SELECT * FROM staged_events; DELETE FROM staged_events")
        (original,) = _column(db, "SELECT key FROM sessions")
        tables = _session_columns(db)
        ids = {name for table in tables for name in _unique_ids(db, table)}
        for table in tables:
            db.execute(f"CREATE TEMP TABLE original_{table} AS SELECT * FROM {table}")
        statements = [_copying_statement(db, table, column, ids) for table, column in tables.items()]
        end = original + sessions
        for first in range(original + 1, end, COPIES_A_COMMIT):
            for statement in statements:
                db.execute(statement, {"first": first, "last": min(first + COPIES_A_COMMIT, end) - 1})
            db.commit()
        assert _column(db, "SELECT count(*) FROM sessions") == [sessions]
        return _column(db, "SELECT count(*) FROM events")[0]
