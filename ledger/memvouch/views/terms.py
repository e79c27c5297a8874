"""Turning text into the words that are indexed, and a question into a query that cannot fail."""

import re
import unicodedata

from memvouch_protocol.limits import MAX_QUERY_TERMS

# Marks are part of a word in many scripts, and an emoji (So) is a word of its own.
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co So'"

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_SYMBOLS = "\u2600-\u27bf\U0001f000-\U0001faff"
_NEEDS_SPLITTING = f"[{_UNSPACED}]+|[{_SYMBOLS}]"
_SEPARATORS = r"[\x00-/:-@\[-`{-\x7f]+"

# fmt: off
STOP_WORDS = frozenset({
    "a", "about", "am", "an", "and", "any", "are", "as", "at", "be", "been", "being", "but", "by",
    "can", "could", "d", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her",
    "hers", "him", "his", "how", "i", "if", "in", "into", "is", "it", "its", "ll", "m", "me",
    "might", "my", "of", "on", "or", "our", "re", "s", "shall", "she", "should", "so", "t", "than",
    "that", "the", "their", "them", "then", "there", "these", "they", "this", "those", "to", "us",
    "ve", "was", "we", "were", "what", "when", "where", "which", "who", "whom", "whose", "why",
    "will", "with", "would", "you", "your",
})
# fmt: on


def indexable(text: str) -> str:
    """Scripts written without spaces are indexed as overlapping pairs of characters."""
    if text.isascii():
        return text
    normal = unicodedata.normalize("NFKC", text).casefold().replace("\ufe0f", "")
    return re.sub(_NEEDS_SPLITTING, lambda run: f" {_pairs(run[0])} ", normal)


def _pairs(run: str) -> str:
    """Each character begins one term, so that a prefix query finds a single character."""
    return " ".join(run[at : at + 2] for at in range(len(run)))


def match_expression(query: str) -> str:
    """An FTS5 query for any of the question's words. It is empty if there are none."""
    return " OR ".join(match_terms(query))


def match_terms(query: str) -> list[str]:
    text = indexable(query).lower()
    if not text.isascii():
        text = "".join(c if unicodedata.category(c)[0] not in "PZC" else " " for c in text)
    words = list(dict.fromkeys(re.sub(_SEPARATORS, " ", text).split()))
    second_halves = {word[1] for word in words if len(word) == 2 and _is_unspaced(word)}
    words = [word for word in words if word not in second_halves]
    telling = [word for word in words if word not in STOP_WORDS] or words
    # No word holds a quotation mark, so each stays a plain string inside its own pair.
    return [
        f'"{word}"*' if len(word) == 1 and _is_unspaced(word) else f'"{word}"'
        for word in telling[:MAX_QUERY_TERMS]
    ]


def _is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(f"[{_UNSPACED}]", word) is not None
