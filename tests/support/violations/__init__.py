"""Ways to break the rules. Each extends `story()` honestly, then returns the illegal entry."""

from support.violations import (  # noqa: F401 (importing a subject lists its cases)
    envelope,
    erasure,
    folders,
    grounding,
    keys,
    memories,
    review,
    spaces,
    text,
    votes,
)
from support.violations.staging import LATER, VIOLATIONS

__all__ = ["LATER", "VIOLATIONS"]
