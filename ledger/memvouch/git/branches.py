"""Where the working notes of a branch go."""

import os
from hashlib import sha256
from pathlib import Path

from memvouch.git.checkouts import checkout_at
from memvouch.pages.slugs import valid_name
from memvouch_protocol.ids import fold

BRANCHES = "branches"

_ON_A_BRANCH = "ref: refs/heads/"
_READABLE_CHARS = 64
_HASH_DIGITS = 12


def branch_scope(start: Path) -> str | None:
    """The prefix `branches/<branch>` of the branch checked out at `start`, if there is one.

    It is its own key, and no two branches share one.
    """
    checkout = checkout_at(start)
    head = checkout.head() if checkout else ""
    branch = head.removeprefix(_ON_A_BRANCH)
    # No branch begins with a dot. A repository in the reftable format has `.invalid` here.
    if branch == head or branch[:1] in ("", "."):
        return None
    return f"{BRANCHES}/{_segment(branch)}"


def _segment(branch: str) -> str:
    """Git allows neither `~` nor `//` in a branch, so `~` can stand for `/`, and `~~` is free."""
    spelled = branch.replace("/", "~")
    readable = fold(valid_name(spelled)[:_READABLE_CHARS])
    if readable == spelled:
        return spelled
    return f"{readable}~~{sha256(os.fsencode(branch)).hexdigest()[:_HASH_DIGITS]}"
