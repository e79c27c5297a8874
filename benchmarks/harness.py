"""Timing work against its floor: the part of it that no implementation could leave out.

A benchmark is a module with `measure(folder, scale)`, which yields rows. `folder` is its own to
fill, and `scale` multiplies its sizes.
"""

from collections.abc import Callable, Iterable
from statistics import median
from time import perf_counter
from typing import NamedTuple

from nacl.bindings import crypto_sign_open


class Times(NamedTuple):
    """Seconds for one item."""

    work: float
    floor: float


class AtMost(NamedTuple):
    """A bound on the work's time, as a multiple of the floor's."""

    ratio: float
    plus_ms: float = 0

    def __str__(self) -> str:
        return f"at most {self.ratio:g}×" + (f" + {self.plus_ms:g} ms" if self.plus_ms else "")

    def is_met(self, times: Times) -> bool:
        return times.work <= self.ratio * times.floor + self.plus_ms / 1000


class AtLeast(NamedTuple):
    """A bound on the work's rate, as a multiple of the floor's."""

    ratio: float

    def __str__(self) -> str:
        return f"at least {self.ratio:g}×"

    def is_met(self, times: Times) -> bool:
        return times.floor / times.work >= self.ratio


class Row(NamedTuple):
    work: str
    times: Times
    target: AtMost | AtLeast | None = None
    as_rate: bool = False

    def cells(self) -> list[str]:
        work, floor = self.times
        if self.as_rate:
            figures = [f"{1 / work:,.0f}/s", f"{1 / floor:,.0f}/s", f"{floor / work:.2f}×"]
        else:
            figures = [f"{work * 1000:.2f} ms", f"{floor * 1000:.2f} ms", f"{work / floor:.2f}×"]
        if self.target is None:
            return [self.work, *figures, "none"]
        verdict = "met" if self.target.is_met(self.times) else "MISSED"
        return [self.work, *figures, f"{self.target}: {verdict}"]


def scaled(full_size: int, scale: float) -> int:
    return max(1, round(full_size * scale))


def timed(call: Callable[..., object], *args: object, **options: object) -> float:
    start = perf_counter()
    call(*args, **options)
    return perf_counter() - start


def compare(work: Callable[[int], float], floor: Callable[[int], float], rounds: int) -> Times:
    """The median of each side. A side is given the round's number, and returns its seconds.

    The sides take turns, and take turns to go first, so that a busy machine and a warm cache
    treat them alike.
    """
    works: list[float] = []
    floors: list[float] = []
    sides = [(work, works), (floor, floors)]
    for number in range(rounds):
        for side, seconds in sides:
            seconds.append(side(number))
        sides.reverse()
    return Times(median(works), median(floors))


def raw_verify(signed: Iterable[tuple[bytes, bytes, bytes]]) -> float:
    """The seconds that one core needs for each (key, message, signature), with nothing else."""
    checks = [(sig + message, key) for key, message, sig in signed]
    start = perf_counter()
    for combined, key in checks:
        crypto_sign_open(combined, key)
    return (perf_counter() - start) / len(checks)
