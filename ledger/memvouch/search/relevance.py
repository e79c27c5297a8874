"""How well each memory answers a query: its own words, and a share of its neighbours'."""

import math
import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memvouch.search.postings import Form, Postings
from memvouch.search.query import Query
from memvouch.search.rows import Filters, Row, holding, promoted, rows_of, shortest_notes
from memvouch.views.catalog import Catalog

# The shares of a neighbour's words. Dialogue leans on what was just said, above all on a question.
_ANSWERED, _SPOKEN_BEFORE, _SPOKEN_AFTER, _SAID_TWICE = 1.0, 0.5, 0.3, 0.25
_BESIDE = 0.25  # for sections and notes, from the next one on either side
_SPEAKER, _SAYS_WHEN, _PHRASE = 1.5, 1.4, 2.0
_LENGTH_POWER, _USUAL_LENGTH = 0.15, 3  # for the shortest that counts, as a part of the average
_LEAST_SEEDS, _SEEDS_WITH_NEIGHBOURS = 24, 12
_NEAR_MISSES, _WITHIN_REACH = 400, 0.7


class Match(NamedTuple):
    row: Row
    relevance: float
    own: dict[str, float]  # what each word of the query gave
    borrowed: float
    factors: dict[str, float]


def matches(catalogs: Sequence[Catalog], query: Query, filters: Filters, k: int) -> list[Match]:
    """Enough candidates to choose the best `k` from. Several catalogs are scored as one."""
    postings = []
    for catalog in catalogs:
        with catalog.current() as (connection, _):
            postings.append(Postings(connection, query))
    for widely in (False, True):
        unknown = [n for n in range(len(query.wanted)) if not any(p.forms[n] for p in postings)]
        for catalog, found in zip(catalogs, postings, strict=True):
            with catalog.database.reading():
                for position in unknown if not widely or len(unknown) == len(query.wanted) else ():
                    found.guess(position, widely=widely)
    total = sum(found.memories for found in postings)
    rarities = [_rarities([p.forms[n] for p in postings], total) for n in range(len(query.wanted))]
    average = sum(found.length for found in postings) / (total or 1)
    scored = []
    for catalog, found in zip(catalogs, postings, strict=True):
        strengths = [_strengths(*pair) for pair in zip(found.forms, rarities, strict=True)]
        with catalog.database.reading() as connection:
            if not query.wanted:  # punctuation alone is looked for as it stands
                strengths = [dict.fromkeys(holding(connection, query.text.strip()), 1.0)]
            scored += _Scorer(query, strengths, average).best(connection, filters, k)
    return scored


def _rarities(forms: list[list[Form]], total: int) -> dict[tuple[str, ...], float]:
    """A rare guess at a word must not count for more than the word itself."""
    holding_it: Counter[tuple[str, ...]] = Counter()
    for form in (form for some in forms for form in some):
        holding_it[form.phrase] += len(form.counts)
    exact = [form.phrase for some in forms for form in some if form.worth == 1]
    least = max((holding_it[phrase] for phrase in exact), default=0)
    return {
        phrase: math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))
        for phrase, count in ((p, max(n, least)) for p, n in holding_it.items())
    }


def _strengths(forms: list[Form], rarities: dict[tuple[str, ...], float]) -> dict[int, float]:
    """As in BM25, a word counts for less each time that it is repeated."""
    best: dict[int, float] = {}
    for phrase, worth, counts in forms:
        most = 2 * worth * rarities[phrase]
        found = {number: most * count / (count + 1) for number, count in counts.items()}
        if best:
            best.update({n: one for n, one in found.items() if one > best.get(n, 0)})
        else:
            best = found
    return best


