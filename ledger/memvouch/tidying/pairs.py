"""Finding the texts that may be alike, at a cost that grows only with their number."""

import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import shake_128

# MinHash: two texts meet if all the rows of any one band agree.
_BANDS, _ROWS = 16, 3
_HASHES = struct.Struct(f">{_BANDS * _ROWS}I")
_PER_BUCKET = 4  # only the latest are kept, so that a crowd of look-alikes costs no more
_PER_TEXT = 3
_LEAST_OVERLAP = 0.4


def likely_pairs(texts: Sequence[frozenset[str]]) -> Iterator[tuple[int, int]]:
    """Pairs of positions, the earlier first. Each text is given as its terms."""
    buckets: dict[int, tuple[int, ...]] = {}
    for later, terms in enumerate(texts):
        if not terms:
            continue
        least = tuple(map(min, zip(*map(_hashes, terms), strict=True)))
        met: Counter[int] = Counter()
        for start in range(0, len(least), _ROWS):
            band = hash(least[start : start + _ROWS])
            met.update(bucket := buckets.get(band, ()))
            buckets[band] = (later, *bucket)[:_PER_BUCKET]
        for earlier, _ in met.most_common(_PER_TEXT):
            if len(terms & texts[earlier]) >= _LEAST_OVERLAP * len(terms | texts[earlier]):
                yield earlier, later


@lru_cache(maxsize=2**14)
def _hashes(term: str) -> tuple[int, ...]:
    return _HASHES.unpack(shake_128(term.encode()).digest(_HASHES.size))
