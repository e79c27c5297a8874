"""The list of violations, and the entries that several subjects build theirs from."""

from collections.abc import Callable
from typing import NamedTuple

from memvouch_protocol.events import OPERATOR, Erase, Propose, Read, Write
from support.forge import START, TONE, story

LATER = START + 10**9


class Violation(NamedTuple):
    name: str
    check: str
    family: type
    build: Callable

    def stage(self):
        """The log as it stands before the illegal entry, and that entry."""
        forge = story()
        return forge, self.build(forge)


VIOLATIONS = []


def breaks(check, family):
    return lambda build: VIOLATIONS.append(Violation(build.__name__, check, family, build))


def writing(f, *changes, author="alice", seen=None, **fields):
    return f.entry(author, Write(changes or (f.change("facts/new"),), **fields), seen=f.seen(seen))


def open_group(f):
    first, second = f.parts("alice", Read(), Read())
    f.append(first)
    return second


def whole_group(f):
    return f.append(open_group(f))


def private_write(f, author="alice", **fields):
    return writing(f, f.change(TONE, owner="alice", **fields), author=author)


def erasing(f, *versions, author=OPERATOR, spaces=(), seen=None):
    return f.entry(author, Erase(versions, spaces), seen=f.seen(seen))


def proposing(f, *changes, author="alice", **fields):
    return f.entry(author, Propose(changes or (f.change("facts/new"),), **fields))
