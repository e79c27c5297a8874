"""The parts of a score, in words."""

from collections.abc import Iterator

from memvouch.results import Memory, Utility
from memvouch_cli.lines import Line, counted, faint


def score_lines(memory: Memory) -> Iterator[Line]:
    if parts := memory.explanation:
        words = {**parts.words, "neighbours": parts.neighbours}
        sums = " + ".join(f"{label} {value:.2f}" for label, value in words.items() if value)
        factors = "".join(f", {label} x{value:.2f}" for label, value in parts.factors.items())
        yield faint(f"score {memory.score:.2f}, relevance {parts.relevance:.2f}: {sums}{factors}")
        yield faint(utility_line(parts.utility))


def utility_line(worth: Utility) -> str:
    return (
        f"utility {worth.utility:.2f}: weight {worth.weight:.2f}, "
        f"confidence {worth.confidence:.2f}, recency {worth.recency:.2f}, "
        f"{counted(worth.uses, 'use')}, {worth.useful:,} useful and {worth.useless:,} useless"
    )
