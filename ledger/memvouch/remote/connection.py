"""HTTP to one server. It follows no redirect, and reads no reply past a limit."""

import http.client
import os
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec

from memvouch.remote.wire import Failure
from memvouch_protocol.errors import Denied, MemvouchError, Unavailable, Untrusted
from memvouch_protocol.limits import MAX_SMALL_FILE_BYTES

T = TypeVar("T")
Authorise = Callable[[str, str, bytes], str]
"""Gives the Authorization header for a host, a method with its target, and a body."""

BRIEFLY, PATIENTLY = 2.0, 30.0  # seconds of trying again
_SILENCE_SECONDS = 60
_TRY_AGAIN = (408, 429, 502, 503, 504)


class Unauthorised(Denied):
    """The server does not accept these credentials. Others may do."""


class _Busy(Unavailable):
    pass


class Connection:
    """Threads may share it. Every request is safe to repeat, and is repeated if it fails."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._parts = urlsplit(url)
        self._idle: list[tuple[int, http.client.HTTPConnection]] = []

    def json(
        self,
        kind: type[T],
        target: str,
        authorise: Authorise | None,
        *,
        body: bytes | None = None,
        limit: int = MAX_SMALL_FILE_BYTES,
        patience: float = BRIEFLY,
    ) -> T:
        data = self.read(target, authorise, body=body, limit=limit, patience=patience)
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise self._not_ours() from None

    def read(
        self,
        target: str,
        authorise: Authorise | None,
        *,
        body: bytes | None = None,
        limit: int,
        patience: float = BRIEFLY,
    ) -> bytes:
        began, pause = time.monotonic(), 0.01
        while True:
            try:
                with self.open(target, authorise, body) as read:
                    if len(data := read(limit + 1)) > limit:
                        raise Unavailable(f"{self.url} sent a reply of over {limit:,} bytes.")
                    return data
            except _Busy as failure:
                allowed = PATIENTLY if failure.check == "429" else patience
                if time.monotonic() - began > allowed:
                    raise Unavailable(failure.message, failure.hint) from None
            time.sleep(pause)
            pause = min(2 * pause, 0.5)

    @contextmanager
    def open(
        self, target: str, authorise: Authorise | None, body: bytes | None = None
    ) -> Iterator[Callable[[int], bytes]]:
        """One attempt. It gives a function that reads so many bytes of a successful reply."""
        method, headers = "GET" if body is None else "POST", {"Content-Type": "application/json"}
        if authorise is not None:
            host = (self._parts.hostname or "").encode("idna").decode()
            headers["Authorization"] = authorise(host, f"{method} {target}", body or b"")
        link, is_reusable = self._link(), False
        try:
            with suppress(BrokenPipeError):  # it may have answered without waiting for the body
                link.request(method, self._parts.path + target, body, headers)
            reply = link.getresponse()
            if reply.status != 200:
                raise self._refusal(reply.status, reply.read(MAX_SMALL_FILE_BYTES))

            def read(count: int) -> bytes:
                if len(data := reply.read(count)) < count and reply.length:
                    raise http.client.IncompleteRead(b"", reply.length)
                return data

            yield read
            is_reusable = reply.isclosed()
        except ssl.SSLCertVerificationError as error:
            raise Untrusted(
                f"The certificate of {self.url} is not trusted: {error.verify_message}.",
                "For a private authority, set SSL_CERT_FILE to its certificate.",
            ) from None
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "strerror", None) or repr(error)[:200]
            raise _Busy(
                f"Cannot reach {self.url}: {cause}.",
                "Check the URL, and that `memvouch serve` is running there.",
            ) from None
        finally:
            if is_reusable:
                self._idle.append((os.getpid(), link))
            else:
                link.close()

    def _link(self) -> http.client.HTTPConnection:
        with suppress(IndexError):
            process, link = self._idle.pop()
            if process == os.getpid():  # or else it is the parent's, from before a fork
                return link
        is_secure = self._parts.scheme == "https"
        kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        return kind(self._parts.netloc, timeout=_SILENCE_SECONDS)

    def _refusal(self, status: int, data: bytes) -> MemvouchError:
        try:
            error = msgspec.json.decode(data, type=Failure).error.error()
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            error = self._not_ours(f" (status {status})")
        if status in _TRY_AGAIN:
            return _Busy(error.message, error.hint, check=str(status))
        return Unauthorised(error.message, error.hint) if status == 401 else error

    def _not_ours(self, detail: str = "") -> Unavailable:
        return Unavailable(
            f"{self.url} does not answer as a memvouch server{detail}.", "Check the URL."
        )

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()
