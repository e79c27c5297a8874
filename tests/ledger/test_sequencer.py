"""Events signed elsewhere and handed in, as a server receives them."""

import pytest

from memvouch import Conflict, Denied, Malformed, Tampered
from memvouch.log.signing import Statement
from memvouch.memory import edits, naming
from memvouch_protocol.blobs import Content
from memvouch_protocol.events import Read
from support.damage import flipped


@pytest.fixture
def sign(memory):
    """A signed group that creates these memories, one in each of its events."""
    handle = memory._handle

    def sign(*ids):
        puts = (edits.put(naming.name(handle.ledger, id), Content(id, "x"), None) for id in ids)
        parts = [edits.statements([put])[0] for put in puts] or [Statement(Read())]
        return handle.author().sign(handle.log().seen, parts)

    return sign


@pytest.fixture
def submit(memory):
    return lambda *groups: memory._handle.sequencer.submit(groups)


def test_an_event_sent_again_gets_its_first_result(memory, sign, submit):
    event, group = sign("facts/a"), sign("facts/b", "facts/c")
    assert submit(event, event, group) == [range(2, 3), range(2, 3), range(3, 5)]
    memory.forget("facts/a")
    assert submit(group, event) == [range(3, 5), range(2, 3)]
    assert memory.audit().size == 6


def test_another_event_with_a_used_nonce_is_refused(sign, submit, monkeypatch):
    monkeypatch.setattr("memvouch.log.signing._nonce", lambda: bytes(16))
    _, second = submit(sign("facts/a"), sign("facts/b"))
    assert (type(second), second.check) == (Conflict, "E9")


def test_a_captured_event_cannot_be_played_once_its_nonce_is_dropped(
    memory, sign, submit, set_clock
):
    set_clock(2031, 1)
    captured = sign()
    submit(captured)
    set_clock(2031, 2)
    submit(*(sign() for _ in range(260)))
    [refusal] = submit(captured)
    assert (type(refusal), refusal.check) == (Conflict, "E8")
    assert memory.audit().size == 263


def test_a_refused_event_does_not_spoil_those_committed_with_it(memory, sign, submit):
    good = [sign(f"facts/{n}") for n in range(70)]
    [event] = sign("facts/bad")
    bad = [
        ([event._replace(sig=flipped(event.sig, 0))], Denied),
        ([event._replace(sig=b"short")], Denied),
        ([event._replace(blobs=[flipped(event.blobs[0], -5)])], Tampered),
        ([event._replace(blobs=[])], Malformed),
        ([event._replace(event=event.event + b" ")], Malformed),
        (sign("facts/bad", "facts/worse")[:1], Malformed),
        (sign("facts/bad", "facts/0"), Conflict),
        ([], Malformed),
    ]
    outcomes = submit(*good[:35], *(group for group, _ in bad), *good[35:])
    assert list(map(type, outcomes)) == [range] * 35 + [family for _, family in bad] + [range] * 35
    assert len(memory.list()) == memory.audit().blobs == 70


def test_what_a_client_should_not_have_admitted_is_refused(memory, submit, monkeypatch):
    monkeypatch.setattr(edits, "admit", lambda memory: None)
    handle = memory._handle
    for content in (Content("facts/other", "x"), Content("facts/a", "x", title="a\nb")):
        put = edits.put(naming.name(handle.ledger, "facts/a"), content, None)
        [refusal] = submit(handle.author().sign(handle.log().seen, edits.statements([put])))
        assert isinstance(refusal, Malformed)
    assert memory.list() == []
