"""Random histories, against a reference that knows only the raw log and compares every pair."""

import json
import random
from contextlib import suppress

import pytest

import memvouch
from memvouch_protocol.limits import EXPOSURE_WINDOW_MS

IDS = [f"facts/{name}" for name in "abcdefg"] + ["decisions/x", "decisions/y", "lessons/z"]
AGENTS = ["ann", "bob", "cy"]


def play(seed, act, operator, wait):
    chance, reads = random.Random(seed), []
    for step in range(110):
        client = act(chance.choice(AGENTS), chance.choice(["", "", "one", "two", f"r{step // 25}"]))
        one, other = chance.sample(IDS, 2)
        text, cited = f"word{step % 5} {step}", chance.sample(reads, min(len(reads), step % 3 // 2))
        roll = chance.random()
        with suppress(memvouch.NotFound, memvouch.Conflict):
            if roll < 0.22:
                reads.append(client.get(one).entry)
            elif roll < 0.27:
                reads.append(client.recall(f"word{step % 5}", k=2).entry)
            elif roll < 0.55:
                client.remember(text, id=one, based_on=cited, append=chance.random() < 0.3)
            elif roll < 0.60:
                client.remember(text, id="facts/secret", private=True, based_on=cited)
                reads.append(client.get("facts/secret").entry)
            elif roll < 0.66:
                chance.choice([client, operator]).forget(one)
            elif roll < 0.72:
                client.restore(one, version=chance.choice(client.history(one)).entry)
            elif roll < 0.76:
                client.rename(one, other)
            elif roll < 0.78:
                batch = client.batch()
                for number in range(33):  # more than one entry holds
                    batch.remember(text, id=f"facts/many#{number}")
                batch.commit(based_on=cited)
            elif roll < 0.90:
                operator.review.approve("latest")
            else:
                wait(minutes=chance.choice([20, 45, 70]))


class Reference:
    def __init__(self, client):
        log = client._handle.log()
        self.entries = [json.loads(log.included(index)) for index in range(log.size)]
        self.rests_on = {  # by (entry, position), in log order
            (index, position): self._causes(index, change)
            for index in range(log.size)
            for position, change in enumerate(self._changes(index))
        }

    def _changes(self, index):
        event = self.entries[index]["event"]
        return event["body"].get("changes", []) if event["kind"] == "write" else []

    def _version(self, entry, place):
        places = [(change["slot"], change.get("owner")) for change in self._changes(entry)]
        return entry, places.index((place["slot"], place.get("owner")))

    def _returned(self, index):
        versions = self.entries[index]["event"]["body"].get("versions", [])
        return {self._version(one["entry"], one) for one in versions if "entry" in one}

    def _causes(self, index, change):
        index = self.entries[index]["event"]["body"].get("approves", index)
        deed, time = self.entries[index]["event"], self.entries[index]["time"]
        declared = {self._version(one["entry"], one) for one in change.get("carries", [])}
        if "keeps" in change and "status" not in change:
            declared.add(self._version(change["keeps"], change))
        for read in deed["body"].get("based_on", []):
            declared |= self._returned(read)
        exposed = set()
        for earlier, entry in enumerate(self.entries[:index]):
            read = entry["event"]
            if read["kind"] == "read" and read["author"] == deed["author"]:
                in_runs = "run" in read and "run" in deed
                is_recent = time - entry["time"] <= EXPOSURE_WINDOW_MS
                if read["run"] == deed["run"] if in_runs else is_recent:
                    exposed |= self._returned(earlier)
        return {"declared": declared, "exposed": declared | exposed}

    def taint(self, roots):
        found = {}
        for how in ("declared", "exposed"):
            reached = set(roots)
            for version, causes in self.rests_on.items():
                if version not in reached and causes[how] & reached:
                    reached.add(version)
                    found.setdefault(version, how)
        return sorted((entry, how) for (entry, _), how in found.items())

    def why(self, root):
        found = {}
        for how in ("declared", "exposed"):
            reached = {root}
            for version, causes in reversed(self.rests_on.items()):
                reached |= causes[how] if version in reached else set()
            found = dict.fromkeys(reached - {root}, how) | found
        return sorted((entry, how) for (entry, _), how in found.items())

    def written_by(self, agent):
        def author(index):
            deed = self.entries[index]["event"]["body"].get("approves", index)
            return self.entries[deed]["event"]["author"]

        return [version for version in self.rests_on if author(version[0]) == agent]

    def texts(self, memory_id, client):
        """The versions that brought new text to this id, other than by a rename."""
        for one in client.history(memory_id):
            if one.id == memory_id and len(self._changes(one.entry)) == 1:
                yield from [one.entry] * ("keeps" not in self._changes(one.entry)[0])


def marks(trace):
    return sorted((one.version, one.how) for one in trace.memories)


@pytest.mark.parametrize("seed", range(6))
def test_taint_and_why_agree_with_the_reference(seed, wait, act, operator):
    play(seed, act, operator, wait)
    reference, seen = Reference(operator), set()
    for agent in AGENTS:
        assert marks(operator.taint(by=agent)) == reference.taint(reference.written_by(agent))
    for memory in operator.list():
        for entry in reference.texts(memory.id, operator):
            exact, expected = f"{memory.id}@{entry}", reference.taint([(entry, 0)])
            assert marks(operator.taint(exact)) == expected
            declared = [mark for mark in expected if mark[1] == "declared"]
            assert marks(operator.taint(exact, reach="declared")) == declared
            assert marks(operator.why(exact)) == reference.why((entry, 0))
            seen.update(how for _, how in expected)
    assert seen == {"declared", "exposed"}


@pytest.mark.parametrize("seed", range(6, 9))
def test_a_rollback_to_any_entry_gives_its_digest_and_can_be_undone(seed, wait, act, operator):
    play(seed, act, operator, wait)
    for point in random.Random(seed).sample(range(operator.status().size), 8):
        before = operator.digest().digest
        done = operator.rollback(to=point, apply=True)
        assert operator.digest().digest == operator.digest(at=point).digest
        if done.entry and point % 2:
            operator.rollback(entry=done.entry, apply=True)
            assert operator.digest().digest == before
    operator.audit()


@pytest.mark.parametrize("seed", range(9, 12))
def test_after_a_selective_rollback_nothing_in_use_is_tainted(seed, wait, act, operator):
    play(seed, act, operator, wait)
    before, bad = operator.list(), operator.taint(by="ann")
    tainted = {(one.id, one.version) for one in [*bad.roots, *bad.memories]}
    assert operator.rollback(by="ann", reach="exposed", apply=True).changes
    reference, after = Reference(operator), {one.id: one for one in operator.list()}
    still = {entry for entry, _ in reference.taint(reference.written_by("ann"))}
    assert not [one for one in after.values() if one.version in still or one.author == "ann"]
    assert all(after[one.id] == one for one in before if (one.id, one.version) not in tainted)
    assert operator.rollback(by="ann", reach="exposed").changes == []
