"""Checks of this home's key files, and of the keys that private spaces are wrapped to."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from memvouch.doctor.case import Case, Finding, Severity, shell
from memvouch.handle import Handle
from memvouch.identity.keyfiles import LOG, holder, read_key_file, unlock
from memvouch.system import clock
from memvouch_protocol.errors import Denied, Malformed, NotFound
from memvouch_protocol.events import OPERATOR
from memvouch_protocol.limits import MAX_INTEGER
from memvouch_protocol.rules.spaces import is_stale
from memvouch_protocol.state import AGENT_PREFIX, SPACE_PREFIX, AgentRow, SpaceRow

_OPEN_TO_OTHERS = 0o077


def key_files(case: Case, handle: Handle) -> Iterator[Finding]:
    """In the order to mend them in: the operator signs for a new log key, which signs for all."""
    everyday = None
    with suppress(NotFound):
        everyday = handle.keys.everyday_agent()

    def examine(
        kind: str, owner: str, key: bytes, severity: Severity, *mend: str
    ) -> Iterator[Finding]:
        try:
            path = handle.keys.require(owner, key)
            if read_key_file(path).wrapped is None:
                unlock(path)
        except (NotFound, Denied) as error:
            yield Finding(f"{kind}-key-missing", severity, error.message, case.memvouch(*mend))
        except Malformed as error:
            yield Finding(f"{kind}-key-damaged", severity, error.message, case.memvouch(*mend))

    key = handle.enrolled(OPERATOR).enrolment.keys.sign
    yield from examine("operator", holder(OPERATOR), key, "warning", "passphrase", "reset")
    is_operators = any(path.exists() for path in handle.keys.paths(holder(OPERATOR), key))
    # Without the log key, this home can neither write nor record a read.
    severity: Severity = "critical" if everyday and not handle.read_only else "warning"
    if handle.mirror is None:
        log_key = handle.log().keyring.log_key.key
        yield from examine("log", LOG, log_key, severity, "keys", "replace", LOG)
    for row_key, row in handle.store.rows(AGENT_PREFIX):
        name = row_key.removeprefix(AGENT_PREFIX).decode()
        if not isinstance(row, AgentRow) or name == OPERATOR or not _is_active(row):
            continue
        made_here = is_operators and (row.enrolled_by, row.enrolment.custody) == (
            OPERATOR,
            "sponsor",
        )
        key = row.enrolment.keys.sign
        if (
            name == everyday
            or made_here
            or any(p.exists() for p in handle.keys.paths(holder(name), key))
        ):
            severity = "critical" if name == everyday else "warning"
            yield from examine("agent", holder(name), key, severity, "agent", "rotate", name)


def _is_active(row: AgentRow) -> bool:
    return not row.revoked and clock.now() < (row.enrolment.expires or MAX_INTEGER)


def modes(case: Case, handle: Handle) -> Iterator[Finding]:
    if sys.platform != "win32":  # where access lists decide, and modes mean nothing
        for path in sorted(handle.keys.folder.glob("*.key")):
            if (mode := path.stat().st_mode & 0o777) & _OPEN_TO_OTHERS:
                message = (
                    f"{path} has mode {mode:03o}. If others may have read it, replace the key."
                )
                yield Finding("key-mode-loose", "warning", message, shell("chmod", "600", path))


def spaces(case: Case, handle: Handle) -> Iterator[Finding]:
    rows = (row for _, row in handle.store.rows(SPACE_PREFIX) if isinstance(row, SpaceRow))
    stale = [row.grant.owner for row in rows if not row.gone and is_stale(handle.store.state, row)]
    if stale:
        message = (
            f"Private spaces are wrapped to a retired key ({len(stale):,}), such as that of "
            f"{stale[0]}. Their grantees cannot write, and a new key cannot read."
        )
        mend = case.memvouch("keys", "refresh", "--agent", OPERATOR)
        yield Finding("spaces-stale", "warning", message, mend, len(stale))
