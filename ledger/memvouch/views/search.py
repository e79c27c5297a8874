"""Ranking catalogs against a query."""

import math
import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memvouch.views import terms
from memvouch.views.catalog import Catalog

_RANKED = (
    "SELECT rowid AS number, -bm25(words, 3, 2, 1) AS score FROM words WHERE words MATCH :match"
)
# A query of punctuation alone has no words, so it is looked for as it stands.
_LITERAL = "SELECT rowid AS number, 1.0 AS score FROM words WHERE instr(text, :match)"
_WITHIN = "(key = {0} OR substr(key, 1, length({0}) + 1) IN ({0} || '/', {0} || '#'))"
_IN_SCOPE = f"""(:folder IS NULL OR {_WITHIN.format(":folder")})
    AND (:branch IS NULL OR folder != 'branches' OR {_WITHIN.format(":branch")})"""
_CANDIDATES = 4  # times the number wanted, from each catalog that is blended


class Scope(NamedTuple):
    folder: str | None = None  # the key that all matches begin with
    branch: str | None = None  # the same, for those among the notes of branches


class _Match(NamedTuple):
    number: int
    address: bytes
    score: float


def search(
    catalogs: Sequence[Catalog], query: str, limit: int, scope: Scope
) -> list[tuple[bytes, float]]:
    """The addresses of the best matches, with their scores.

    A word's weight depends on how rare it is, so the scores of two catalogs cannot be compared.
    Where private memories match, all are scored again as if one catalog held them.
    """
    blend = _Blend(terms.match_terms(query))
    for catalog in sorted(catalogs, key=lambda catalog: catalog.owner is None):
        with catalog.current() as (connection, _):
            if len(catalogs) == 1 or (catalog.owner is None and not blend.strengths):
                return [(m.address, m.score) for m in _best(connection, query, limit, scope)]
            blend.add(connection, _best(connection, query, _CANDIDATES * limit, scope))
    return blend.ranking()[:limit]


class _Blend:
    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._memories = 0
        self._holding: Counter[str] = Counter()
        self.strengths: dict[bytes, dict[str, float]] = {}  # BM25's term, without the rarity

    def add(self, connection: sqlite3.Connection, matches: list[_Match]) -> None:
        [total] = connection.execute("SELECT count(*) FROM memories").fetchone()
        self._memories += total
        found = {m.number: self.strengths.setdefault(m.address, {}) for m in matches}
        # The + keeps SQLite from running the query again for each row.
        among = f"{_RANKED} AND +rowid IN ({','.join(map(str, found))})"
        for word in self._words:
            counted = connection.execute("SELECT count(*) FROM words WHERE words MATCH ?", (word,))
            [holding] = counted.fetchone()
            self._holding[word] += holding
            rarity = max(
                math.log((max(total - holding, 0) + 0.5) / (holding + 0.5)), 1e-6
            )  # FTS5's
            for number, score in connection.execute(among, {"match": word}):
                found[number][word] = score / rarity

    def ranking(self) -> list[tuple[bytes, float]]:
        rarity = {w: math.log((self._memories + 1) / (n + 0.5)) for w, n in self._holding.items()}
        scores = (
            (address, sum(rarity[word] * part for word, part in parts.items()) or 1.0)
            for address, parts in self.strengths.items()
        )
        return sorted(scores, key=lambda scored: -scored[1])


def _best(connection: sqlite3.Connection, query: str, limit: int, scope: Scope) -> list[_Match]:
    match = terms.match_expression(query)
    matches = _RANKED if match else _LITERAL
    best = "ORDER BY score DESC, number DESC LIMIT :limit"
    if scope == Scope():  # then only the winners need to be looked up
        sql = f"""SELECT number, address, score FROM ({matches} {best})
            JOIN memories USING (number) {best}"""
    else:
        sql = f"""SELECT number, address, score FROM ({matches}) CROSS JOIN memories USING (number)
            WHERE {_IN_SCOPE} {best}"""
    parameters = {
        "match": match or terms.indexable(query).strip() or query,
        "limit": limit,
        **scope._asdict(),
    }
    return [_Match(*row) for row in connection.execute(sql, parameters)]
