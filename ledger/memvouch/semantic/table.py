"""The table of vectors, which lives in a catalog's database and so is kept as the catalog is.

A trigger deletes a memory's vectors with its row, even in a process that has no model. A catalog
that is made anew loses the trigger, and that marks the vectors as belonging to other rows.
"""

import sqlite3

_CREATE = (
    "DROP TABLE IF EXISTS vectors",
    """CREATE TABLE vectors (number INTEGER NOT NULL, passage INTEGER NOT NULL,
        model TEXT NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (number, passage))""",
    "CREATE INDEX by_model ON vectors (model, number)",
    """CREATE TRIGGER vectors_follow AFTER DELETE ON memories
        BEGIN DELETE FROM vectors WHERE number = old.number; END""",
)


def is_there(connection: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM sqlite_master WHERE name = 'vectors_follow'"
    return connection.execute(query).fetchone() is not None


def ensure(connection: sqlite3.Connection) -> None:
    for statement in () if is_there(connection) else _CREATE:
        connection.execute(statement)


def drop_if_orphaned(connection: sqlite3.Connection) -> None:
    if not is_there(connection):
        connection.execute("DROP TABLE IF EXISTS vectors")
