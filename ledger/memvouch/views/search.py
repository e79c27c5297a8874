"""Ranking the catalog against a query."""

import sqlite3

from memvouch.views import terms

_RANKED = (
    "SELECT rowid AS number, -bm25(words, 3, 2, 1) AS score FROM words WHERE words MATCH :match"
)
# A query of punctuation alone has no words, so it is looked for as it stands.
_LITERAL = "SELECT rowid AS number, 1.0 AS score FROM words WHERE instr(text, :match)"
_WITHIN = "(key = :scope OR substr(key, 1, length(:scope) + 1) IN (:scope || '/', :scope || '#'))"


def search(
    connection: sqlite3.Connection, query: str, limit: int, scope: str | None
) -> list[tuple[bytes, float]]:
    """The addresses of the best matches, with their scores. `scope` is the key of a folder."""
    match = terms.match_expression(query)
    matches = _RANKED if match else _LITERAL
    best = "ORDER BY score DESC, number DESC LIMIT :limit"
    if scope is None:  # then only the winners need to be looked up
        sql = f"SELECT address, score FROM ({matches} {best}) JOIN memories USING (number) {best}"
    else:
        sql = f"""SELECT address, score FROM ({matches}) CROSS JOIN memories USING (number)
            WHERE {_WITHIN} {best}"""
    parameters = {
        "match": match or terms.indexable(query).strip() or query,
        "limit": limit,
        "scope": scope,
    }
    return connection.execute(sql, parameters).fetchall()
