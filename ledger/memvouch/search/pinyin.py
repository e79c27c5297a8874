"""Chinese words typed as pinyin, in full or by initials. It needs the `pinyin` extra."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from importlib.util import find_spec

from memvouch.search.synonyms import Phrase

_LONGEST, _MOST = 24, 16  # letters typed, and spellings found


def is_available() -> bool:
    return find_spec("pypinyin") is not None


def spellings(typed: str, pairs: Collection[str]) -> list[Phrase]:
    """The chains of indexed pairs of characters that read as `typed`."""
    following = defaultdict(list)
    for pair in pairs:
        following[pair[0]].append(pair[1])

    @cache  # or dead ends would be tried again by every way that leads to them
    def chains(char: str, rest: str, by_initials: bool) -> list[Phrase]:
        readings = {one[0] if by_initials else one for one in _readings(char)}
        found: list[Phrase] = []
        for left in sorted({rest.removeprefix(one) for one in readings if rest.startswith(one)}):
            found += [] if left else [()]
            for after in following.get(char, ()) if left else ():
                found += ((char + after, *chain) for chain in chains(after, left, by_initials))
        return found[:_MOST]

    for by_initials in (False, True) if len(typed) <= _LONGEST else ():
        found = (chain for char in following for chain in chains(char, typed, by_initials) if chain)
        if some := [chain for _, chain in zip(range(_MOST), found, strict=False)]:
            return some
    return []


@cache
def _readings(char: str) -> list[str]:
    from pypinyin import Style, pinyin

    return [one for ones in pinyin(char, Style.NORMAL, True, "ignore") for one in ones if one]
