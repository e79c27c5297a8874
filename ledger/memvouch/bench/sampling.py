"""Queries made from the memories themselves, for a ledger that nobody has labelled."""

from collections.abc import Iterable
from hashlib import sha256
from itertools import islice

from memvouch.bench.labelled import Question
from memvouch.memory.branch_notes import BRANCHES
from memvouch.search.english import STOP_WORDS
from memvouch.search.words import words_of
from memvouch_protocol.blobs import Content
from memvouch_protocol.errors import NotFound
from memvouch_protocol.ids import fold, folder_of

_WORDS = 4
_OPENING_CHARS = 4096


def sample_of(memories: Iterable[Content], size: int, seed: int) -> list[Question]:
    """Chosen by hash and not by position, so that a new memory displaces at most one other."""

    def lot(name: str) -> bytes:
        return sha256(f"{seed} {name}".encode()).digest()

    def ask(memory: Content) -> Question:
        words = words_of(f"{memory.title}\n{memory.text[:_OPENING_CHARS]}")
        telling = [word for word in dict.fromkeys(words) if word not in STOP_WORDS]
        chosen = sorted(telling, key=lambda word: lot(f"{memory.id} {word}"))[:_WORDS]
        return Question(" ".join(sorted(chosen, key=telling.index)), (memory.id,))

    # A branch's notes are found only from that branch.
    findable = (one for one in memories if folder_of(fold(one.id)) != BRANCHES)
    questions = map(ask, sorted(findable, key=lambda one: lot(one.id)))
    if sample := [*islice((one for one in questions if one.query), size)]:
        return sample
    raise NotFound(
        "The ledger has no memory to make a query from.",
        "Remember something first, or give a labelled set with documents of its own.",
    )
