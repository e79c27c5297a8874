"""The policy that a new ledger starts with."""

from memvouch_protocol.policy import Folder, Policy

_SHARED = "core conventions decisions modules pitfalls lessons facts daily now worklog conversation"
_PRIVATE = "preferences commitments boundaries"


def default_policy() -> Policy:
    shared = dict.fromkeys(_SHARED.split(), Folder())
    return Policy(shared | dict.fromkeys(_PRIVATE.split(), Folder(private=True)))
