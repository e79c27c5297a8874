"""A LangGraph store. Each item is one memory, at `folder/label/.../key`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from hashlib import sha256
from itertools import islice
from typing import Any

from memvouch.asynchronous import AsyncClient
from memvouch.client import Client
from memvouch.integrations import values
from memvouch.integrations.shelf import Names, Seen, Shelf, require_landed, retrying
from memvouch.notices import notify
from memvouch.results import Memory, Summary
from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import fold
from memvouch_protocol.limits import MAX_KEY_BYTES, MAX_RESULTS

try:
    from langgraph.store import base
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f'{error}. Install "memvouch[langgraph]".', name=error.name) from None

__all__ = ["MemvouchStore"]

_EPOCH = datetime.fromtimestamp(0, UTC)
_ROOM = MAX_KEY_BYTES - len("/~") - 64  # what is left of an id, beside a hash

# In a memory's metadata. Each is there only if it is needed.
_CREATED = "created"  # when the item was first put, once it has been replaced
_NAMES = "names"  # its labels and key, as JSON, if they are too long for an id
_INDEX = "index"  # false, if no query is to find it


class MemvouchStore(base.BaseStore):
    """Keeps items in `folder`: in shared memory, or in the private space of `owner`.

    Every item that it returns is a logged read. A put that needs review raises `NeedsReview`.
    """

    def __init__(
        self, memory: Client | AsyncClient, *, folder: str = "langgraph", owner: str | None = None
    ) -> None:
        self._shelf = Shelf(memory, folder, owner)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """Reads see the store as it was before the batch. Its puts land together or not at all."""
        ops = list(ops)
        for op in ops:
            _check(op)
        puts = {
            _names_of(op): (None if op.value is None else values.to_text(op.value), op.index)
            for op in ops
            if isinstance(op, base.PutOp)
        }
        results = [self._answer(op) for op in ops]
        if puts:
            retrying(partial(self._put, puts))
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await self._shelf.off_the_loop(partial(self.batch, list(ops)))

    def _answer(self, op: base.Op) -> base.Result:
        if isinstance(op, base.GetOp):
            got = self._shelf.get(self._id_of(names := _names_of(op)))
            return base.Item(**_item_fields(names, got.memory)) if got else None
        if isinstance(op, base.SearchOp):
            return self._search(op)
        if isinstance(op, base.ListNamespacesOp):
            return self._namespaces(op)
        return None

    def _put(self, puts: Mapping[Names, tuple[str | None, object]], seen: Seen) -> None:
        shelf = self._shelf
        batch = shelf.memory.batch()
        for names, (text, index) in puts.items():
            memory_id = self._id_of(names)
            # A peek: the graph is not given the old value, so the new one does not rest on it.
            got = shelf.get(memory_id, seen, peek=True)
            if text is not None:
                metadata = _metadata(got.memory if got else None, text, index is not False)
                if memory_id != shelf.id_of(names):
                    metadata[_NAMES] = json.dumps(names)
                version = seen[memory_id]
                batch.remember(
                    text, id=memory_id, metadata=metadata, if_version=version, **shelf.space
                )
            elif got:
                batch.forget(memory_id, **shelf.space)
        require_landed(batch.commit())

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        """It chooses by peeking, so that the log names what the graph got and nothing else."""
        prefix, query = tuple(op.namespace_prefix), (op.query or "").strip()
        test, scope = values.fields_test(op.filter or {}), self._scope_of(prefix)

        def passes(one: Summary) -> bool:
            if not op.filter:
                return True
            got = None if isinstance(one, Memory) else self._shelf.get(one.id, peek=True)
            memory = got.memory if got else one
            return isinstance(memory, Memory) and test(values.from_text(memory.text))

        found: Iterable[Summary]
        if query:
            found = self._ranked(query, scope, op.offset + op.limit)
        else:
            found = sorted(self._shelf.list(scope), key=lambda one: -one.version)
        chosen = ((names, one) for names, one in self._within(prefix, found) if passes(one))
        items = []
        for names, one in islice(chosen, op.offset, op.offset + op.limit):
            got = self._shelf.get(one.id)
            if got and passes(got.memory):  # it may have changed since the peek
                score = one.score if isinstance(one, Memory) else None
                items.append(base.SearchItem(**_item_fields(names, got.memory), score=score))
        return items

    def _ranked(self, query: str, scope: str, wanted: int) -> Iterator[Memory]:
        """The best matches first. It asks for more for as long as the caller goes on."""
        given: set[str] = set()
        recall = partial(self._shelf.memory.recall, query, folder=scope, **self._shelf.space)
        k = max(1, min(wanted, MAX_RESULTS))
        while True:
            found = recall(k=k, peek=True, foreign=False).memories
            for one in found:
                if one.id not in given and one.metadata.get(_INDEX) is not False:
                    given.add(one.id)
                    yield one
            if len(found) < k:
                return
            if k == MAX_RESULTS:
                notify(f"The search looked at only the best {MAX_RESULTS:,} matches of its query.")
                return
            k = min(8 * k, MAX_RESULTS)

    def _namespaces(self, op: base.ListNamespacesOp) -> list[Names]:
        every = {names[:-1] for names, _ in self._within((), self._shelf.list(self._shelf.folder))}
        conditions = op.match_conditions or ()
        met = {one[: op.max_depth] for one in every if all(_meets(one, c) for c in conditions)}
        return sorted(met)[op.offset : op.offset + op.limit]

    def _within(self, prefix: Names, found: Iterable[Summary]) -> Iterator[tuple[Names, Summary]]:
        for one in found:
            names = self._shelf.names_in(one.id) or self._long_names(one)
            if names and names[:-1][: len(prefix)] == prefix:
                yield names, one

    def _scope_of(self, names: Names) -> str:
        """The id that as many of the leading names make as leave room for a hash."""
        scope = self._shelf.folder
        for count in range(1, len(names) + 1):
            if len((longer := self._shelf.id_of(names[:count])).encode()) > _ROOM:
                break
            scope = longer
        return scope

    def _id_of(self, names: Names) -> str:
        if len((whole := self._shelf.id_of(names)).encode()) <= _ROOM:
            return whole
        return f"{self._scope_of(names)}/~{sha256(json.dumps(names).encode()).hexdigest()}"

    def _long_names(self, one: Summary) -> Names | None:
        """Any writer can set metadata, so it counts only if it leads back to this id."""
        try:
            names = tuple(json.loads(one.metadata[_NAMES]))
            return names if fold(self._id_of(names)) == fold(one.id) else None
        except (KeyError, TypeError, ValueError, RecursionError):
            return None


def _check(op: base.Op) -> None:
    if not isinstance(op, base.Op):
        raise Malformed(f"A {type(op).__name__} is not an operation on a store.")
    base.validate_op_namespace(op)
    if isinstance(op, base.PutOp) and op.ttl is not None:
        raise NotImplementedError("MemvouchStore has no TTL. Pass ttl=None.")
    if isinstance(op, base.SearchOp | base.ListNamespacesOp) and not all(
        isinstance(number, int) and number >= 0 for number in (op.limit, op.offset)
    ):
        raise Malformed("A limit or an offset must be a whole number, and not negative.")
    if isinstance(op, base.ListNamespacesOp):
        for condition in op.match_conditions or ():
            if condition.match_type not in ("prefix", "suffix"):
                raise Malformed('A condition\'s match_type must be "prefix" or "suffix".')


def _names_of(op: base.GetOp | base.PutOp) -> Names:
    return (*op.namespace, str(op.key))


def _meets(namespace: Names, condition: base.MatchCondition) -> bool:
    path: Sequence[str] = condition.path
    start = 0 if condition.match_type == "prefix" else len(namespace) - len(path)
    return len(path) <= len(namespace) and all(
        wanted in ("*", label) for wanted, label in zip(path, namespace[start:], strict=False)
    )


def _metadata(old: Memory | None, text: str, is_indexed: bool) -> dict[str, Any]:
    metadata = {k: v for k, v in old.metadata.items() if k != _INDEX} if old else {}
    if not is_indexed:
        metadata[_INDEX] = False
    if old and (text, metadata) != (old.text, old.metadata):  # or else nothing is to be written
        metadata[_CREATED] = _created(old)
    return metadata


def _created(memory: Memory) -> int:
    created = memory.metadata.get(_CREATED)
    return created if type(created) is int and 0 <= created <= memory.time else memory.time


def _item_fields(names: Names, memory: Memory) -> dict[str, Any]:
    return {
        "namespace": names[:-1],
        "key": names[-1],
        "value": values.from_text(memory.text),
        "created_at": _EPOCH + timedelta(milliseconds=_created(memory)),
        "updated_at": _EPOCH + timedelta(milliseconds=memory.time),
    }
