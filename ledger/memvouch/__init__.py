"""Shared memory for AI agents that can prove what each agent read and wrote.

The names in `__all__` are the public API. Everything else in this package may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memvouch_protocol.errors import (
    Conflict,
    Denied,
    Malformed,
    MemvouchError,
    NotFound,
    Tampered,
    Unavailable,
    Unsafe,
    Untrusted,
    UpgradeNeeded,
)

if TYPE_CHECKING:
    from memvouch.admin.agents import make_key
    from memvouch.admin.pinning import accept_pin, show_pin
    from memvouch.admin.restore import restore_backup
    from memvouch.asynchronous import AsyncClient, open_async
    from memvouch.challenges import Challenges
    from memvouch.client import Client, open
    from memvouch.create import init
    from memvouch.doctor.report import diagnose
    from memvouch.notices import Notice
    from memvouch.remote.joining import join
    from memvouch.results import Memory
    from memvouch.semantic.embedder import Embedder
    from memvouch.upkeep import audit
    from memvouch_verifier.receipts import verify

__all__ = [
    "AsyncClient",
    "Challenges",
    "Client",
    "Conflict",
    "Denied",
    "Embedder",
    "Malformed",
    "Memory",
    "MemvouchError",
    "NotFound",
    "Notice",
    "Tampered",
    "Unavailable",
    "Unsafe",
    "Untrusted",
    "UpgradeNeeded",
    "accept_pin",
    "audit",
    "diagnose",
    "init",
    "join",
    "make_key",
    "open",
    "open_async",
    "restore_backup",
    "show_pin",
    "verify",
]

# Each is imported on first use, so that checking a receipt loads no storage code.
_MODULES = {
    "AsyncClient": "memvouch.asynchronous",
    "Challenges": "memvouch.challenges",
    "Client": "memvouch.client",
    "Embedder": "memvouch.semantic.embedder",
    "Memory": "memvouch.results",
    "Notice": "memvouch.notices",
    "accept_pin": "memvouch.admin.pinning",
    "join": "memvouch.remote.joining",
    "make_key": "memvouch.admin.agents",
    "restore_backup": "memvouch.admin.restore",
    "show_pin": "memvouch.admin.pinning",
    "audit": "memvouch.upkeep",
    "diagnose": "memvouch.doctor.report",
    "init": "memvouch.create",
    "open": "memvouch.client",
    "open_async": "memvouch.asynchronous",
    "verify": "memvouch_verifier.receipts",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'memvouch' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
