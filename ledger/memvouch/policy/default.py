"""The policy that a new ledger starts with."""

from msgspec.structs import replace

from memvouch_protocol.policy import Folder, Policy

_IN_EVERY_PROMPT = 32_000  # characters, for each such folder


def default_policy(review: bool = True) -> Policy:
    """Without `review` no folder needs it, which suits someone who works alone."""
    always = Folder(context="always", capacity=_IN_EVERY_PROMPT)
    own = replace(always, private=True, git=False)
    passing = Folder(context="request", git=False)
    folders = {
        "core": replace(always, review="all"),
        "conventions": replace(always, review="all"),
        "decisions": Folder(review="all"),
        "modules": Folder(review="all"),
        "pitfalls": Folder(review="changes"),
        "lessons": Folder(review="changes"),
        "facts": Folder(half_life_days=730),
        "preferences": replace(own, half_life_days=365),
        "commitments": replace(own, half_life_days=90),
        "boundaries": own,
        "daily": replace(passing, lifetime_days=7),
        "branches": passing,
        "now": replace(always, git=False, one_line=True, max_chars=200, closes_into="worklog"),
        "worklog": replace(passing, append_only=True),
        "conversation": replace(passing, append_only=True),
    }
    if not review:
        folders = {name: replace(folder, review="none") for name, folder in folders.items()}
    return Policy(folders)