class _Scorer:
    def __init__(self, query: Query, strengths: list[dict[int, float]], average: float) -> None:
        self._query, self._average = query, average or 1
        labels = [wanted.label for wanted in query.wanted] or [query.text]
        self._strengths = [pair for pair in zip(labels, strengths, strict=True) if pair[1]]
        self._words: dict[int, dict[str, float]] = {}
        self._phrases = {wanted.label for wanted in query.wanted if wanted.is_phrase}
        self._terms = {phrase[0] for one in query.wanted if one.word for phrase in one.forms}
        largest = max(strengths, key=len)
        self._totals = dict(largest)
        for found in (found for found in strengths if found is not largest):
            self._totals.update({n: one + self._totals.get(n, 0) for n, one in found.items()})

    def best(self, connection: sqlite3.Connection, filters: Filters, k: int) -> list[Match]:
        """The strongest by their own words are the seeds, and bring their neighbours along."""
        ranked = sorted(self._totals, reverse=True)  # so that among equals the newer comes first
        ranked.sort(key=self._totals.__getitem__, reverse=True)
        rows: list[Row] = []
        rest, wanted = ranked, max(_LEAST_SEEDS, 2 * k)
        step = wanted
        while len(rows) < wanted and rest:
            rows += rows_of(connection, rest[:step], filters)
            rest, step = rest[step:], 4 * step
        if rest or len(rows) > wanted:
            del rows[wanted:]
            rows += self._overtakers(connection, ranked, rows, filters, k)
        if "neighbours" not in self._query.without:
            beside = {n for row in rows[:_SEEDS_WITH_NEIGHBOURS] for n in self._brought_by(row)}
            if beside := beside - {row.number for row in rows}:
                rows += rows_of(connection, sorted(beside), filters)
        return [*map(self._match, rows)]

    def _overtakers(
        self,
        connection: sqlite3.Connection,
        ranked: list[int],
        seeds: list[Row],
        filters: Filters,
        k: int,
    ) -> list[Row]:
        """Near misses that may yet win, by being short or by their weight or votes."""
        least, taken = (
            _WITHIN_REACH * self._totals[seeds[k - 1].number],
            {row.number for row in seeds},
        )
        close = [n for n in ranked[:_NEAR_MISSES] if self._totals[n] >= least and n not in taken]
        favoured = [n for n in promoted(connection) if self._totals.get(n, 0) >= least]
        favoured.sort(key=self._totals.__getitem__, reverse=True)
        chosen = {*shortest_notes(connection, close, k), *favoured[: len(seeds)]} - taken
        return rows_of(connection, sorted(chosen), filters) if chosen else []

    def _brought_by(self, row: Row) -> list[int]:
        """A neighbour with no word of the query comes only as the answer to a question."""
        before, after = _unpacked(row.before), _unpacked(row.after)
        near = [number for number, _ in (*before, *after) if number in self._totals]
        return near + [number for number, _ in after[:1] if row.asks]

    def _shares(self, row: Row) -> list[tuple[int, float]]:
        if "neighbours" in self._query.without:
            return []
        before, after = _unpacked(row.before), _unpacked(row.after)
        if row.speaker is None:
            shares = [(number, _BESIDE) for number, _ in (*before[:1], *after[:1])]
        else:
            shares = [(number, _SPOKEN_BEFORE) for number, _ in before]
            shares += [(number, _SPOKEN_AFTER) for number, _ in after]
        if before and before[0][1]:
            shares[0] = before[0][0], _ANSWERED if row.speaker else _SPOKEN_BEFORE
        return [share for share in shares if share[0] in self._totals]

    def _words_of(self, number: int) -> dict[str, float]:
        if (words := self._words.get(number)) is None:
            words = {label: found[number] for label, found in self._strengths if number in found}
            self._words[number] = words
        return words

    def _match(self, row: Row) -> Match:
        """Each word counts where it is strongest: in the memory, or in a neighbour's share."""
        own, borrowed = self._words_of(row.number), 0.0
        lent: dict[str, float] = {}
        for number, share in self._shares(row):
            for label, strength in self._words_of(number).items():
                if strength * share > lent.get(label, 0):
                    lent[label] = strength * share
        twice = _SAID_TWICE if row.speaker else 0
        for label, theirs in lent.items():
            mine = own.get(label, 0)
            borrowed += theirs - mine + twice * mine if theirs > mine else twice * theirs
        factors = self._factors(row, own)
        relevance = (sum(own.values()) + borrowed) * math.prod(factors.values())
        return Match(row, relevance, own, borrowed, factors)

    def _factors(self, row: Row, own: dict[str, float]) -> dict[str, float]:
        factors, query = {}, self._query
        if "length" not in query.without:
            # A long note matches by chance. In dialogue it is the short line that says little.
            ratio = max(row.length / self._average, 1 / _USUAL_LENGTH)
            factors["length"] = (min(ratio, 1) if row.speaker else 1 / ratio) ** _LENGTH_POWER
        if row.speaker in self._terms and "speakers" not in query.without:
            factors["speaker"] = _SPEAKER
        if query.asks_when and row.says_when and row.speaker:
            factors["says when"] = _SAYS_WHEN
        if not self._phrases.isdisjoint(own):
            factors["phrase"] = _PHRASE
        return factors


def _unpacked(nearest: str | None) -> list[tuple[int, int]]:
    return [divmod(int(one), 2) for one in nearest.split(",")] if nearest else []
