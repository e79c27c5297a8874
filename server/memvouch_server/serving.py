"""Running the application on uvicorn."""

import ipaddress
import signal
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from memvouch import Client, Malformed, Unavailable
from memvouch.notices import notify
from memvouch.remote.host import Host
from memvouch_server.app import create_app
from memvouch_server.keeper import keeping_views

_GRACE_SECONDS = 10  # for replies under way


def serve(
    client: Client,
    *,
    host: str,
    port: int,
    tls_cert: Path | None,
    tls_key: Path | None,
    names: Sequence[str],
    rate: int,
    profile: str,
    ready: Callable[[str], None],
) -> None:
    """Serve until a signal says to stop. `ready` is given the URL once connections are taken."""
    with closing(Host(client)) as ledger, _listen(host, port) as listener:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        own = socket.gethostname() if address.is_unspecified else host
        config = uvicorn.Config(
            create_app(
                ledger,
                names=[own, *names],
                rate=rate,
                profile=profile,
                is_stopping=lambda: server.should_exit,
            ),
            ssl_certfile=tls_cert and str(tls_cert),
            ssl_keyfile=tls_key and str(tls_key),
            ws="none",
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server: uvicorn.Server = uvicorn.Server(config)
        try:
            config.load()
        except (ssl.SSLError, OSError) as error:
            hint = "Give a certificate and its key, in PEM."
            raise Malformed(f"The TLS files cannot be used: {error}.", hint) from None
        if not (address.is_loopback or tls_cert):
            notify("Without --tls-cert, the network can read tokens and shared memory.")
        name = names[0] if names else own
        # Once it has shut down, uvicorn raises the signal again. The ledger is then still to close.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with keeping_views(ledger.handle), suppress(KeyboardInterrupt):
            ready(f"http{'s' * bool(tls_cert)}://{f'[{name}]' if ':' in name else name}:{port}")
            server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        hint = "Choose another with --port or --host, or stop what is using it."
        raise Unavailable(f"Cannot listen on {host}, port {port}: {error}.", hint) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    return listener
