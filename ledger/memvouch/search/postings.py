"""Which memories of one catalog have each thing that a query wants, and how often."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from memvouch.search import pinyin
from memvouch.search.english import STOP_WORDS
from memvouch.search.query import Query, Wanted
from memvouch.search.synonyms import Phrase
from memvouch.search.words import is_unspaced, stems

# What a form is worth beside the word itself.
_RELATED, _COMPLETED, _MISSPELT, _SPELT_OUT, _WRITTEN_THEN = 0.4, 0.8, (0.7, 0.5), 0.8, 0.5
_MOST_FORMS = 12
_LAST = "\U0010ffff"
_NUMBERS = msgspec.json.Decoder(list[int]).decode


class Form(NamedTuple):
    phrase: Phrase
    worth: float
    counts: Counter[int]  # by the memory's number. A word counts thrice in a title, twice in a tag


class Postings:
    def __init__(self, connection: sqlite3.Connection, query: Query) -> None:
        self._connection, self._query = connection, query
        self.memories, self.length = connection.execute("SELECT * FROM totals").fetchone()
        self.forms = [[*self._forms(wanted)] for wanted in query.wanted]

    def guess(self, position: int, *, widely: bool) -> None:
        """For a word that no memory has: take it for pinyin, or for a slip."""
        word, without = self._query.wanted[position].word, self._query.without
        if word is not None and word.isalpha() and not is_unspaced(word):
            forms = {} if "pinyin" in without or widely else self._spelt_out(word)
            forms = forms or ({} if "typos" in without else self._misspelt(word, widely))
            found = [*self._counted(forms)]  # the vocabulary also has words that are gone
            best = max((form.worth for form in found), default=0)
            self.forms[position] = [form for form in found if form.worth == best]

    def _forms(self, wanted: Wanted) -> Iterator[Form]:
        found = [*self._counted(wanted.forms)]
        yield from found
        if wanted.period is not None:
            then = "SELECT json_group_array(number) FROM memories WHERE time >= ? AND time < ?"
            if counts := self._count(then, *wanted.period.milliseconds()):
                yield Form(("",), _WRITTEN_THEN, counts)
        if wanted.word is not None:
            related = self._by_prefix(wanted.word, next(iter(wanted.forms))[0], bool(found))
            yield from self._counted({p: w for p, w in related.items() if p not in wanted.forms})

    def _counted(self, forms: dict[Phrase, float]) -> Iterator[Form]:
        for phrase, worth in forms.items():
            if len(phrase) == 1:
                counts = self._count(
                    "SELECT json_group_array(doc) FROM uses WHERE term = ?", *phrase
                )
            else:  # no term holds a quotation mark
                query = "SELECT json_group_array(rowid) FROM words WHERE words MATCH ?"
                counts = self._count(query, f'"{" ".join(phrase)}"')
            if counts:
                yield Form(phrase, worth, counts)

    def _count(self, query: str, *parameters: object) -> Counter[int]:
        return Counter(_NUMBERS(self._connection.execute(query, parameters).fetchone()[0]))

    def _terms(self, condition: str, *parameters: object) -> list[str]:
        query = f"SELECT group_concat(term, ' ') FROM vocabulary WHERE {condition}"
        return str(self._connection.execute(query, parameters).fetchone()[0] or "").split()

    def _by_prefix(self, word: str, stem: str, is_found: bool) -> dict[Phrase, float]:
        """Terms that the word begins, and terms that begin the word."""
        if len(word) == 1 and is_unspaced(word):
            return {
                (term,): 1.0 for term in self._terms("term > ? AND term < ?", word, word + _LAST)
            }
        if "prefixes" in self._query.without or not word.isalpha() or len(stem) < 3 + is_found:
            return {}
        longer = sorted(self._terms("term > ? AND term < ?", stem, stem + _LAST), key=len)
        # It must be most of the word, or "zebrafish" would find every zebra.
        heads = [word[:size] for size in range(max(4, len(word) - 5), len(word))]
        heads = [
            head for head in heads if head == stem[: len(head)] and 3 * len(head) >= 2 * len(stem)
        ]
        shorter = self._terms(f"term IN ({','.join('?' * len(heads))})", *heads) if heads else []
        worth = _RELATED if is_found else _COMPLETED
        related = dict.fromkeys(stems(shorter), _RELATED) | dict.fromkeys(
            stems(longer[:_MOST_FORMS]), worth
        )
        return {(term,): worth for term, worth in related.items()}

    def _misspelt(self, word: str, widely: bool) -> dict[Phrase, float]:
        """A slip is seldom in the first letter, so all terms are tried only as a last resort."""
        edits = 0 if len(word) < 4 else 1 if len(word) < 7 or widely else 2
        start, stop = ("", _LAST) if widely else (word[0], word[0] + _LAST)
        near = "term > ? AND term < ? AND length(term) BETWEEN ? AND ? AND term NOT GLOB '*[0-9]*'"
        sizes = max(3, len(word) - edits), len(word) + edits
        if not edits or not (known := self._terms(near, start, stop, *sizes)):
            return {}
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        found = extract(word, known, scorer=OSA.distance, score_cutoff=edits, limit=_MOST_FORMS)
        worths = {
            term: _MISSPELT[far > 1] for term, far, _ in found[::-1] if term not in STOP_WORDS
        }
        return {
            (stem,): worth for stem, worth in zip(stems([*worths]), worths.values(), strict=True)
        }

    def _spelt_out(self, word: str) -> dict[Phrase, float]:
        pairs = self._terms("term >= ? AND term < ? AND length(term) = 2", "\u3400", "\ua000")
        if not (pairs and word.isascii() and pinyin.is_available()):
            return {}
        return dict.fromkeys(pinyin.spellings(word, pairs), _SPELT_OUT)
