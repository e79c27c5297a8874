"""Positions that order a page's sections, chosen so that few stored sections have to change."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import pairwise
from math import isfinite

from msgspec.structs import replace

from memvouch_protocol.blobs import Content, Layout
from memvouch_protocol.ids import fold


def keep_positions(sections: list[Content], known: Mapping[str, float]) -> list[Content]:
    """The sections in the order given, with as many of their stored positions as that allows.

    `known` maps folded ids to positions. A page's own memory has no position and passes through.
    """
    keys = [fold(section.id) for section in sections if "#" in section.id]
    kept = _longest_ordered([(known[key], key) for key in keys if key in known])
    positions = _fill([kept.get(key) for key in keys])
    in_order = all(a < b for a, b in pairwise(zip(positions, keys, strict=True)))
    if not (in_order and all(map(isfinite, positions))):
        positions = _fill([None] * len(keys))  # no float was left between two neighbours
    remaining = iter(positions)
    return [_placed(s, next(remaining)) if "#" in s.id else s for s in sections]


def _placed(section: Content, position: float) -> Content:
    return replace(section, layout=replace(section.layout or Layout(), position=position))


def _longest_ordered(stored: list[tuple[float, str]]) -> dict[str, float]:
    """The longest subsequence that is already in the order in which a page is shown."""
    ends: list[tuple[float, str]] = []  # the least last item of a subsequence of each length
    before: dict[str, tuple[float, str] | None] = {}
    for item in stored:
        length = bisect_left(ends, item)
        before.setdefault(item[1], ends[length - 1] if length else None)
        ends[length : length + 1] = [item]
    kept = {}
    last = ends[-1] if ends else None
    while last is not None:
        position, key = last
        kept[key] = position
        last = before[key]
    return kept


def _fill(positions: list[float | None]) -> list[float]:
    """Spread each run of missing positions evenly between its neighbours."""
    filled: list[float] = []
    for at, high in enumerate(positions):
        if high is not None:
            steps = at - len(filled) + 1
            low = filled[-1] if filled else high - steps
            filled += [low + (high - low) * step / steps for step in range(1, steps)]
            filled.append(high)
    low = filled[-1] if filled else 0.0
    return filled + [low + step for step in range(1, len(positions) - len(filled) + 1)]
