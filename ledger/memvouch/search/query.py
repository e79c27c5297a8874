"""A question as the things to look for. No character in it is syntax, so none is an error."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice
from typing import Literal, NamedTuple, get_args

from memvouch.search import dates
from memvouch.search.english import ASKS_WHEN, STOP_WORDS
from memvouch.search.synonyms import Phrase, Synonyms, phrase_of
from memvouch.search.words import is_unspaced, joined_words, stems, words_of
from memvouch.system import clock
from memvouch_protocol.limits import MAX_QUERY_TERMS

Feature = Literal[
    "stop words",
    "phrases",
    "identifiers",
    "prefixes",
    "typos",
    "pinyin",
    "synonyms",
    "dates",
    "neighbours",
    "speakers",
    "length",
    "utility",
]
FEATURES: tuple[Feature, ...] = get_args(Feature)
"""Each can be left out, to measure what it is worth."""

_SYNONYM = 0.6  # of what the word itself would score
_QUOTED = r'["“「]([^"“”「」]{1,200})["”」]'
_NAME = r"\b[A-Z]{2,5}\b|(?<=[a-z,] )[A-Z][a-z]{1,4}\b"  # so that US and Will are not dropped
_LONGEST_SYNONYM, _MOST_PHRASES = 6, 8


class Wanted(NamedTuple):
    """One thing to look for. A memory scores by the best of its `forms` that it has."""

    label: str
    forms: dict[Phrase, float]
    word: str | None = None  # as it was typed, if it may be incomplete or misspelt
    period: dates.Period | None = None  # being written then counts too
    is_phrase: bool = False


class Query(NamedTuple):
    text: str
    wanted: list[Wanted]
    asks_when: bool
    without: frozenset[Feature]


def parse(text: str, synonyms: Synonyms, without: frozenset[Feature] = frozenset()) -> Query:
    words = words_of(text)
    halves = {word[1] for word in words if len(word) == 2 and is_unspaced(word)}
    whole = [word for word in dict.fromkeys(words) if word not in halves]
    names = (
        set() if text.isupper() or text.istitle() else {*map(str.lower, re.findall(_NAME, text))}
    )
    dropped = set() if "stop words" in without else STOP_WORDS - names
    telling = [word for word in whole if word not in dropped]
    chosen = (telling or whole)[:MAX_QUERY_TERMS]
    by_stem = {
        stem: Wanted(word, {(stem,): 1.0}, word if telling else None)
        for word, stem in zip(chosen, stems(chosen), strict=True)
    }
    if "synonyms" not in without:
        _add_synonyms(by_stem, stems(words[: 4 * MAX_QUERY_TERMS]), synonyms)
    others: dict[Feature, Iterator[Wanted]] = {
        "identifiers": (Wanted(one, {(*stems([one]),): 1.0}) for one in joined_words(text)),
        "phrases": _phrases(text),
        "dates": _periods(text),
    }
    wanted = [*by_stem.values()]
    for feature, found in others.items():
        wanted += () if feature in without else islice(found, _MOST_PHRASES)
    asks_when = "dates" not in without and re.search(ASKS_WHEN, text, re.IGNORECASE) is not None
    return Query(text, [*{one.label: one for one in wanted}.values()], asks_when, without)


def _add_synonyms(by_stem: dict[str, Wanted], terms: list[str], synonyms: Synonyms) -> None:
    """Where several words have one synonym, it stands in for each of them."""
    for start in range(len(terms)):
        for stop in range(start + 1, min(start + _LONGEST_SYNONYM, len(terms)) + 1):
            for other in synonyms.get(tuple(terms[start:stop]), ()):
                for term in by_stem.keys() & terms[start:stop]:
                    by_stem[term].forms.setdefault(other, _SYNONYM)


def _phrases(text: str) -> Iterator[Wanted]:
    for typed in re.findall(_QUOTED, text):
        if len(phrase := phrase_of(typed)) > 1:
            yield Wanted(f'"{typed}"', {phrase: 1.0}, is_phrase=True)


def _periods(text: str) -> Iterator[Wanted]:
    today = date.fromtimestamp(min(clock.now() // 1000, 2**35))
    for period in chain(dates.named_periods(text), dates.recent_periods(text, today)):
        label = "..".join(dict.fromkeys(map(str, period)))
        yield Wanted(label, {(term,): 1.0 for term in period.terms()}, period=period)
