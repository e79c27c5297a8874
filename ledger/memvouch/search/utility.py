"""How much a memory is worth, whatever the question: weight, confidence, votes, use and age."""

from collections.abc import Sequence

from memvouch.results import Utility
from memvouch.search.rows import Row
from memvouch.system import clock
from memvouch.views.catalog import Catalog
from memvouch_protocol.policy import Policy
from memvouch_protocol.rules.review import DAY_MS

_FRESH = 0.7  # the utility of a new memory with the usual weight, which nobody has used or judged
_HEAVIEST, _LIGHTEST = 3.0, 0.2  # as far as votes can take a weight
_USES_FOR_HALF = 5
_STANDING = """SELECT (SELECT uses FROM usage WHERE address = m.address),
    (SELECT group_concat(vote, '') FROM (
        SELECT vote FROM votes WHERE address = m.address AND origin = m.origin ORDER BY entry))
    FROM (SELECT column1 AS address, column2 AS origin FROM (VALUES {})) AS m"""
_AT_ONCE = 400


def utilities(shared: Catalog, policy: Policy, rows: Sequence[Row]) -> list[Utility]:
    """The shared catalog counts uses and votes for every space, since those hold no text."""
    standings: list[tuple[int | None, str | None]] = []
    now = clock.now()
    with shared.database.reading() as connection:
        for start in range(0, len(rows), _AT_ONCE):
            some = rows[start : start + _AT_ONCE]
            pairs = [value for row in some for value in (row.address, row.origin)]
            standings += connection.execute(
                _STANDING.format(",".join(["(?,?)"] * len(some))), pairs
            )
    return [
        _utility(row, uses or 0, votes or "", policy.folder(row.folder).half_life_days, now)
        for row, (uses, votes) in zip(rows, standings, strict=True)
    ]


def _utility(row: Row, uses: int, votes: str, half_life_days: int | None, now: int) -> Utility:
    weight, confidence = row.weight, row.confidence
    for vote in votes:
        if vote == "+":
            weight, confidence = (
                max(weight, min(1.2 * weight, _HEAVIEST)),
                min(confidence + 0.05, 1),
            )
        else:
            weight, confidence = (
                min(weight, max(0.8 * weight, _LIGHTEST)),
                max(confidence - 0.05, 0),
            )
    # By whole days, so that two runs give the same order.
    recency = 0.5 ** (max(now - row.time, 0) // DAY_MS / half_life_days) if half_life_days else 1.0
    use = 1 + 0.1 * uses / (uses + _USES_FOR_HALF)
    value = _FRESH * weight**0.3 * confidence * (0.4 + 0.6 * recency) * use
    return Utility(
        min(value, 1), weight, confidence, votes.count("+"), votes.count("-"), uses, recency
    )
