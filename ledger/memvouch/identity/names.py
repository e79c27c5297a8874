"""Agents' names as people type them."""

import re

from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import AGENT


def agent_name(typed: str) -> str:
    name = typed.strip().lower()
    if not re.fullmatch(AGENT, name):
        raise Malformed(
            f"{typed[:80]!r} is not an agent's name.",
            "Use up to 64 of a-z, 0-9, _, . and -, beginning with a letter or a digit.",
        )
    return name
