"""Describing, auditing and rebuilding a ledger as a whole."""

import os
from contextlib import closing

from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.identity.names import agent_name
from memvouch.identity.pins import pins_of
from memvouch.location import is_url, server_at
from memvouch.log.checked import CheckedLog
from memvouch.log.export import export as write_export
from memvouch.log.replay import audit_live, rebuild_state
from memvouch.log.source import despite_erasures
from memvouch.memory.history import digest
from memvouch.results import Exported, Replayed, Status
from memvouch.semantic.table import drop_if_orphaned
from memvouch.system.files import expand
from memvouch.views.index_page import folder_counts
from memvouch_protocol.errors import Malformed
from memvouch_protocol.events import Seen
from memvouch_verifier import follower
from memvouch_verifier.follower import Audit, Progress
from memvouch_verifier.trust import parse_ledger_id, trusted_genesis


def status(handle: Handle) -> Status:
    from memvouch.sync.survey import differences

    handle.catch_up()
    with handle.catalog.current() as (connection, log):
        folders = folder_counts(connection)
    return Status(
        ledger=log.ledger,
        path=str(handle.location.folder),
        size=log.size,
        root=log.seen.root.hex(),
        log_key=handle.checker.keyring.log_key.verifier_key(),
        server=handle.location.server.url if handle.location.server else None,
        read_only=handle.read_only,
        folders=folders,
        files=differences(handle),
    )


def export_ledger(
    handle: Handle, folder: str | os.PathLike[str], progress: Progress | None
) -> Exported:
    path = expand(folder).resolve()
    if path.is_relative_to(handle.location.folder):
        raise Malformed("An export cannot go inside the ledger.", "Choose another folder.")

    def work(log: CheckedLog) -> Exported:
        write_export(log, path, progress)
        return Exported(log.ledger, str(path), log.size)

    return despite_erasures(handle.log, work)


def audit_ledger(
    handle: Handle,
    export: str | os.PathLike[str] | None,
    trust: str | None,
    progress: Progress | None,
) -> Audit:
    log = handle.log()
    if trust is not None:
        trusted_genesis(log.entry(0), parse_ledger_id(trust))
    if export is None:
        return despite_erasures(handle.log, lambda log: audit_live(log, progress))
    report = audit(
        export,
        trust=log.ledger,
        agent=handle.named_agent,
        home=handle.home.folder,
        progress=progress,
    )
    # A pin alone cannot tell an older copy from a shorter fork. The log itself can.
    if report.stale and not handle.log().extends(Seen(report.size, bytes.fromhex(report.root))):
        raise follower.forked(report.size)
    return report


def audit(
    export: str | os.PathLike[str],
    *,
    trust: str | None = None,
    agent: str | None = None,
    token: str | None = None,
    home: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Replay an export, or a server's log, of the ledger `trust`. The first finding is raised.

    It must also agree with whatever this user has already seen of that ledger. A server is shown
    a `token` or the key of an `agent`, and needs no `trust` if this home knows its ledger.
    """
    own_home = Home(home)
    if is_url(export):
        from memvouch.remote.access import Access, known_ledger
        from memvouch.remote.connection import Connection
        from memvouch.remote.source import audit_server

        url, _, token = server_at(str(export), trust, token)
        with closing(Connection(url)) as connection:
            ledger = parse_ledger_id(trust) if trust else known_ledger(connection, own_home)
            access = Access(connection, own_home, ledger, agent and agent_name(agent), None, token)
            return audit_server(access, list(pins_of(own_home, ledger)), progress)
    ledger = parse_ledger_id(trust or "")
    known = list(pins_of(own_home, ledger))
    return follower.audit(expand(export), trust=ledger, known=known, progress=progress)


def replay(handle: Handle, progress: Progress | None) -> Replayed:
    despite_erasures(handle.log, lambda log: rebuild_state(log, progress))
    handle.catalog.clear()
    with handle.catalog.current(progress), handle.catalog.database.writing() as connection:
        drop_if_orphaned(connection)
    handle.lineage.clear()
    handle.links(progress)
    edited = handle.files.refresh(progress, everything=True)
    log = handle.log()
    return Replayed(log.size, digest(log, None).digest, edited)
