"""`context --audit`: what a text says that no memory does. In doubt, a statement is listed."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from memvouch.context.pack import KEEPING
from memvouch.context.shelves import Shelves
from memvouch.context.statements import Statement, statements
from memvouch.handle import Handle
from memvouch.memory.framing import DATA_NOTICE
from memvouch.memory.recall import Search, find
from memvouch.memory.similar import contradicts, similarity
from memvouch.results import Memory, Missing, Unsaved
from memvouch.search.english import STOP_WORDS
from memvouch.search.query import FEATURES
from memvouch.search.words import is_unspaced, stems, words_of
from memvouch_protocol.errors import Malformed
from memvouch_protocol.limits import MAX_AUDITED_BYTES, MAX_QUERY_CHARS
from memvouch_verifier.follower import Progress

_CANDIDATES, _LEAST_TERMS, _ALIKE = 8, 2, 0.5
_EXACTLY = frozenset(FEATURES) - {"stop words", "length"}
# fmt: off
_TALK = STOP_WORDS | {
    "ok", "okay", "yes", "sure", "thanks", "thank", "please", "hello", "hi", "great", "sounds",
    "got", "let", "note", "noted", "remember", "decided", "agreed", "actually", "also", "fyi",
}
# fmt: on
_OF_A_PACK = {one.text for one in statements(f"{DATA_NOTICE}\n\n{KEEPING}")}


class _Passage(NamedTuple):
    text: str
    terms: list[str]


def unsaved(handle: Handle, text: str, progress: Progress | None) -> Unsaved:
    """It gives no memory's text, so it logs no read."""
    if not isinstance(text, str) or len(text.encode(errors="replace")) > MAX_AUDITED_BYTES:
        raise Malformed(f"Give a text of at most {MAX_AUDITED_BYTES:,} bytes.", "Do it in parts.")
    if not text.strip():  # as a failed export leaves it, which must not pass a gate
        raise Malformed("The text is empty.", "Give the text that is to be compacted.")
    if "\0" in text:
        raise Malformed("The text holds NUL characters.", "Save it as UTF-8 text.")
    log = handle.log()
    shelves, passages = Shelves(handle, log), cache(_passages)
    said, missing = [*_worth_keeping(text)], []
    for done, statement in enumerate(said, 1):
        search = Search(statement.text[:MAX_QUERY_CHARS], _CANDIDATES, without=_EXACTLY)
        near = [
            (memory, passage)
            for _, memory in find(handle, log, search)
            if not shelves.has_expired(memory)
            for passage in passages(memory.title, memory.text)
        ]
        if one := _missing(statement, near):
            missing.append(one)
        if progress is not None:
            progress(done, len(said))
    return Unsaved(len(said), missing)


def _worth_keeping(text: str) -> Iterator[Statement]:
    seen = set()
    for one in statements(text):
        is_ours = one.text in _OF_A_PACK or one.text.startswith("You are `")
        if is_ours or one.text.endswith(("?", "？")) or len(_terms(one.text)) < _LEAST_TERMS:
            continue
        if (key := one.text.casefold().rstrip(".!")) not in seen:
            seen.add(key)
            yield one


def _missing(statement: Statement, near: list[tuple[Memory, _Passage]]) -> Missing | None:
    """One new word can be the whole point, so likeness is not enough to count as saved."""
    line, text = statement
    terms = _terms(text)
    if any(_in_order(terms, one.terms) and not contradicts(text, one.text) for _, one in near):
        return None
    wanted = {*terms}
    close = sorted(near, key=lambda one: -len(wanted.intersection(one[1].terms)))[:_CANDIDATES]
    scored = [(similarity(text, passage.text), memory, passage) for memory, passage in close]
    if scored and (best := max(scored, key=lambda one: one[0]))[0] >= _ALIKE:
        return Missing(line, text, best[1].id, contradicts(text, best[2].text))
    return Missing(line, text, None, False)


def _passages(title: str, text: str) -> list[_Passage]:
    """Each sentence of a memory, alone and with the next. Its title speaks for them all."""
    sentences = [one.text for one in statements(text)]
    texts = [*sentences, *map(" ".join, pairwise(sentences))]
    return [_Passage(title, heading := _terms(title))] + [
        _Passage(one, heading + _terms(one)) for one in texts
    ]


def _terms(text: str) -> list[str]:
    words = (word for word in words_of(text) if word not in _TALK)
    return stems([word for word in words if len(word) > 1 or not is_unspaced(word)])


def _in_order(terms: list[str], among: list[str]) -> bool:
    rest = iter(among)
    return all(term in rest for term in terms)
