"""Writing a policy as TOML. No name or word in one holds a character that needs escaping."""

import json
from collections.abc import Iterator
from difflib import unified_diff

from memvouch.policy.vocabulary import FOLDER_KEYS, POLICY_KEYS
from memvouch_protocol.policy import Folder, Policy

_PLAIN = Folder()


def render(policy: Policy) -> str:
    lines = ["# The policy of a memvouch ledger. The log keeps its values, and no comments."]
    for name, key in POLICY_KEYS.items():
        lines += ["", f"# {key.means.capitalize()}: {key.takes}.", _pair(policy, name)]
    lines += ["", "# A folder that is not named here is shared, direct and permanent. The keys:"]
    lines += [f"#   {name:<16}{key.takes:<36}{key.means}" for name, key in FOLDER_KEYS.items()]
    for name, folder in sorted(policy.folders.items()):
        lines += ["", f"[folders.{name}]", *_rules(folder)]
    return "\n".join(lines) + "\n"


def difference(old: Policy, new: Policy) -> str:
    """Each table that differs is shown whole, so that no changed line is without its folder."""
    changed = [name for name in POLICY_KEYS if getattr(old, name) != getattr(new, name)]
    lines = [sign + _pair(p, name) for name in changed for sign, p in (("-", old), ("+", new))]
    for name in sorted({*old.folders, *new.folders}):
        tables = _table(old, name), _table(new, name)
        lines += list(unified_diff(*tables, n=len(FOLDER_KEYS), lineterm=""))[3:]
    return "\n".join(lines)


def _table(policy: Policy, name: str) -> list[str]:
    return [f"[folders.{name}]", *_rules(policy.folders[name])] if name in policy.folders else []


def _rules(folder: Folder) -> Iterator[str]:
    return (
        _pair(folder, key) for key in FOLDER_KEYS if getattr(folder, key) != getattr(_PLAIN, key)
    )


def _pair(record: Policy | Folder, name: str) -> str:
    return f"{name} = {json.dumps(getattr(record, name))}"
