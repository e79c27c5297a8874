"""From text in any script to the terms that are indexed. A query goes the same way."""

import re
import threading
import unicodedata
from functools import cache

import Stemmer

from memvouch.search.english import BASE_FORMS

# Terms are made here, so the index has only to split them at spaces.
TOKENIZER = "ascii tokenchars '_+#'"

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_WORD = re.compile(r"(?<![a-z0-9])[a-z](?:\+\+|#)(?![a-z0-9])|[^\x00-/:-`{-\x7f]{1,100}")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_COMPOUND = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]{1,40}+(?:[-_.][A-Za-z0-9]{1,40}+){0,8}+")
_MAY_JOIN = re.compile(r"[A-Za-z0-9](?:[-_.][A-Za-z0-9]|[A-Z][a-z])|[a-z][A-Z]")
_STROKED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}

_stemmer, _stemming = Stemmer.Stemmer("english"), threading.Lock()


def words_of(text: str) -> list[str]:
    """In order and in lower case, with identifiers split and accents folded."""
    text = _HUMP.sub(" ", text) if _MAY_JOIN.search(text) else text
    if not text.isascii():  # one by one, since normalising a run of marks takes quadratic time
        text = text.translate({ord(char): _plain(char) for char in set(text)})
        text = re.sub("[\u1100-\u11ff]+|.[\u3099\u309a]", _composed, text)
        text = re.sub(f"[{_UNSPACED}]+", _pairs, text)
    return _WORD.findall(text.lower())


def joined_words(text: str) -> list[str]:
    """Each identifier as one word, so that fetchContext is fetch_context, and 1.2 is not 2.1."""
    compounds = _COMPOUND.findall(text) if _MAY_JOIN.search(text) else ()
    parts = (
        re.split("[-_. ]", _HUMP.sub(" ", one).lower()) for one in compounds if not one.isdigit()
    )
    return [("_" if one[-1].isdigit() else "").join(one) for one in parts if len(one) > 1]


def stems(words: list[str]) -> list[str]:
    with _stemming:
        stemmed: list[str] = _stemmer.stemWords([BASE_FORMS.get(word, word) for word in words])
    return stemmed


def terms_of(text: str) -> list[str]:
    return stems(words_of(text) + joined_words(text))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(f"[{_UNSPACED}]", word) is not None


@cache
def _plain(char: str) -> str:
    if char.isascii():
        return char
    category = unicodedata.category(char)
    if category == "So":  # an emoji is a word of its own
        return f" {char} "
    if category[0] in "PZS" or category in ("Cc", "Cs"):
        return " "
    letters = unicodedata.normalize("NFKD", char).casefold()
    bare = re.sub("[\u0300-\u036f\ufe00-\ufe0f]", "", "" if category == "Cf" else letters)
    return _STROKED.get(bare) or unicodedata.normalize("NFC", bare)


def _composed(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", found[0])


def _pairs(run: re.Match[str]) -> str:
    """Scripts without spaces go by overlapping pairs. Each character begins one, for prefixes."""
    return f" {' '.join(run[0][at : at + 2] for at in range(len(run[0])))} "
