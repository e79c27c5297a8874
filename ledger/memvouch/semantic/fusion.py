"""Adding meaning to the matches that words found, and letting a cross-encoder reorder the best."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memvouch.handle import Handle
from memvouch.memory.places import ANYWHERE, owners
from memvouch.notices import notify
from memvouch.search.relevance import Match
from memvouch.search.rows import Filters
from memvouch.semantic.choice import embedder_of
from memvouch.semantic.embedder import Embedder, ModelFailed, blaming, needing_the_extra
from memvouch.views.catalog import Catalog
from memvouch_protocol.limits import MAX_EMBEDDED_PER_RECALL, MAX_PASSAGE_CHARS, MAX_RERANKED
from memvouch_verifier.follower import Progress

if TYPE_CHECKING:
    from memvouch.semantic.vectors import Near

MEANING, RERANK = "(meaning)", "rerank"  # in an explanation; no word of a query has brackets
_MEANING_SHARE = 0.4  # what the nearest memory gains, as a part of the best match by words
_CLEARLY_NEAR = 0.2  # of the way from the floor to 1. If none is so near, none gains in full
_RERANK_SHARE = 0.5  # what the reranker's favourite gains, as a part of the best match
_LEAST_NEAREST = 30


def with_meaning(
    handle: Handle,
    catalogs: Sequence[Catalog],
    text: str,
    filters: Filters,
    k: int,
    found: list[Match],
) -> list[Match]:
    """The matches as they are, and a notice, if the model cannot be used."""
    question = text[:MAX_PASSAGE_CHARS].encode(errors="replace").decode()
    try:
        embedder = embedder_of(handle)
        near = _near(embedder, catalogs, question, filters, max(_LEAST_NEAREST, k), found)
    except ModelFailed as error:
        notify(f"This search is by words alone. {error.message} {error.hint}".strip())
        return found
    found = _fused(found, near, embedder.floor)
    try:
        return _reranked(handle, embedder, question, found, near)
    except ModelFailed as error:
        notify(f"This search is not reranked. {error.message}")
        return found


def embed_all(handle: Handle, progress: Progress | None = None) -> int:
    """Make every vector that this agent's searches lack, and count the memories that needed it."""
    with needing_the_extra():
        from memvouch.semantic.vectors import Space, catch_up, embedded

    handle.catch_up()
    embedder = embedder_of(handle)
    space = Space(embedder, embedded(embedder, ["width"]).size)
    catalogs = map(handle.catalog_of, owners(handle, ANYWHERE))
    return sum(catch_up(catalog, space, math.inf, progress)[0] for catalog in catalogs)


def _near(
    embedder: Embedder,
    catalogs: Sequence[Catalog],
    question: str,
    filters: Filters,
    count: int,
    found: list[Match],
) -> "list[Near]":
    with needing_the_extra():
        from memvouch.semantic.vectors import Space, catch_up, embedded, nearest

    [vector] = embedded(embedder, [question])
    space, numbers = Space(embedder, vector.size), {match.row.number for match in found}
    near, left = [], 0
    for catalog in catalogs:
        left += catch_up(catalog, space, MAX_EMBEDDED_PER_RECALL)[1]
        with catalog.database.reading() as connection:
            near += nearest(connection, space, vector, filters, count, numbers)
    if left:
        notify(
            f"Memories that have no vector yet are searched by words alone ({left:,} of them). "
            "Each recall embeds some more, and `memvouch semantic index` does them all."
        )
    return near


def _fused(found: list[Match], near: "list[Near]", floor: float) -> list[Match]:
    """Scores are added rather than ranks, so that a clear lead of either kind is kept."""
    by_address = {match.row.address: match for match in found}
    most = _MEANING_SHARE * (max((match.relevance for match in found), default=0) or 1)
    reach = max([_CLEARLY_NEAR * (1 - floor), *(one.cosine - floor for one in near)])
    for row, cosine, _ in near:
        if cosine > floor:
            match = by_address.get(row.address) or Match(row, 0, {}, 0, {})
            gain = most * (cosine - floor) / reach
            # An explanation's parts are those before its factors.
            own = {**match.own, MEANING: gain / math.prod(match.factors.values())}
            by_address[row.address] = match._replace(relevance=match.relevance + gain, own=own)
    return [*by_address.values()]


def _reranked(
    handle: Handle, embedder: Embedder, question: str, found: list[Match], near: "list[Near]"
) -> list[Match]:
    """The reranker only adds, so those that it read stay ahead of those that it did not."""
    from memvouch.semantic.vectors import passages

    if embedder.rerank is None:
        return found
    found = sorted(found, key=lambda match: (match.relevance, match.row.version), reverse=True)
    log, best = handle.checker.latest(), {one.row.address: one.passage for one in near}
    texts = {}
    for place, match in enumerate(found[:MAX_RERANKED]):
        if match.relevance and (parts := passages(log, match.row.address, match.row.version)):
            texts[place] = parts[best.get(match.row.address, 0) % len(parts)]
    if len(texts) < 2:
        return found
    with blaming("the reranker"):
        scores = [*map(float, embedder.rerank(question, [*texts.values()]))]
        if len(scores) != len(texts) or not all(map(math.isfinite, scores)):
            raise ValueError("it must give one number for each text")
    most, low = _RERANK_SHARE * found[0].relevance, min(scores)
    reach = max(scores) - low or 1
    for place, score in zip(texts, scores, strict=True):
        match = found[place]
        relevance = match.relevance + most * (score - low) / reach
        factors = {**match.factors, RERANK: relevance / match.relevance}
        found[place] = match._replace(relevance=relevance, factors=factors)
    return found
