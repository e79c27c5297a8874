"""From a question to addresses, best first. What they hold is then read from the log."""

from collections.abc import Sequence
from typing import NamedTuple

from memvouch.handle import Handle
from memvouch.results import Explanation
from memvouch.search.query import Feature, parse
from memvouch.search.relevance import Match, matches
from memvouch.search.rows import Filters
from memvouch.search.synonyms import synonyms_in
from memvouch.search.utility import utilities
from memvouch.views.catalog import Catalog

# Utility scales relevance between this and 1, so a match that is 1.54 times as good always wins.
_RELEVANCE_SHARE = 0.65
_FOR_MEANING = 60  # meaning can lift a match from far down, so more are scored by their words


class Ranked(NamedTuple):
    address: bytes
    score: float
    explanation: Explanation


def rank(
    handle: Handle,
    catalogs: Sequence[Catalog],
    text: str,
    filters: Filters,
    k: int,
    without: frozenset[Feature] = frozenset(),
) -> list[Ranked]:
    query = parse(text, synonyms_in([handle.home.folder, handle.location.folder]), without)
    if query.wanted and handle.is_semantic:
        from memvouch.semantic.fusion import with_meaning

        found = matches(catalogs, query, filters, max(k, _FOR_MEANING))
        found = with_meaning(handle, catalogs, text, filters, k, found)
    else:
        found = matches(catalogs, query, filters, k)
    found = _contenders(found, k)
    if found and handle.catalog not in catalogs:
        with handle.catalog.current():  # for the uses and votes
            pass
    worths = utilities(handle.catalog, handle.store.state.policy(), [one.row for one in found])
    best, ranked = max((one.relevance for one in found), default=1) or 1, []
    for match, worth in zip(found, worths, strict=True):
        utility = 1 if "utility" in without else worth.utility
        relevance = match.relevance / best
        score = relevance * (_RELEVANCE_SHARE + (1 - _RELEVANCE_SHARE) * utility)
        parts = Explanation(relevance, match.own, match.borrowed, match.factors, worth)
        ranked.append(
            (bool(match.own), score, match.row.version, Ranked(match.row.address, score, parts))
        )
    return [one for *_, one in sorted(ranked, key=lambda one: one[:3], reverse=True)[:k]]


def _contenders(found: list[Match], k: int) -> list[Match]:
    """Those that utility could still lift into the best `k`.

    A memory that only its neighbour speaks for is held below every true match.
    """
    true = sorted((one for one in found if one.own), key=lambda one: -one.relevance)
    if len(true) >= k:
        return [one for one in true if one.relevance >= _RELEVANCE_SHARE * true[k - 1].relevance]
    ceiling = _RELEVANCE_SHARE * true[-1].relevance if true else 0
    lent = (one for one in found if not one.own and one.relevance)
    return true + [one._replace(relevance=min(one.relevance, ceiling)) for one in lent]
