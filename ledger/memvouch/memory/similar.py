"""Telling whether two texts say nearly the same, and whether they differ where it matters."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

from msgspec import Struct

from memvouch.handle import Handle
from memvouch.memory.recall import Search, recall
from memvouch.search.english import STOP_WORDS
from memvouch.search.query import Feature
from memvouch_protocol.limits import MAX_QUERY_CHARS

NEAR = 0.7  # the least similarity of a near-duplicate
_CANDIDATES = 8
_GUESSWORK: frozenset[Feature] = frozenset({"typos", "pinyin", "prefixes", "neighbours", "dates"})
_MOST_IF_DIFFERENT = 0.99

# A number with its sign and separators, a word of a script with spaces, another letter, or a bound.
_WORD = r"(?:(?<![\w-])-)?\d+(?:[.,:]\d+)*|[^\W\d_\u0e00-\ud7ff]+[+#]*|[^\W_]|[<>]=?|!=|[≤≥]"
_CHINESE_NUMBER = r"[零〇一二两兩三四五六七八九十百千万萬亿億半]"
_CHINESE_NEGATIONS = "不没沒别別勿无無未非禁免"
_CHINESE_FILLERS = "的了是在请請要都会會地得"
# fmt: off
_NEGATIONS = frozenset({
    "no", "not", "never", "none", "nobody", "nothing", "neither", "nor", "without", "avoid", "stop",
    "forbidden", "prohibited", "banned", "disable", "disabled", "disallow", "disallowed", "off",
    "false", "unsafe", "unsupported", "deprecated", "dislikes", "except", "forbid", "forbids",
    "prohibit", "prohibits", "ban", "bans", "deny", "denies", "denied", "refuse", "refuses", "skip",
    "skips", "exclude", "excludes", "excluded", *_CHINESE_NEGATIONS,
})
_BOUNDS = frozenset({
    "before", "after", "above", "below", "more", "less", "fewer", "most", "least", "minimum",
    "maximum", "<", ">", "<=", ">=", "!=", "≤", "≥", *"前后後",
})
_SMALL_NUMBERS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)
_AMOUNTS = frozenset({
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred",
    "thousand", "million", "billion", "half", "once", "twice", "first", "second", "third",
})
_UNITS = frozenset({
    "ms", "millisecond", "sec", "second", "min", "minute", "h", "hour", "day", "week", "month",
    "year", "s", "m", "d", "am", "pm", "k", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib",
    *"秒分小天周月年毫",
})
# fmt: on
_AS_DIGITS = {word: str(number) for number, word in enumerate(_SMALL_NUMBERS)}
_FILLERS = STOP_WORDS | {"always", "must", "please", *_CHINESE_FILLERS}


class Similar(Struct, frozen=True):
    id: str
    owner: str | None
    similarity: float
    differs: bool  # in a negation or a number: it may be a correction, and is no duplicate


def near_duplicates(handle: Handle, text: str, *, but: str | None) -> list[Similar]:
    """The readable memories that say nearly the same, closest first. No read is logged."""
    if not (query := text.strip()[:MAX_QUERY_CHARS]):
        return []
    recalled = recall(handle, Search(query, _CANDIDATES, without=_GUESSWORK), peek=True)
    others = [memory for memory in recalled.memories if memory.id != but]
    if not others:
        return []
    gist, near = _Gist(text), []
    for memory in others:
        other = _Gist(memory.text)
        if (score := gist.similarity(other)) >= NEAR:
            near.append(Similar(memory.id, memory.owner, score, gist.contradicts(other)))
    return sorted(near, key=lambda one: -one.similarity)


def similarity(a: str, b: str) -> float:
    """How much wording they share, from 0 to 1. It is never 1 if they contradict each other."""
    return _Gist(a).similarity(_Gist(b))


def contradicts(a: str, b: str) -> bool:
    """Whether a negation or a number differs. It has a meaning only for texts that are similar."""
    return _Gist(a).contradicts(_Gist(b))


class _Gist:
    """A text in three parts: what it is about, what it denies, and its numbers and bounds."""

    def __init__(self, text: str) -> None:
        self.subject: list[str] = []
        self.denied: list[str] = []  # the word after each negation
        self.numbers: list[str] = []
        words = _words(text)
        denying = after_number = False
        for word in words:
            is_number = word[-1].isdigit() or word in _AMOUNTS or re.match(_CHINESE_NUMBER, word)
            if is_number or word in _BOUNDS or (after_number and word in _UNITS):
                self.numbers.append(word)
            elif word in _NEGATIONS:
                if denying:
                    self.denied.append("")
                denying = True
            elif word not in _FILLERS and word != "止":  # the second half of 禁止
                self.subject.append(word)
                if denying:
                    self.denied.append(word)
                denying = False
            after_number = bool(is_number)
        self.denied += [""] * denying
        # Pairs make order count for a little: "tabs over spaces" is not "spaces over tabs".
        terms = self.subject or words or text.split()
        self._terms, self._pairs = Counter(terms), Counter(pairwise(["", *terms, ""]))

    def similarity(self, other: "_Gist") -> float:
        if not (self._terms and other._terms):
            return 0.0
        words = 2 * (self._terms & other._terms).total() / (self._terms + other._terms).total()
        pairs = 2 * (self._pairs & other._pairs).total() / (self._pairs + other._pairs).total()
        score = round(0.75 * words + 0.25 * pairs, 2)
        return min(score, _MOST_IF_DIFFERENT) if self.contradicts(other) else score

    def contradicts(self, other: "_Gist") -> bool:
        return self.numbers != other.numbers or sorted(self.denied) != sorted(other.denied)


def _words(text: str) -> list[str]:
    if not text.isascii():  # one by one, since NFKC of a whole text is quadratic in a run of marks
        text = text.translate({ord(c): unicodedata.normalize("NFKC", c) for c in set(text)})
    text = text.casefold().replace("’", "'")
    text = re.sub(r"\b(?:can'?t|cannot|won't|dont)\b|n't\b", " not", text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    return [_singular(_AS_DIGITS.get(word, word)) for word in re.findall(_WORD, text)]


def _singular(word: str) -> str:
    kept = len(word) < 4 or word in _FILLERS or word in _NEGATIONS
    return word if kept else word.removesuffix("s")
