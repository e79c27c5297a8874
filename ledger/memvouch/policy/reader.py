"""Reading a policy from TOML. A rule that is mistyped must never pass as no rule."""

import re
import tomllib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import fields, replace

from memvouch.policy.default import default_policy
from memvouch.policy.vocabulary import FLAG, FOLDER_KEYS, NUMBER, POLICY_KEYS, Key
from memvouch_protocol import canonical
from memvouch_protocol.errors import Malformed
from memvouch_protocol.ids import FOLDER
from memvouch_protocol.limits import KIB, MAX_ENTRY_BYTES, MAX_POLICY_FOLDERS, MAX_SMALL_FILE_BYTES
from memvouch_protocol.policy import Folder, Policy
from memvouch_verifier.files import read_bounded

R = TypeVar("R", Policy, Folder)

_MOST_BYTES = MAX_ENTRY_BYTES - KIB  # the rest is for the envelope and the signature
_START_OVER = "`memvouch policy show` prints one to start from."


def read_document(path: Path) -> str:
    try:
        return read_bounded(path, MAX_SMALL_FILE_BYTES).decode()
    except UnicodeError:
        raise Malformed(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None


def parse(text: str, agents: Collection[str]) -> Policy:
    """`agents` are the names that `writers` may hold."""
    document = _lowered(_toml(text), "The policy")
    if not document:
        raise Malformed("The policy is empty, which would lift every rule.", _START_OVER)
    tables = _lowered(document.pop("folders", {}), "folders")
    settings = _record(Policy, POLICY_KEYS, document, "")
    if len(tables) > MAX_POLICY_FOLDERS:
        raise Malformed(
            f"The policy names {len(tables):,} folders; the limit is {MAX_POLICY_FOLDERS}.",
            "Leave out those that need no rule.",
        )
    folders = {name: _folder(name, table) for name, table in sorted(tables.items())}
    for name, folder in folders.items():
        _check_sense(name, folder, folders, agents)
    policy = replace(settings, folders=folders)
    if (size := len(canonical.encode(policy))) > _MOST_BYTES:
        raise Malformed(
            f"The policy takes {size:,} bytes, and one entry has room for {_MOST_BYTES:,}.",
            "Name fewer folders, writers or fields.",
        )
    return policy


def _toml(text: str) -> dict[str, Any]:
    # No name or word holds a space, so the unbreakable ones of pasted text can be plain ones.
    text = re.sub(r"\r\n?", "\n", re.sub("[\u00a0\u202f]", " ", text.removeprefix("\ufeff")))
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        where = re.search(r"\(at line (\d+), column \d+\)\Z", str(error))
        line = text.split("\n")[int(where[1]) - 1].strip() if where else ""
        raise Malformed(
            f"The policy is not TOML: {str(error)[:200]}{f': {line!r:.80}' if line else ''}.",
            'Words go in straight quotes, as in review = "all"; true and false are in lower case.',
        ) from None


def _lowered(table: object, what: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise Malformed(f"{what} must be a table.", "Begin each folder with [folders.NAME].")
    spelled: dict[str, str] = {}
    for name in table:
        if (first := spelled.setdefault(name.strip().lower(), name)) != name:
            raise Malformed(
                f"{what} has both {first!r:.80} and {name!r:.80}, which are one name.",
                "Letter case does not count. Keep one of them.",
            )
    return {name: table[typed] for name, typed in spelled.items()}


def _folder(name: str, table: object) -> Folder:
    if not re.fullmatch(FOLDER, name):
        raise Malformed(
            f"{name!r:.80} is not a folder's name.",
            "Use up to 64 of a-z, 0-9, _ and -. A rule holds for all that is below its folder.",
        )
    folder = _record(Folder, FOLDER_KEYS, _lowered(table, f"folders.{name}"), f"folders.{name}.")
    if folder.context == "always" and folder.capacity is None:  # or one agent floods every prompt
        return replace(folder, capacity=default_policy().folder("core").capacity)
    return folder


def _record(kind: type[R], keys: Mapping[str, Key], table: dict[str, Any], path: str) -> R:
    known = {field.name: field for field in fields(kind)}
    values: dict[str, Any] = {}
    for name, typed in table.items():
        if name not in keys:
            raise Malformed(f"The policy has no key {path + name!r:.150}.", _way_out(name, path))
        try:
            value = msgspec.convert(_folded(typed), known[name].type)
        except (msgspec.ValidationError, UnicodeError):
            takes = keys[name].takes
            unquote = ", without quotes" * (isinstance(typed, str) and takes in (FLAG, NUMBER))
            raise Malformed(
                f"{path}{name} cannot be {typed!r:.80}.", f"It takes {takes}{unquote}."
            ) from None
        # msgspec leaves a default out only if it is the very object, and signed data must.
        if value != known[name].default:
            values[name] = tuple(dict.fromkeys(value)) if isinstance(value, tuple) else value
    return kind(**values)


def _folded(value: object) -> object:
    if isinstance(value, list):
        return [one.strip().lower() if isinstance(one, str) else one for one in value]
    return value.strip().lower() if isinstance(value, str) else value


def _way_out(name: str, path: str) -> str:
    if name in POLICY_KEYS:
        return "It is for the whole policy: put it above the first table."
    if name in FOLDER_KEYS:
        return "It is for one folder: put it below [folders.NAME]."
    known = list(FOLDER_KEYS) if path else [*POLICY_KEYS, "folders"]
    otherwise = "" if path else " A folder's table is [folders.NAME]."
    return _nearest(name, known) or f"The keys are: {', '.join(known)}.{otherwise}"


def _nearest(name: str, known: Collection[str]) -> str:
    return "".join(f"Did you mean {one}?" for one in get_close_matches(name[:80], known, n=1))


def _check_sense(
    name: str, folder: Folder, folders: Collection[str], agents: Collection[str]
) -> None:
    for writer in folder.writers:
        if writer not in agents:
            raise Malformed(
                f"folders.{name}.writers names {writer}, which is no agent of this ledger.",
                _nearest(writer, agents) or f"Enrol it first: memvouch agent add {writer}",
            )
    if (target := folder.closes_into) is not None and target not in folders:
        raise Malformed(
            f"folders.{name}.closes_into names {target}, which is no folder of this policy.",
            _nearest(target, folders) or f"Add [folders.{target}].",
        )
    if folder.private and folder.review != "none":
        raise Malformed(
            f"folders.{name} is private, so no reviewer could read what is written there.",
            "Take out either private or review.",
        )
