"""The job that serves a ledger. Each ledger's location has its own."""

import os
import ssl
import sys
from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from memvouch.handle import Handle
from memvouch.identity.home import Home
from memvouch.location import Location, locate, place_for
from memvouch.service import schedule
from memvouch.service.jobs import Job, Scheduler, State
from memvouch_protocol.errors import Conflict, Denied, Malformed, NotFound


class Service(Struct, frozen=True):
    name: str
    path: str  # the ledger's
    scheduler: str
    installed: bool
    running: bool
    detail: str
    file: str
    log: str
    command: list[str]


def install(
    module: str,
    ledger: str | None = None,
    *,
    host: str | None = None,
    port: int | None = None,
    names: Sequence[str] = (),
    tls_cert: Path | None = None,
    tls_key: Path | None = None,
) -> Service:
    """Have `python -m MODULE serve` kept running. What could only fail there is refused here."""
    home = Home()
    location, scheduler = locate(ledger, home), schedule.scheduler_for(home)
    if location.server is not None:
        raise Denied(
            f"This ledger is at {location.server.url}.", "Run this on the server's machine."
        )
    with closing(Handle(location, home, None, "", None)):
        pass
    _check_tls(tls_cert, tls_key)
    options = {
        "--ledger": location.named,
        "--host": host,
        "--port": port,
        "--tls-cert": tls_cert and tls_cert.absolute(),  # not resolved: a renewal moves the link
        "--tls-key": tls_key and tls_key.absolute(),
    }
    words = [str(word) for option in options.items() if option[1] is not None for word in option]
    words += [word for name in names for word in ("--allow-host", name)]
    environment = {"MEMVOUCH_HOME": str(home.folder)}
    if home.secrets is not None:
        environment["MEMVOUCH_SECRETS"] = str(home.secrets.absolute())
    job = Job(_name(location), sys.executable, module, ("serve", *words), environment)
    _check_address_is_free(scheduler, job)
    schedule.add(scheduler, job)
    return _describe(scheduler, location)


def status(ledger: str | None = None) -> Service:
    home = Home()
    return _describe(schedule.scheduler_for(home), _location(ledger, home))


def uninstall(ledger: str | None = None) -> tuple[Service, bool]:
    """The service as it now is, and whether there was one."""
    home = Home()
    scheduler, location = schedule.scheduler_for(home), _location(ledger, home)
    removed = schedule.remove(scheduler, _name(location))
    return _describe(scheduler, location), removed


def _location(ledger: str | None, home: Home) -> Location:
    """A service outlives a ledger that is moved or deleted, and must still be found."""
    try:
        return locate(ledger, home)
    except NotFound:
        scheduler = schedule.scheduler_for(home)
        for location in (place_for(ledger), place_for(Path(ledger or ".") / ".memvouch")):
            if scheduler.file(_name(location)).exists():
                return location
        raise


def _name(location: Location) -> str:
    return f"memvouch-serve-{sha256(os.fsencode(location.named)).hexdigest()[:12]}"


def _describe(scheduler: Scheduler, location: Location) -> Service:
    name = _name(location)
    job, is_there = schedule.installed(scheduler).get(name), scheduler.file(name).exists()
    state = scheduler.state(name) if is_there else State(False, "not installed")
    return Service(
        name=name,
        path=str(location.named),
        scheduler=scheduler.name,
        installed=is_there,
        running=state.running,
        detail=state.detail,
        file=str(scheduler.file(name)),
        log=scheduler.log(name),
        command=job.command if job else [],
    )


def _check_tls(cert: Path | None, key: Path | None) -> None:
    if cert is None:
        if key is not None:
            raise Malformed("A TLS key needs its certificate.", "Give that with --tls-cert.")
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError as error:
        raise Malformed(
            f"Cannot serve TLS with {cert} and {key or 'no key file'}: {error.strerror or error}.",
            "Give a certificate and its key as PEM files. The key can have no passphrase.",
        ) from None


def _check_address_is_free(scheduler: Scheduler, job: Job) -> None:
    ours = dict(pairwise(job.arguments))
    for other in schedule.installed(scheduler).values():
        theirs = dict(pairwise(other.arguments))
        is_rival = other.name != job.name and other.arguments[:1] == job.arguments[:1]
        if is_rival and all(theirs.get(name) == ours.get(name) for name in ("--host", "--port")):
            raise Conflict(
                f"The service of the ledger at {theirs.get('--ledger')} has that port.",
                "Give another with --port.",
            )
