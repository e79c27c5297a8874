"""Made-up memories and questions, the same on every run, and ledgers that hold them."""

import json
from collections.abc import Callable
from itertools import accumulate, product
from pathlib import Path
from random import Random

import memvouch

_SYLLABLES = [consonant + vowel for consonant in "bdgkmnprtvz" for vowel in "aou"]
_WORDS = ["".join(syllables) for syllables in product(_SYLLABLES, repeat=3)]
# Zipf's law, less the fifty commonest words: those are the stop words, which no query keeps.
_FREQUENCIES = list(accumulate(1 / (50 + rank) for rank in range(len(_WORDS))))


def text(number: int) -> str:
    return " ".join(Random(number).choices(_WORDS, cum_weights=_FREQUENCIES, k=22)) + "."


def memory_id(number: int) -> str:
    return f"facts/{number // 1000}/note-{number}"


def section_id(number: int) -> str:
    """A hundred to a page: the log and the index are the same, and there are fewer files."""
    return f"facts/page-{number // 100}#note-{number}"


def question(number: int) -> str:
    """Three words, each as likely as it is in a memory."""
    return " ".join(Random(f"question {number}").choices(_WORDS, cum_weights=_FREQUENCIES, k=3))


def rare_question(number: int) -> str:
    """Three words that few memories hold, so that the index has little to do."""
    return " ".join(Random(number).sample(_WORDS[len(_WORDS) // 2 :], 3))


def write_lines(path: Path, count: int, id_of: Callable[[int], str] = memory_id) -> Path:
    records = ({"id": id_of(number), "text": text(number)} for number in range(count))
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def new_ledger(folder: Path, memories: int = 0, *, private: bool = False) -> Path:
    ledger = Path(memvouch.init(folder / ".memvouch", no_passphrase=True).path)
    if memories:
        lines = write_lines(folder / "memories.jsonl", memories, section_id)
        with memvouch.open(ledger) as memory:
            imported = memory.import_files(lines, private=private)
        assert imported.written == memories
    return ledger
