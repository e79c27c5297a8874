"""Showing a part of a text without giving away what it holds."""

import re
from collections.abc import Iterable
from itertools import groupby

from memvouch.scanner.plain import is_invisible
from memvouch.scanner.rules import Hit

_MASK = "****"  # of one length, whatever it hides
_LONGEST = 120
_KEY_LIKE = r"(?<![A-Za-z0-9+=])(?=[A-Za-z+=]*+\d)[A-Za-z0-9+=]{16,}"  # in no known format


class Excerpts:
    """Every secret is masked in every excerpt, whichever finding the excerpt is for."""

    def __init__(self, text: str, hits: Iterable[Hit]) -> None:
        self._text = text
        self._is_secret = bytearray(len(text))
        for start, end in (hit.secret for hit in hits if hit.secret):
            self._is_secret[start:end] = b"\1" * (end - start)

    def masked(self, start: int, end: int) -> str:
        return "".join(
            _MASK if secret else "".join(map(self._text.__getitem__, places))
            for secret, places in groupby(range(start, end), self._is_secret.__getitem__)
        )

    def of(self, hit: Hit) -> str:
        end = min(hit.end, hit.start + _LONGEST)
        shown = re.sub(_KEY_LIKE, _MASK, self.masked(hit.start, end))
        cut = end < hit.end and not shown.endswith(_MASK)
        return "".join(map(_spelled, re.sub(r"[ \t\r\n]+", " ", shown).strip(" "))) + "..." * cut


def _spelled(character: str) -> str:
    if character.isprintable() and not is_invisible(character):
        return character
    # Tags spell ASCII, so their numbers could spell a secret that no rule knows.
    return "<TAG>" if "\U000e0000" <= character <= "\U000e007f" else f"<U+{ord(character):04X}>"
