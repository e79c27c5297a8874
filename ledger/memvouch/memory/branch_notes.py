"""Working notes that belong to one git branch. Other branches' are recalled only on request."""

from pathlib import Path

from memvouch.git.branches import branch_scope
from memvouch.memory import naming
from memvouch_protocol.errors import Malformed

BRANCHES = "branches"


def branch_folder(within: str | None) -> str:
    scope = branch_scope(Path.cwd())
    if scope is None:
        raise Malformed("No git branch is checked out here.", "Check one out, or drop --branch.")
    return f"{scope}/{within}" if within else scope


def own_branch() -> str:
    """The key that this branch's notes begin with. With no branch, one that none has."""
    scope = branch_scope(Path.cwd())
    return naming.scope_of(scope) if scope else "/"
