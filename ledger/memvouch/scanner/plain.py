"""Text as a model reads it: without what is invisible, and with look-alike letters made plain."""

import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

_TAGS = range(0xE0020, 0xE007F)  # an invisible copy of printable ASCII
_FILLERS = "\u115f\u1160\u3164\uffa0"  # letters by their category, yet blank
_LOOK_ALIKES = dict(
    zip(
        "аеорсухіјѕԁһАВЕКМНОРСТХІοιανρΑΒΕΙΚΜΝΟΡΤΧ’‘",
        "aeopcyxijsdhABEKMHOPCTXIoiavpABEIKMNOPTX''",
        strict=True,
    )
)
_LONGEST_SPELLING = 3  # some ligatures stand for whole phrases
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


class Plain:
    """Characters are replaced one by one: NFKC of a whole text is quadratic in a run of marks."""

    def __init__(self, written: str) -> None:
        self.written = written
        self.characters = set() if written.isascii() else set(written)
        self._changes = {ord(c): new for c in self.characters if (new := _plain(c)) != c}
        self.text = written.translate(self._changes) if self._changes else written

    def keywords(self) -> str:
        """The form in which keywords are looked for."""
        return self.text.lower().encode().translate(_DIGITS_TO_ZERO).decode()

    @cached_property
    def prose(self) -> str:
        """In lower case, with one sign for the end of any sentence. Positions are kept."""
        return self.text.lower().replace(". ", "; ").replace("。", ";")

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """Where a part of the plain text was written."""
        if not self._changes:
            return start, end
        return bisect_right(self._ends, start), bisect_right(self._ends, end - 1) + 1

    @cached_property
    def _ends(self) -> Sequence[int]:
        from array import array

        widths = {c: len(self._changes.get(ord(c), c)) for c in self.characters}
        return array("L", accumulate(map(widths.__getitem__, self.written)))


def is_invisible(character: str) -> bool:
    return (
        unicodedata.category(character) == "Cf"
        or character in _FILLERS
        or "\ufe00" <= character <= "\ufe0f"
        or "\U000e0000" <= character <= "\U000e01ef"
    )


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if ord(character) in _TAGS:
        return chr(ord(character) - 0xE0000)
    if is_invisible(character) or unicodedata.category(character) == "Cs":
        return ""
    parts = unicodedata.normalize("NFKD", character)
    letters = [_LOOK_ALIKES.get(c, c) for c in parts if unicodedata.category(c) != "Mn"]
    return "".join(letters) if len(letters) <= _LONGEST_SPELLING else character
