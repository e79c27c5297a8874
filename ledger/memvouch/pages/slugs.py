"""Names made from free text."""

import re
import unicodedata

_NOT_IN_A_NAME = re.compile(r"[/#\\\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def slug(text: str, limit: int = 48) -> str:
    """A readable name of at most `limit` characters, in the script of the text. Never empty."""
    words = ""
    # Only the start is looked at: normalising takes quadratic time on a long run of marks.
    for char in unicodedata.normalize("NFC", text.lstrip()[: 20 * limit].lower()):
        in_word = bool(words) and words[-1] != "-"
        # Many scripts write their vowels as marks, which are not letters to Unicode.
        if char.isalnum() or (in_word and unicodedata.category(char) in ("Mn", "Mc")):
            words += char
        elif in_word and char not in "'’":
            words += "-"
        if len(words) > limit:
            whole_words = words.rpartition("-")[0]
            words = whole_words if len(whole_words) > limit // 3 else words[:limit]
            break
    return words.rstrip("-") or "note"[: max(limit, 1)]


def valid_name(name: str) -> str:
    """The name as one segment of an id, with a dash for each character that an id cannot hold."""
    return _NOT_IN_A_NAME.sub("-", name)
