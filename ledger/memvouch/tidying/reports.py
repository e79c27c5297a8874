"""`maintain --capacity` and `--rules`. They only look, and no read is logged."""

from collections import defaultdict

from msgspec import Struct

from memvouch.handle import Handle
from memvouch.memory.places import Where, owners
from memvouch.memory.similar import contradicts, similarity
from memvouch.system import clock
from memvouch.tidying.pairs import likely_pairs
from memvouch.tidying.planner import SUGGEST_FROM
from memvouch_protocol.rules.review import DAY_MS

_GRACE_DAYS, _SHOWN, _OFTEN = 30, 10, 3
_PITFALLS = """SELECT key, text, terms FROM memories JOIN texts USING (number)
    JOIN words ON words.rowid = number WHERE folder = 'pitfalls' ORDER BY version, key"""


class Use(Struct, frozen=True):
    id: str
    owner: str | None
    written: int
    uses: int
    last_used: int  # 0 if never


class Capacity(Struct, frozen=True):
    memories: int
    characters: int
    active_30_days: int  # written or read in that time
    active_90_days: int
    least_recent: list[Use]
    least_often: list[Use]
    promotable: list[Use]


class Rule(Struct, frozen=True):
    """A pitfall that keeps coming up."""

    ids: list[str]
    owner: str | None


def _spaces(handle: Handle, private: bool | None) -> list[str | None]:
    return [one for one in owners(handle, Where(None, private)) if one in (None, handle.person)]


def capacity(handle: Handle, private: bool | None) -> Capacity:
    policy, now = handle.log().store.state.policy(), clock.now()
    with handle.catalog_of(None).current() as (connection, _):
        usage = {row[0]: row[1:] for row in connection.execute("SELECT * FROM usage")}
    query = """SELECT address, key, folder, time, length(trim(text, char(10)))
        FROM memories JOIN texts USING (number) ORDER BY key"""
    every, promotable, characters = [], [], 0
    for owner in _spaces(handle, private):
        with handle.catalog_of(owner).current() as (connection, _):
            for address, key, folder, time, length in connection.execute(query):
                every.append(use := Use(key, owner, time, *usage.get(address, (0, 0))))
                characters += length
                if use.uses >= _OFTEN and policy.folder(folder).lifetime_days:
                    promotable.append(use)

    def active(days: int) -> int:
        return sum(now - max(one.written, one.last_used) < days * DAY_MS for one in every)

    settled = [one for one in every if now - one.written >= _GRACE_DAYS * DAY_MS]
    return Capacity(
        len(every),
        characters,
        active(30),
        active(90),
        sorted(settled, key=lambda one: one.last_used)[:_SHOWN],
        sorted(settled, key=lambda one: one.uses)[:_SHOWN],
        promotable,
    )


def suggested_rules(handle: Handle, private: bool | None) -> list[Rule]:
    rules: list[Rule] = []
    for owner in _spaces(handle, private):
        with handle.catalog_of(owner).current() as (connection, _):
            rows = connection.execute(_PITFALLS).fetchall()
        first_of: dict[int, int] = {}
        for earlier, later in likely_pairs([frozenset(terms.split()) for *_, terms in rows]):
            texts = rows[earlier][1], rows[later][1]
            if similarity(*texts) >= SUGGEST_FROM and not contradicts(*texts):
                first_of.setdefault(later, first_of.setdefault(earlier, earlier))
        groups: dict[int, list[str]] = defaultdict(list)
        for place, first in sorted(first_of.items()):
            groups[first].append(rows[place][0])
        rules += (Rule(ids, owner) for ids in groups.values() if len(ids) >= _OFTEN)
    return rules
