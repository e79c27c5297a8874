import pytest

from memvouch_protocol.checkpoints import open_checkpoint
from memvouch_protocol.errors import Malformed, Tampered
from memvouch_protocol.limits import MAX_NOTE_BYTES, MAX_NOTE_SIGNATURES
from support.forge import story
from support.refusals import fails

FORGE = story()
NOTE = FORGE.note()
COSIGNATURE = "— witness.example AAAAAAAA\n".encode()


def test_a_checkpoint_opens_among_as_many_unknown_signatures_as_are_allowed():
    note = NOTE + COSIGNATURE * (MAX_NOTE_SIGNATURES - 1)
    assert open_checkpoint(note, FORGE.log_key) == FORGE.checkpoint()
    with fails("C1", Malformed):
        open_checkpoint(note + COSIGNATURE, FORGE.log_key)


def test_an_oversized_note_is_refused():
    with fails("C1", Malformed):
        open_checkpoint(NOTE + COSIGNATURE.replace(b"AAAA", b"A" * MAX_NOTE_BYTES), FORGE.log_key)


def test_no_bit_of_a_note_can_change_and_no_end_be_cut():
    for at in range(len(NOTE)):
        flipped = (NOTE[:at] + bytes([NOTE[at] ^ 1 << bit]) + NOTE[at + 1 :] for bit in range(8))
        for note in (NOTE[:at], *flipped):
            with pytest.raises((Malformed, Tampered)):
                open_checkpoint(note, FORGE.log_key)
